"""What is scheduled for one task, and resuming it when its rate limit resets."""

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QWidget
from shiboken6 import isValid

from okami_desktop.domain.conversation import one_line
from okami_desktop.domain.periods import HOUR_MS, MINUTE_MS
from okami_desktop.domain.secrets import mask
from okami_desktop.domain.tasks import Task
from okami_desktop.i18n import _
from okami_desktop.runtime.core import Runtime
from okami_desktop.runtime.scheduler.signs import Signs
from okami_desktop.ui import formats
from okami_desktop.ui.controls import Button
from okami_desktop.ui.countdown import Ticker, countdown
from okami_desktop.ui.dialogs import confirm
from okami_desktop.ui.layout import Surface, column, row
from okami_desktop.ui.menus import Choice, pop_up
from okami_desktop.ui.text import Span, TextLine
from okami_desktop.views.base import Context, ItemPlace, View
from okami_desktop.views.task.loading import load

if TYPE_CHECKING:
    from okami_desktop.domain.events import ScheduledEvent
    from okami_desktop.runtime.scheduler.service import Scheduler

WAITS_MS = (5 * MINUTE_MS, 30 * MINUTE_MS, HOUR_MS, 5 * HOUR_MS)
MS = 1_000_000


class BookingStrip(View):
    """Its strip shows the next event, and takes no room without one."""

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.booked: list[ScheduledEvent] = []
        self._keys: tuple[str, ...] = ()
        self._events = self.runtime.service(Signs).events
        self.words = TextLine()
        edit = Button("", self._edit, "ghost", icon_name="pencil", hint=_("Show it in Cron"))
        self.cancel = Button("", self._cancel, "ghost", icon_name="x", hint=_("Cancel this event"))
        line = row((self.words, 1), edit, self.cancel, gap=2, margins=(14, 2, 3, 2))
        self.strip = Surface(line, "card", "ltrb")
        self.setLayout(column(self.strip))
        self.strip.hide()
        self._ticker = Ticker(self, self._refresh)
        self.follow(self._events, lambda _events: self._refresh())

    def show_task(self, task: Task) -> None:
        if (keys := (task.id, task.name if task.is_member else task.id)) != self._keys:
            self._keys = keys
            self._refresh()

    def _refresh(self) -> None:
        self.booked = [e for e in self._events.value if e.receiver in self._keys and e.is_pending]
        self.strip.setVisible(bool(self.booked))
        self._ticker.count_to((each.next_ns or 0) // MS for each in self.booked[:1])
        if self.booked:
            more = _("{count} more").format(count=len(self.booked) - 1) * bool(self.booked[1:])
            self.words.show_spans(self._spans(self.booked[0]), [Span(more, "mute", "small")])

    def _spans(self, event: "ScheduledEvent") -> list[Span]:
        from okami_desktop.domain.events import hold_words

        at_ms = (event.next_ns or 0) // MS
        state = Span(countdown(at_ms), "soft", "small", "clock", "cyan")
        if event.hold:
            state = Span(hold_words(event.hold), "warning", "small", "hourglass")
        words = one_line(mask(event.name or event.payload[:600]))
        if event.resumes:
            words = _("Resumes on {time}").format(time=formats.moment(at_ms, self.runtime.zone))
        return [state, Span(words, "text", "small")]

    def _edit(self) -> None:
        for event in self.booked[:1]:
            show_in_cron(self, event.id)

    def _cancel(self) -> None:
        async def cancel(event: "ScheduledEvent") -> None:
            words = _("It would have repeated. To keep it for later, pause it in Cron instead.")
            title = _("End this series?")
            if not event.repeats or await confirm(self, title, words, _("End the series")):
                await (await _scheduler(self.runtime)).cancel(event.id)

        for event in self.booked[:1]:
            self.runtime.background.start(cancel(event))


def show_in_cron(view: View, event_id: str) -> None:
    view.shell.open_view("cron", ItemPlace(f"local/okami//{event_id}"))


async def resume_after_limit(view: View, task_id: str, button: QWidget) -> None:
    """Where the reset is not known, the user chooses a wait."""
    scheduler = await _scheduler(view.runtime)

    def wait(length_ms: int) -> None:
        at_ns = scheduler.now_ns() + length_ms * MS
        view.runtime.background.start(scheduler.resume_at(task_id, at_ns))

    if (at_ns := await scheduler.limit_resets_ns(task_id)) is not None:
        await scheduler.resume_at(task_id, at_ns)
    elif isValid(button):
        unknown = Choice(_("The agent did not say when it resets"), lambda: None, "info", False)
        words = _("Resume in {time}")
        waits = [
            Choice(words.format(time=formats.duration(ms)), partial(wait, ms)) for ms in WAITS_MS
        ]
        pop_up(button, [unknown, *waits])


async def _scheduler(runtime: Runtime) -> "Scheduler":
    module = await load("runtime.scheduler.service")
    scheduler: Scheduler = runtime.service(module.Scheduler)
    await scheduler.open()
    return scheduler
