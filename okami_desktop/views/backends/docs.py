"""A backend's documents, to be read."""

from collections.abc import Sequence

from okami_desktop.domain.backends import Theirs
from okami_desktop.domain.contract import Doc
from okami_desktop.domain.conversation import gist
from okami_desktop.domain.periods import Zone
from okami_desktop.domain.search import fold
from okami_desktop.i18n import _
from okami_desktop.runtime.background import Background
from okami_desktop.ui.editor.preview import Preview
from okami_desktop.ui.layout import Surface, column
from okami_desktop.ui.text import Span
from okami_desktop.views.backends.apps import open_link
from okami_desktop.views.backends.inspector import Head, when
from okami_desktop.views.backends.words import figure, line


def matching(docs: Sequence[Theirs[Doc]], query: str) -> list[Theirs[Doc]]:
    """Slow for many long ones."""
    if not (words := fold(query).split()):
        return list(docs)
    texts = (fold(f"{each.value.title} {each.value.body} {each.value.content}") for each in docs)
    return [each for each, text in zip(docs, texts, strict=True) if all(w in text for w in words)]


def doc_title(doc: Doc) -> str:
    return line(doc.title or doc.id, _("Untitled document"))


def doc_summary(doc: Doc) -> str:
    return gist(doc.body or doc.content)


class DocPane(Surface):
    def __init__(self, background: Background) -> None:
        self._shown = "", ""
        self.head, self.preview = Head(), Preview(background)
        self.preview.page.anchorClicked.disconnect()
        self.preview.page.anchorClicked.connect(lambda url: open_link(url.toString()))
        super().__init__(column(self.head, (self.preview, 1), gap=0))
        self.setFocusProxy(self.preview)

    def show_doc(self, theirs: Theirs[Doc], zone: Zone) -> None:
        doc = theirs.value
        coverage = _("Coverage {share}").format(share=figure(doc.coverage, "%"))
        facts = when(doc.updated, zone), coverage * (doc.coverage is not None), line(doc.source)
        self.head.say(doc_title(doc), theirs.source, [Span(f, "mute", "small") for f in facts])
        text = doc.content or doc.body or _("The backend sends no text for this document.")
        if theirs.key != self._shown[0]:
            self.preview.page.verticalScrollBar().setValue(0)
        if (theirs.key, text) != self._shown:
            self._shown = theirs.key, text
            self.preview.show_text(text)
