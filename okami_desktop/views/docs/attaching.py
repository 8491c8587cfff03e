"""Takes a document to a task."""

from collections.abc import Callable
from functools import partial

from msgspec.structs import replace
from PySide6.QtWidgets import QWidget
from shiboken6 import isValid

from okami_desktop.domain.errors import InvalidInputError
from okami_desktop.domain.tasks import Attachment
from okami_desktop.i18n import _
from okami_desktop.runtime.core import Runtime
from okami_desktop.runtime.docs import library, title_of
from okami_desktop.runtime.tasks.attachments import MOST_ATTACHMENTS
from okami_desktop.ui.menus import SEPARATOR, Choice, pop_up

START_BOX = "office"


def copy_of(runtime: Runtime, name: str) -> Attachment:
    """Blocks."""
    data = library(runtime.folder.path).read(name)
    return runtime.tasks.attachments.from_bytes(f"{title_of(name)}.md", data)


def add_to_draft(runtime: Runtime, key: str, attachment: Attachment) -> None:
    draft = runtime.tasks.draft(key)
    if len(draft.attachments) >= MOST_ATTACHMENTS:
        words = _("A message takes up to {count} attachments; the rest were left out.")
        raise InvalidInputError(words.format(count=MOST_ATTACHMENTS))
    runtime.tasks.save_draft(key, replace(draft, attachments=(*draft.attachments, attachment)))


async def offer_documents(
    runtime: Runtime,
    button: QWidget,
    browse: Callable[[], object],
    attach: Callable[[Callable[[], Attachment]], object],
) -> None:
    """A menu of files and documents. Without documents, straight to the files."""
    docs = library(runtime.folder.path)
    choices = [
        Choice(
            title_of(each.name), partial(attach, partial(copy_of, runtime, each.name)), "book-open"
        )
        for each in await docs.ask(docs.find)
    ]
    if isValid(button) and choices:
        pop_up(button, [Choice(_("Files…"), browse, "folder-open"), SEPARATOR, *choices])
    elif isValid(button):
        browse()
