"""Markdown as it reads, beside its headings."""

import re
from typing import NamedTuple

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices, QImage, QResizeEvent
from PySide6.QtWidgets import QFrame, QTextBrowser, QWidget

from okami_desktop.domain.secrets import mask
from okami_desktop.i18n import _
from okami_desktop.runtime.background import Background
from okami_desktop.ui import theme
from okami_desktop.ui.layout import Surface, column, row
from okami_desktop.ui.loader import Loader
from okami_desktop.ui.row_list import Line, Row, RowList
from okami_desktop.ui.states import Message
from okami_desktop.ui.text import Span
from okami_desktop.ui.transcript.markup import style_sheet, to_html

LONGEST_PREVIEW = 40_000  # Qt lays all of it out in one go.
WIDTH_FOR_OUTLINE = 620
_FRONT_MATTER = re.compile(r"\A---\n(.*?\n)---(?=\n|\Z)", re.DOTALL)


class Heading(NamedTuple):
    block: int
    level: int
    title: str


class Page(QTextBrowser):
    def loadResource(self, kind: int, name: QUrl | str) -> QImage:
        """Given nothing, Qt would read the local file itself."""
        return QImage(1, 1, QImage.Format.Format_Alpha8)


class Preview(QWidget):
    def __init__(self, background: Background) -> None:
        super().__init__()
        self.page = Page(openLinks=False)
        self.page.setAccessibleName(_("Preview"))
        self.page.setFrameShape(QFrame.Shape.NoFrame)
        self.page.setFont(theme.font("prose"))
        self.page.viewport().setAutoFillBackground(False)
        self.page.document().setDocumentMargin(20)
        self.page.document().setIndentWidth(22)
        self.page.document().setDefaultStyleSheet(style_sheet() + "h1, h2 { margin-top: 14px; }")
        self.page.anchorClicked.connect(_open_link)
        self.outline: RowList[Heading] = RowList(
            _("Outline"), lambda each: each.block, _describe, 26, ruled=False
        )
        self.outline.opened.connect(self._go_to)
        self._side = Surface(column(self.outline, margins=(1, 12, 0, 0)), sides="l")
        self._side.setFixedWidth(200)
        self._side.hide()
        self._html = ""
        self._renderer = Loader(self, background, self.page.setPlainText)
        self.setLayout(row((self.page, 1), self._side, gap=0))
        self.setFocusProxy(self.page)

    def show_text(self, text: str) -> None:
        self._renderer.load(lambda: _render(text), self._show, drop_earlier=True)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._show_side()

    def _show(self, html: str) -> None:
        if html == self._html:
            return
        self._html, scrolled = html, self.page.verticalScrollBar().value()
        self.page.setHtml(html)
        self.page.verticalScrollBar().setValue(scrolled)
        headings, block = [], self.page.document().begin()
        while block.isValid():
            if level := block.blockFormat().headingLevel():
                headings.append(Heading(block.blockNumber(), level, block.text()))
            block = block.next()
        self.outline.show_records(headings, Message(""))
        self._show_side()

    def _show_side(self) -> None:
        self._side.setVisible(self.width() >= WIDTH_FOR_OUTLINE and len(self.outline.records) > 1)

    def _go_to(self, heading: Heading) -> None:
        document = self.page.document()
        area = document.documentLayout().blockBoundingRect(
            document.findBlockByNumber(heading.block)
        )
        self.page.verticalScrollBar().setValue(round(area.top()) - 8)


def _render(text: str) -> str:
    shown = _FRONT_MATTER.sub(r"````yaml\n\1````", mask(text[: 2 * LONGEST_PREVIEW]))
    html = to_html(shown[:LONGEST_PREVIEW], None, theme.name)
    if len(text) > LONGEST_PREVIEW:
        html += to_html("---\n" + _("The preview ends here. The text goes on."), None, theme.name)
    return html


def _describe(heading: Heading) -> Row:
    indent = "\u2003" * min(heading.level - 1, 3)
    return Row([Line([Span(indent + heading.title, "soft", "small")])], hint=heading.title)


def _open_link(url: QUrl) -> None:
    if url.scheme() in ("http", "https", "mailto"):
        QDesktopServices.openUrl(url)
