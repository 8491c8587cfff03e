"""One skill: what it is for, who reads it, and its files in the editor."""

from functools import partial

from PySide6.QtCore import Signal

from okami_desktop.domain.conversation import one_line
from okami_desktop.domain.skills import Skill
from okami_desktop.i18n import _, ngettext
from okami_desktop.runtime.skills.service import Skills
from okami_desktop.ui import formats
from okami_desktop.ui.controls import Button, Select
from okami_desktop.ui.layout import Surface, column, row
from okami_desktop.ui.loader import Loader
from okami_desktop.ui.states import Message
from okami_desktop.ui.text import Label, Span, TextLine, tooltip
from okami_desktop.ui.vocabulary import agent_span
from okami_desktop.views.base import Context, View
from okami_desktop.views.files.panel import FilePanel
from okami_desktop.views.skills.words import place_words, reader_name

DESCRIPTION_SHOWN = 260


class Inspector(View):
    wants_copy = Signal()

    def __init__(self, context: Context, skills: Skills) -> None:
        super().__init__(context)
        self.skill: Skill | None = None
        self._skills = skills
        # The panel says why a host's files cannot be had.
        self._loader = Loader(self, self.runtime.background, lambda _cause: None)
        self.title, self.facts = TextLine(height=26), TextLine()
        self.description = Label("", "body", "soft", wrap=True)
        self.files = Select[str](_("File"), [("", "")], self._open)
        self.files.setFixedWidth(170)
        copy = Button(_("Copy to…"), self.wants_copy.emit, icon_name="copy")
        top = row((self.title, 1), self.files, copy)
        about = column(top, self.description, self.facts, gap=6, margins=(20, 12, 20, 12))
        self._head, self.panel = Surface(about, "", "b"), FilePanel(context)
        self.setLayout(column(self._head, (self.panel, 1), gap=0))
        self.setFocusProxy(self.panel)
        self.show_skill(None)

    def show_skill(self, skill: Skill | None) -> None:
        before, self.skill = self.skill, skill
        self._head.setVisible(skill is not None)
        if skill is None:
            self._loader.drop()
            advice = _("Choose one to read, edit or copy it.")
            self.panel.show_message(Message(_("No skill is open"), advice, "zap"))
            return
        self._describe(skill)
        if before is None or before.key != skill.key:
            self._list_files(skill, [skill.file])
            self._open(skill.file)
            self.look_for_files()

    def look_for_files(self) -> None:
        if skill := self.skill:
            query, show = partial(self._skills.files, skill), partial(self._list_files, skill)
            self._loader.load(query, show, drop_earlier=True)

    def _describe(self, skill: Skill) -> None:
        self.title.show_spans([Span(skill.name, "text", "heading")])
        self.description.setText(one_line(skill.problem or skill.description, DESCRIPTION_SHOWN))
        self.description.setToolTip(tooltip(skill.description))
        self.description.set_tone("danger" if skill.problem else "soft")
        readers = [
            agent_span(each.agent)._replace(text=reader_name(each)) for each in skill.readers
        ]
        place = Span(place_words(skill), "mute", "small", "folder")
        self.facts.show_spans([*readers, place], [Span(self._use_words(skill), "soft", "small")])

    def _use_words(self, skill: Skill) -> str:
        if not skill.uses:
            return _("Uses unknown") if skill.uses is None else _("No recorded use")
        words = ngettext("{count} use", "{count} uses", skill.uses)
        return words.format(count=formats.number(skill.uses))

    def _list_files(self, skill: Skill, paths: list[str]) -> None:
        self.files.set_options((path, path[len(skill.folder) + 1 :]) for path in paths)
        self.files.setVisible(len(paths) > 1)

    def _open(self, path: str) -> None:
        if self.skill:
            self.panel.open_file(self.skill.host, path)
