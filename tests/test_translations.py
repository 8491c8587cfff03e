import gettext
from string import Formatter

from tools.update_translations import CATALOGUE, merged


def fields(text):
    return {name for _, name, _, _ in Formatter().parse(text) if name}


def test_every_text_is_translated_with_its_fields_and_compiled():
    with CATALOGUE.with_suffix(".mo").open("rb") as file:
        shipped = gettext.GNUTranslations(file)
    messages = [message for message in merged() if message.id]
    assert len(messages) > 200
    for message in messages:
        if message.pluralizable:
            source, translations = message.id[1], message.string
            assert tuple(shipped.ngettext(*message.id, n) for n in (1, 2)) == tuple(translations)
        else:
            source, translations = message.id, [message.string]
            assert shipped.gettext(source) == message.string, "run `make translations`"
        assert all(text and fields(text) <= fields(source) for text in translations), source
