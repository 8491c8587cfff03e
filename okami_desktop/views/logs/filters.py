"""The filters above the log lines."""

from collections.abc import Callable

from PySide6.QtWidgets import QCheckBox, QWidget

from okami_desktop.domain.hosts import host_label
from okami_desktop.domain.logs import Level, LogFilter
from okami_desktop.i18n import N_, _
from okami_desktop.runtime.logs.service import LogPage
from okami_desktop.ui import formats
from okami_desktop.ui.controls import SearchField, Segments, Select
from okami_desktop.ui.layout import row
from okami_desktop.views.logs.rows import source_name

LEVELS = {
    None: N_("All"),
    Level.ERROR: N_("Errors"),
    Level.WARNING: N_("Warnings"),
    Level.INFO: N_("Info"),
    Level.DEBUG: N_("Debug"),
}


class Filters(QWidget):
    """`levels` is for the page to place."""

    def __init__(self, on_change: Callable[[object], None]) -> None:
        super().__init__()
        self.search = SearchField(_("Filter lines; Enter searches whole files"))
        self.search.setMaxLength(200)
        self.search.textChanged.connect(on_change)
        self.levels = Segments[Level | None](
            [(level, _(word)) for level, word in LEVELS.items()], on_change
        )
        self.source = Select[tuple[str, str] | None](
            _("Source"), [(None, _("All sources"))], on_change
        )
        self.host = Select[str | None](_("Host"), [(None, _("All hosts"))], on_change)
        for select in (self.source, self.host):
            select.setMinimumWidth(150)
        self.grouped = QCheckBox(_("Group repeated failures"))
        self.grouped.setChecked(True)
        self.grouped.toggled.connect(on_change)
        parts = (self.search, 1), self.source, self.host, self.grouped
        self.setLayout(row(*parts, margins=(20, 0, 20, 10)))
        self.host.hide()

    @property
    def value(self) -> LogFilter:
        return LogFilter(
            self.search.text().strip(),
            self.levels.value,
            self.host.value,
            self.source.value,
            self.grouped.isChecked(),
        )

    def show_hosts(self, names: list[str]) -> None:
        self.host.set_options([(None, _("All hosts")), *((n, host_label(n)) for n in names)])
        self.host.setVisible(len(names) > 1)

    def show_page(self, page: LogPage) -> None:
        agents = {(source.agent, source.profile) for source in page.sources}
        agents.update(filter(None, [self.source.value]))
        named = [(agent, source_name(*agent)) for agent in sorted(agents)]
        self.source.set_options([(None, _("All sources")), *named])
        counts = page.selection.counts
        for level, button in self.levels.buttons.items():
            count = counts.total() if level is None else counts[level]
            button.set_title(f"{_(LEVELS[level])}  {formats.number(count)}")
