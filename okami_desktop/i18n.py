"""Translation of user-facing text. Call `_` where the text is shown, never at import."""

import gettext

from okami_desktop.assets import asset_path

LOCALES = {"en": "en_US", "pt": "pt_BR"}

_catalogue = gettext.NullTranslations()


def set_language(language: str) -> None:
    global _catalogue
    _catalogue = gettext.translation(
        "okami", asset_path("locale"), [LOCALES[language]], fallback=True
    )


def _(message: str) -> str:
    return _catalogue.gettext(message)


def ngettext(singular: str, plural: str, count: int) -> str:
    return _catalogue.ngettext(singular, plural, count)


def N_(message: str) -> str:
    """Marks text in a table for extraction; it is translated with `_` when shown."""
    return message
