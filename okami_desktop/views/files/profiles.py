"""Identity, memory and instruction files."""

from okami_desktop.i18n import _
from okami_desktop.runtime.files.document import Document
from okami_desktop.ui import formats
from okami_desktop.ui.row_list import meter_tone
from okami_desktop.ui.text import Span
from okami_desktop.views.base import Context
from okami_desktop.views.files.browser import Browser


class ProfilesView(Browser):
    def __init__(self, context: Context) -> None:
        super().__init__(context, _("Profiles"), "instructions")
        self.panel.remark = _fullness


def _fullness(document: Document, text: str) -> list[Span]:
    if not document.limit:
        return []
    used = len(document.masks.reveal(text, is_strict=False).strip())
    words = _("{used} of {limit} characters").format(
        used=formats.number(used), limit=formats.number(document.limit)
    )
    return [Span(words, meter_tone(used / document.limit, "soft"), "small", "gauge")]
