"""The demo's documents."""

import shutil
from pathlib import Path

from okami_desktop.runtime.data_folder import DataFolder

DOCUMENTS = {
    "Release runbook": """\
# Releasing the shop

Release from `main`, on a weekday, before 15:00.

## Steps

1. Run the whole test suite, and stop at the first failure.
2. Back up the database, and check that the backup opens.
3. Tag and push:

```sh
git tag -a v2.14.0 -m "Release 2.14.0"
git push origin v2.14.0
```

## Afterwards

| Check | Expect |
|---|---|
| `/health` | 200 within a second |
| A test order | Its mail arrives |
| Error log | Nothing new for ten minutes |

If any check fails, **roll back first** and look for the cause later.
""",
    "Brief for vouchers": """\
# Vouchers

A voucher takes a fixed amount or a share off a cart.

- A total is never negative.
- One voucher for each order.
- Round once, at the end, to whole cents.
""",
    "Review checklist": """\
# Before asking for a review

- Each fix has a test that fails without it.
- A migration can be run twice.
- No new dependency without a word on why.
""",
}


def write_documents(folder: DataFolder) -> None:
    docs = Path(folder.path, "docs")
    shutil.rmtree(docs, ignore_errors=True)
    docs.mkdir()
    for title, text in DOCUMENTS.items():
        (docs / f"{title}.md").write_text(text, "utf-8")
