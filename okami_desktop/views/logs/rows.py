"""The list of log lines, and the pane that unfolds one."""

from collections.abc import Callable
from functools import cached_property
from operator import attrgetter

from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QFocusEvent, QKeyEvent, QPainter, QResizeEvent
from PySide6.QtWidgets import QPlainTextEdit

from okami_desktop.domain.backends import BACKEND, BackendState
from okami_desktop.domain.hosts import LOCAL, host_label
from okami_desktop.domain.logs import OKAMI, Level, LogLine
from okami_desktop.domain.periods import Zone, local, now_ms
from okami_desktop.i18n import N_, _
from okami_desktop.runtime.agents import agent_name
from okami_desktop.ui import formats, theme
from okami_desktop.ui.controls import Button
from okami_desktop.ui.layout import Surface, column, row
from okami_desktop.ui.records import RecordView
from okami_desktop.ui.text import SWATCH, Span, TextLine, paint_line
from okami_desktop.ui.vocabulary import agent_tone
from okami_desktop.views.backends import words as backend_words

ROW_HEIGHT = 24
TIME_WIDTH, LEVEL_WIDTH, SOURCE_WIDTH, HOST_WIDTH = 112, 100, 130, 56
LEVEL_LOOKS = {
    Level.ERROR: (N_("Error"), "circle-alert", "danger"),
    Level.WARNING: (N_("Warning"), "triangle-alert", "warning"),
    Level.INFO: (N_("Info"), "info", "soft"),
    Level.DEBUG: (N_("Debug"), "code", "mute"),
}


def source_name(agent: str, profile: str) -> str:
    name = {OKAMI: "Okami", BACKEND: _("Backends")}.get(agent) or agent_name(agent)
    return " · ".join(filter(None, [name, profile]))


def _level_span(level: Level) -> Span:
    word, icon, tone = LEVEL_LOOKS[level]
    return Span(_(word), tone, "small", icon)


def _time(at_ms: int, zone: Zone) -> str:
    at = local(at_ms, zone)
    is_today = at.date() == local(now_ms(), zone).date()
    return formats.clock(at, seconds=True) if is_today else formats.moment(at_ms, zone)


