"""The hosts' logs, with the lines that backends send among them."""

from operator import attrgetter

from msgspec.structs import replace

from okami_desktop.domain.logs import LogFilter, LogLine, Selection, select
from okami_desktop.runtime.backends.service import Backends
from okami_desktop.runtime.core import Runtime
from okami_desktop.runtime.logs.service import Findings, LogPage, Logs


class AllLogs(Logs):
    def __init__(self, runtime: Runtime) -> None:
        super().__init__(runtime.hosts, runtime.folder, runtime.settings)
        self._backends = runtime.service(Backends)
        self._theirs: list[tuple[LogLine, ...]] = []

    def take_theirs(self) -> None:
        """Call it when a backend has changed. During a pause nothing moves."""
        contents = (state.contents for state in self._backends.states.value)
        if (theirs := [each.lines for each in contents if each and each.lines]) == self._theirs:
            return
        if self.is_following:
            self._theirs = theirs
            self.changed.emit(None)
        else:
            self.has_news.set(True)

    def resume(self) -> None:
        super().resume()
        self.take_theirs()

    def page(self, where: LogFilter, found: Findings | None = None) -> LogPage:
        page = super().page(where, found)
        if not (held := self._theirs):
            return page
        theirs = select([lines for lines in held if where.takes(lines[0].source)], where)
        rows = sorted(page.selection.rows + theirs.rows, key=attrgetter("at_ms"))
        return replace(
            page,
            selection=Selection(rows, page.selection.counts + theirs.counts),
            sources=[*page.sources, *(lines[0].source for lines in held)],
        )
