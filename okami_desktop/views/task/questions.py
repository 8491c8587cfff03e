"""An agent's multiple-choice questions, as a form."""

from collections.abc import Callable

from PySide6.QtWidgets import QAbstractButton, QButtonGroup, QCheckBox, QRadioButton

from okami_desktop.domain.conversation import one_line
from okami_desktop.domain.driving import Question
from okami_desktop.i18n import _
from okami_desktop.ui.controls import Field
from okami_desktop.ui.layout import Surface, column, row
from okami_desktop.ui.text import Label

MOST_OPTIONS = 50
LONGEST_TEXT = 4000


class QuestionForm(Surface):
    def __init__(self, question: Question, on_change: Callable[[], object]) -> None:
        box = column(gap=2)
        super().__init__(box)
        self._question, self._group = question, QButtonGroup(self)
        self._group.setExclusive(not question.takes_several)
        if question.header:
            box.addWidget(Label(one_line(question.header, 60), "caption", "mute"))
        box.addWidget(Label(question.text[:LONGEST_TEXT], "prose", wrap=True))
        box.addSpacing(4)
        self.buttons: dict[str, QAbstractButton] = {}
        for option in question.options[:MOST_OPTIONS]:
            title = one_line(option.label or option.value, 56)
            whole = "" if title == (option.label or option.value) else option.label or option.value
            button = (QCheckBox if question.takes_several else QRadioButton)(
                title.replace("&", "&&")
            )
            button.setAccessibleName(title)
            self._group.addButton(button)
            self.buttons[option.value] = button
            box.addWidget(button)
            if words := f"{whole}\n{option.description}".strip()[:LONGEST_TEXT]:
                box.addLayout(row(Label(words, "small", "mute", wrap=True), margins=(25, 0, 0, 2)))
        self.own = Field(_("Your own answer"))
        box.addSpacing(4)
        box.addWidget(self.own)
        self.own.setHidden(not question.takes_text)
        self.own.textEdited.connect(self._typed)
        self.own.textChanged.connect(lambda: on_change())
        self._group.buttonClicked.connect(self._chose)
        self._group.buttonToggled.connect(lambda: on_change())

    @property
    def answer(self) -> tuple[str, ...]:
        chosen = [value for value, button in self.buttons.items() if button.isChecked()]
        return tuple(filter(None, [*chosen, self.own.text().strip()]))

    def _chose(self) -> None:
        if not self._question.takes_several:
            self.own.clear()

    def _typed(self) -> None:
        if self._group.exclusive() and (button := self._group.checkedButton()):
            self._group.setExclusive(False)
            button.setChecked(False)
            self._group.setExclusive(True)
