"""A trial of a host, step by step."""

from okami_desktop.domain.hosts import Stage, Trial
from okami_desktop.i18n import _
from okami_desktop.ui import formats
from okami_desktop.ui.layout import Surface, column
from okami_desktop.ui.text import Label, Span, TextLine


def latency_text(latency_ms: float | None) -> str:
    if latency_ms is None:
        return ""
    return _("{count} ms").format(count=formats.number(latency_ms, int(latency_ms < 10)))


class TrialSteps(Surface):
    def __init__(self) -> None:
        self.steps, self.words = TextLine(), Label("", "small", "soft", wrap=True)
        super().__init__(column(self.steps, self.words, gap=4))
        self.hide()

    def show_trying(self) -> None:
        self.steps.show_spans([Span(_("Connecting…"), "soft", "small", "refresh-cw")])
        self.words.setText("")
        self.show()

    def show_trial(self, trial: Trial) -> None:
        titles = {
            Stage.CONFIG: _("Settings"),
            Stage.CONNECT: _("Network"),
            Stage.HOST_KEY: _("Host key"),
            Stage.LOGIN: _("Login"),
            Stage.PYTHON: "Python",
        }
        asks = bool(trial.new_key or trial.needs)
        stopped = ("circle-pause", "warning") if asks else ("circle-alert", "danger")
        spans, look = [], ("check", "success")
        for stage, title in titles.items():
            icon, tone = stopped if stage is trial.failed_at else look
            spans.append(Span(title, "mute" if tone == "mute" else "text", "small", icon, tone))
            look = ("circle", "mute") if stage is trial.failed_at else look
        self.steps.show_spans(spans, [Span(latency_text(trial.latency_ms), "success", "mono")])
        self.words.setText("" if trial.new_key else trial.cause or trial.system)
        self.words.setVisible(bool(self.words.text()))
        self.words.set_tone("danger" if trial.failed_at and not asks else "soft")
        self.show()
