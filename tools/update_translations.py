"""Bring the Portuguese catalogue in line with the source, and compile it. Run `make translations`,
fill in the empty entries of okami.po, and run it again.
"""

import io
from pathlib import Path

from babel.messages import Catalog, extract, mofile, pofile

ROOT = Path(__file__).parents[1]
CATALOGUE = ROOT / "resources/locale/pt_BR/LC_MESSAGES/okami.po"


def merged() -> Catalog:
    template = Catalog()
    for _file, _line, message, _comments, _context in extract.extract_from_dir(
        ROOT / "okami_desktop"
    ):
        template.add(message)
    with CATALOGUE.open("rb") as file:
        catalogue = pofile.read_po(file)
    catalogue.update(template, no_fuzzy_matching=True, update_creation_date=False)
    return catalogue


def compiled(catalogue: Catalog) -> bytes:
    output = io.BytesIO()
    mofile.write_mo(output, catalogue)
    return output.getvalue()


if __name__ == "__main__":
    current = merged()
    with CATALOGUE.open("wb") as out:
        pofile.write_po(out, current, width=100, sort_output=True, ignore_obsolete=True)
    CATALOGUE.with_suffix(".mo").write_bytes(compiled(current))
