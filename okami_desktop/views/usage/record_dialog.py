"""The last step of a drill-down: a request as its agent recorded it."""

from contextlib import suppress

import msgspec
from PySide6.QtGui import QTextCursor, QTextOption
from PySide6.QtWidgets import QPlainTextEdit, QWidget

from okami_desktop.domain.periods import Zone
from okami_desktop.domain.usage import RequestRow, SourceRecord
from okami_desktop.i18n import _
from okami_desktop.runtime.history.service import History
from okami_desktop.ui import formats, theme
from okami_desktop.ui.dialogs import Dialog
from okami_desktop.ui.layout import column
from okami_desktop.ui.text import Span, TextLine, tooltip

LONGEST_VALUE = 600
MOST_LINES = 2000


def read_record(history: History, request: RequestRow) -> SourceRecord | None:
    """Indented, and with long values cut short. Blocks."""
    if request.origin is None:
        return None
    record = history.record(request.origin)
    text = record.text
    with suppress(msgspec.DecodeError):
        text = msgspec.json.format(text, indent=2)
    lines = [line[:LONGEST_VALUE] + "…" * (len(line) > LONGEST_VALUE) for line in text.split("\n")]
    if len(lines) > MOST_LINES:  # Usage comes after a long content.
        lines[MOST_LINES // 2 : -MOST_LINES // 2] = ["…"]
    return SourceRecord(record.path, record.line, "\n".join(lines))


class RecordDialog(Dialog):
    """Accepted when the user wants to see the request in its conversation."""

    def __init__(
        self, parent: QWidget, request: RequestRow, record: SourceRecord | None, zone: Zone
    ) -> None:
        super().__init__(
            parent, f"{request.model} · {formats.moment(request.at_ms, zone, seconds=True)}", 820
        )
        usage = request.usage
        counts = {
            _("Input"): usage.input,
            _("Output"): usage.output,
            _("Cache read"): usage.cache_read,
            _("Cache write"): usage.cache_write,
        }
        figures = TextLine()
        figures.show_spans(
            [Span(f"{name} {formats.number(count)}  ", "soft") for name, count in counts.items()],
            [Span(formats.cost(usage, 4), style="strong")],
        )
        self.source, self.text = TextLine(), QPlainTextEdit(record.text if record else "")
        if record:
            line = (
                _("line {number}").format(number=formats.number(record.line)) if record.line else ""
            )
            self.source.show_spans(
                [
                    Span(record.path, "mute", "mono", "file-text", is_path=True),
                    Span(line, "text", "mono"),
                ]
            )
            self.source.setToolTip(tooltip(record.path))
        else:
            self.source.show_spans(
                [
                    Span(
                        _("The file that held this request is gone. Its figures were kept."),
                        "mute",
                        icon="info",
                    )
                ]
            )
        self.text.setAccessibleName(_("Transcript line"))
        self.text.setReadOnly(True)
        self.text.setFont(theme.font("mono"))
        self.text.setWordWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
        self.text.setMinimumHeight(min(420, parent.window().height() - 260))
        self.text.setCenterOnScroll(True)
        if not any(self.text.find(key) for key in ('"usage"', '"last_token_usage"', '"tokens"')):
            self.text.moveCursor(QTextCursor.MoveOperation.Start)
        body = column(figures, self.source, (self.text if record else None, 1))
        self.fill(
            body, self.cancel_button(_("Close")), self.accept_button(_("Open in conversation"))
        )