class LogList(RecordView[LogLine]):
    def __init__(self, zone: Callable[[], Zone]) -> None:
        super().__init__(_("Log lines"), [_("Log lines")], attrgetter("key"), ROW_HEIGHT)
        self._zone = zone
        self.words: list[str] = []
        self.backends: dict[str, BackendState] = {}
        self.keeps_selection, self.has_remote_hosts = True, False
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)

    def source_span(self, line: LogLine) -> Span:
        source = line.source
        if source.agent == BACKEND and source.host in self.backends:
            return backend_words.source_span(self.backends[source.host])
        name = source_name(source.agent, source.profile)
        name = name if source.host == LOCAL else f"{source.host} · {name}"
        return Span(name, "soft", "small", SWATCH, agent_tone(source.agent))

    def put_at_top(self, key: int) -> None:
        row = next((row for row, line in enumerate(self.records) if line.key == key), 0)
        self.verticalScrollBar().setValue(row * ROW_HEIGHT)

    def focusInEvent(self, event: QFocusEvent) -> None:
        if event.reason() is not Qt.FocusReason.MouseFocusReason:
            self._start_in_sight()
        super().focusInEvent(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Up, Qt.Key.Key_Down) and self._start_in_sight():
            self.chosen.emit(self.current)
        else:
            super().keyPressEvent(event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if self.current and event.size().height() < event.oldSize().height():
            self.scrollTo(self.currentIndex())  # Or the unfolded line's pane would cover it.

    def _start_in_sight(self) -> bool:
        """With nothing selected, Qt would go to the oldest line."""
        if self.current or not self.records:
            return False
        last = self.rowAt(self.viewport().height() - ROW_HEIGHT // 2)
        self.select(self.records[last].key, reveal=False)
        return True

    def text_at(self, row: int, column: int = 0) -> str:
        cells = self._cells(self.records[row])
        return "  ".join(span.text for cell in cells for span in cell if span.text)

    def hint_at(self, row: int, column: int) -> str:
        return self.records[row].text[:600]

    def paint_record(self, painter: QPainter, area: QRect, record: LogLine) -> None:
        if record.level is Level.ERROR:
            painter.fillRect(area, theme.fill("danger", 0.07))
        time, level, source, message, notes = self._cells(record)
        x, y, height = area.x() + 20, area.y(), area.height()
        source_width = SOURCE_WIDTH + HOST_WIDTH * self.has_remote_hosts
        for spans, width in ((time, TIME_WIDTH), (level, LEVEL_WIDTH), (source, source_width)):
            paint_line(painter, QRect(x, y, width - 10, height), spans)
            x += width
        paint_line(painter, QRect(x, y, area.width() - x - 14, height), message, notes)

    def _cells(self, line: LogLine) -> list[list[Span]]:
        text, notes = line.headline.replace("\t", " "), []
        lowered = text.lower()
        marks = [(at, at + len(word)) for word in self.words if (at := lowered.find(word)) >= 0]
        if more := line.text.count("\n"):
            notes.append(Span(f"+{more}", "mute", "small", "chevrons-up-down"))
        if line.count > 1:
            since = _("since {time}").format(time=_time(line.first_ms, self._zone()))
            notes.append(Span(since * line.has_time, "mute", "small"))
            notes.append(Span(f"×{formats.number(line.count)}", LEVEL_LOOKS[line.level][2], "mono"))
        logger = line.logger.replace("::", ".").rpartition(".")[2]
        tone = "mute" if line.level is Level.DEBUG else "text"
        return [
            [Span(_time(line.at_ms, self._zone()) if line.has_time else "—", "mute", "small")],
            [_level_span(line.level)],
            [self.source_span(line)],
            [Span(logger, "mute", "mono"), Span(text, tone, "mono", marks=marks)],
            notes,
        ]


class Detail(Surface):
    def __init__(self, on_copy: Callable[[], object], on_close: Callable[[], object]) -> None:
        self.line: LogLine | None = None
        self.heading, self.origin = TextLine(), TextLine()
        copy = Button(_("Copy"), on_copy, "ghost", icon_name="copy")
        close = Button("", on_close, "ghost", icon_name="x", hint=_("Close"))
        top = row((self.heading, 1), copy, close, gap=2)
        self._box = column(top, self.origin, gap=4, margins=(20, 8, 14, 8))
        super().__init__(self._box, "card", "t")
        self.setFixedHeight(220)

    @cached_property
    def text(self) -> QPlainTextEdit:
        """Built on use, which keeps it out of the first visit."""
        text = QPlainTextEdit(readOnly=True, tabChangesFocus=True)
        text.setObjectName("bare")
        text.setAccessibleName(_("The whole line"))
        text.setFont(theme.font("mono"))
        self._box.insertWidget(1, text, 1)
        return text

    def unfold(self, line: LogLine, source: Span, zone: Zone) -> None:
        self.line = line
        last, first = (formats.moment(ms, zone, seconds=True) for ms in (line.at_ms, line.first_ms))
        when = last if line.has_time else _("No time of its own")
        if line.count > 1:
            words = _("{count} times, first {first}, last {last}")
            words = words if line.has_time else _("{count} times")
            when = words.format(count=formats.number(line.count), first=first, last=last)
        facts = [Span(when, "soft", "small"), Span(line.logger, "mute", "mono")]
        self.heading.show_spans([_level_span(line.level), source, *facts])
        host = Span(host_label(line.source.host), "mute", "small", "server")
        self.origin.show_spans([host, Span(line.path, "mute", "small", "file-text", is_path=True)])
        self.text.setPlainText(line.text)
        self.show()
