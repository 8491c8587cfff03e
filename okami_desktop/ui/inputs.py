"""What the user typed and chose in some controls, to be put into their successors."""

from collections.abc import Iterable
from typing import Any

from PySide6.QtWidgets import QCheckBox, QLineEdit

from okami_desktop.ui.controls import Segments, Select

Input = QLineEdit | QCheckBox | Select[Any] | Segments[Any]


def read_inputs(inputs: Iterable[Input]) -> list[Any]:
    return [_read(each) for each in inputs]


def fill_inputs(inputs: Iterable[Input], values: Iterable[Any]) -> None:
    """As the user would, so that each reports its change."""
    for each, value in zip(inputs, values, strict=True):
        if _read(each) == value:
            continue
        if isinstance(each, QLineEdit):
            each.setText(value)
        elif isinstance(each, QCheckBox):
            each.click()
        elif isinstance(each, Select):
            each.choose(value)
        else:
            each.buttons[value].click()


def _read(control: Input) -> Any:
    if isinstance(control, QLineEdit):
        return control.text()
    return control.isChecked() if isinstance(control, QCheckBox) else control.value
