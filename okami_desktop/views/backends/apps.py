"""A backend's apps. Their status is the backend's word: Okami does not check them."""

from contextlib import suppress

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices

from okami_desktop.domain.apps import web_address
from okami_desktop.domain.backends import Theirs
from okami_desktop.domain.contract import App
from okami_desktop.domain.errors import InvalidInputError
from okami_desktop.domain.secrets import MASK
from okami_desktop.i18n import N_, _
from okami_desktop.ui.controls import Button
from okami_desktop.ui.layout import Surface, column
from okami_desktop.ui.row_list import Line, Row
from okami_desktop.ui.text import Span
from okami_desktop.views.backends.inspector import MARGINS, Head, listed
from okami_desktop.views.backends.rows import word_span
from okami_desktop.views.backends.words import figure, line, source_span
from okami_desktop.views.passages import Passages

_ENVIRONMENTS = {"prod": N_("Production"), "stage": N_("Staging"), "private": N_("Private")}


def is_web_link(url: str) -> bool:
    with suppress(InvalidInputError):
        return bool(web_address(url)) and MASK not in url
    return False


def open_link(url: str) -> None:
    """A backend must not get a file or another program opened."""
    if is_web_link(url):
        QDesktopServices.openUrl(QUrl(url))


def app_row(theirs: Theirs[App]) -> Row:
    app = theirs.value
    title = [Span(_title(app), style="strong"), _environment(app)]
    place = app.url.partition("://")[2] if is_web_link(app.url) else app.detail
    below = [source_span(theirs.source), Span(line(place), "mute", "small")]
    status = word_span(app.status, theirs.source)
    return Row([Line(title, [status]), Line(below, [Span(_uptime(app), "soft", "mono")])])


class AppPane(Surface):
    def __init__(self) -> None:
        self._url = ""
        self.browse = Button(
            "", lambda: open_link(self._url), icon_name="external-link", hint=_("Open in a browser")
        )
        self.head, self.text = Head(self.browse), Passages(_("The app's details"))
        super().__init__(column(self.head, (column(self.text, margins=MARGINS), 1), gap=0))

    def show_app(self, theirs: Theirs[App]) -> None:
        app, self._url = theirs.value, theirs.value.url
        self.head.say(
            _title(app), theirs.source, [word_span(app.status, theirs.source), _environment(app)]
        )
        self.browse.setVisible(is_web_link(app.url))
        address = app.url.strip("#")
        facts = listed(
            (_("Address"), address), (_("Uptime"), _uptime(app)), (_("Note"), app.detail)
        )
        note = _("As {name} reports it. Okami does not check it.").format(name=theirs.source.name)
        self.text.show_passages(theirs.key, [*facts, Span(f"\n{note}", "mute", "small")])


def _title(app: App) -> str:
    return line(app.name or app.id or app.url, _("Unnamed app"))


def _environment(app: App) -> Span:
    known = _ENVIRONMENTS.get(app.env)
    return Span(_(known) if known else line(app.env), "mute", "small")


def _uptime(app: App) -> str:
    return "" if app.uptime is None else figure(app.uptime, "%")
