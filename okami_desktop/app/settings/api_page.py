"""The settings of the HTTP API, and its keys."""

import re
from contextlib import ExitStack
from datetime import datetime

from msgspec.structs import replace
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QCheckBox

from okami_desktop.app.settings.key_dialogs import make_key
from okami_desktop.app.settings.parts import CountField, Page, advice, labelled
from okami_desktop.domain.access import Key
from okami_desktop.domain.errors import InvalidInputError
from okami_desktop.domain.periods import to_ms
from okami_desktop.domain.settings import Api, Settings
from okami_desktop.i18n import _
from okami_desktop.runtime.api.keys import Keys
from okami_desktop.runtime.api.standing import Listener
from okami_desktop.runtime.core import Runtime
from okami_desktop.ui import formats
from okami_desktop.ui.controls import Button, Field
from okami_desktop.ui.dialogs import confirm
from okami_desktop.ui.layout import STRETCH, Surface, column, row
from okami_desktop.ui.states import Message
from okami_desktop.ui.table import Column, Table
from okami_desktop.ui.text import Label, Span, TextLine
from okami_desktop.ui.theme import Style


class ApiPage(Page):
    def __init__(self, runtime: Runtime) -> None:
        api = runtime.settings.value.api
        self._runtime, self._keys = runtime, runtime.service(Keys)
        self._listener, self._while_visible = runtime.service(Listener), ExitStack()
        self.enabled = QCheckBox(_("Serve the HTTP API"))
        self.enabled.setChecked(api.enabled)
        self.enabled.toggled.connect(self._show_state)
        self.state = TextLine(height=24)
        self.host = Field(_("Address"), api.host, Api().host)
        self.host.setFixedWidth(150)
        self.port = CountField(_("Port"), api.port, 0, 65535)
        self.reach = advice("")
        self.host.textChanged.connect(self._show_reach)
        self.origins = Field(
            _("Allowed web pages"), ", ".join(api.allowed_origins), "https://panel.example.com"
        )
        self.names = Field(
            _("Allowed host names"), ", ".join(api.allowed_hosts), "okami.example.com"
        )
        self.table = Table[Key](_("Keys"), self._columns(), lambda key: key.id)
        self.table.setFixedHeight(150)
        self.table.chosen.connect(lambda _key: self._offer_revoking())
        start = runtime.background.start
        self.add = Button(_("New key"), lambda: start(make_key(self, runtime)), icon_name="plus")
        self.revoke = Button(_("Revoke"), lambda: start(self._revoke()))
        self.key_note = advice("")
        super().__init__(
            _("API"),
            row(self.enabled, (self.state, 1), gap=16),
            labelled(_("Address and port"), self.host, self.port, (self.reach, 1)),
            labelled(_("Allowed web pages"), (self.origins, 1)),
            labelled(_("Allowed host names"), (self.names, 1)),
            row(Label(_("Keys"), "caption", "soft"), STRETCH, self.revoke, self.add),
            Surface(column(self.table, margins=(1, 1, 1, 1)), "", "ltrb"),
            self.key_note,
        )
        self._show_reach()

    def apply(self, settings: Settings) -> Settings:
        origins, names = (
            tuple(re.findall(r"[^\s,]+", field.text())) for field in (self.origins, self.names)
        )
        for origin in origins:
            if not re.fullmatch(r"https?://[^/*]+/?", origin, re.IGNORECASE):
                message = _(
                    "“{text}” is not the origin of a web page, such as https://example.com."
                )
                raise InvalidInputError(message.format(text=origin))
        host = self.host.text().strip() or Api().host
        api = Api(self.enabled.isChecked(), host, self.port.count(), origins, names)
        if api == settings.api:
            self._listener.retries.emit(None)  # The port may be free by now.
        return replace(settings, api=api)

    def showEvent(self, event: QShowEvent) -> None:
        self._runtime.background.start(self._keys.load())
        for source in (self._listener.url, self._listener.failure):
            self._while_visible.callback(source.subscribe(self._show_state))
        self._while_visible.callback(self._keys.all.subscribe(self._show_keys))

    def hideEvent(self, event: QHideEvent) -> None:
        self._while_visible.close()

    def _columns(self) -> list[Column[Key]]:
        def cell(key: Key, text: str, style: Style = "small") -> Span:
            return Span(text, "mute" if key.revoked_at else "text", style)

        def last_use(key: Key) -> Span:
            if key.revoked_at or not key.last_used_at:
                return Span(_("Revoked") if key.revoked_at else _("Never"), "mute", "small")
            at_ms = to_ms(datetime.fromisoformat(key.last_used_at))
            return cell(key, formats.age(at_ms, self._runtime.zone))

        return [
            Column(_("Name"), lambda key: cell(key, key.name)),
            Column(_("Begins with"), lambda key: cell(key, key.token_prefix, "mono"), width=195),
            Column(_("Scopes"), lambda key: cell(key, ", ".join(key.scopes)), width=215),
            Column(_("Last used"), last_use, width=120),
        ]

    def _show_state(self, _value: object) -> None:
        if (is_on := self.enabled.isChecked()) != self._runtime.settings.value.api.enabled:
            words = _("Starts when you save") if is_on else _("Stops when you save")
            state = Span(words, "soft", "small")
        elif failure := self._listener.failure.value:
            state = Span(failure, "danger", "small", "circle-alert")
        elif url := self._listener.url.value:
            state = Span(
                _("Listening on {url}").format(url=url), "soft", "small", "check", "success"
            )
        else:
            state = Span(_("Off"), "mute", "small")
        self.state.show_spans([], [state])

    def _show_reach(self) -> None:
        is_local = self.host.text().strip() in ("", "localhost", "::1", Api().host)
        self.reach.set_tone("mute" if is_local else "warning")
        self.reach.setText(
            _("Only this computer can reach it.")
            if is_local
            else _("Other computers can reach it, without encryption.")
        )

    def _show_keys(self, keys: tuple[Key, ...]) -> None:
        newest_first = sorted(keys, key=lambda k: (not k.revoked_at, k.created_at), reverse=True)
        self.table.show_records(
            newest_first, Message(_("No keys yet"), _("Every caller needs one."))
        )
        note = _("Keys take effect at once.")
        if names := ", ".join(self._keys.variables):
            note += " " + _("{names} from the environment may do everything.").format(names=names)
        self.key_note.setText(note)
        self._offer_revoking()

    def _offer_revoking(self) -> None:
        self.revoke.setEnabled(bool(self.table.current and not self.table.current.revoked_at))

    async def _revoke(self) -> None:
        if key := self.table.current:
            title = _("Revoke “{name}”?").format(name=key.name)
            words = _("Whatever uses this key stops working at once. This cannot be undone.")
            if await confirm(self, title, words, _("Revoke")):
                await self._keys.revoke(key.id)
