"""Gives Qt's own controls the theme's look."""

from string import Template

from PySide6.QtCore import Qt
from PySide6.QtGui import QPalette
from PySide6.QtWidgets import QApplication, QToolTip

from okami_desktop.assets import asset_path
from okami_desktop.ui import theme

_ROLES = {
    QPalette.ColorRole.Window: "page",
    QPalette.ColorRole.WindowText: "text",
    QPalette.ColorRole.Base: "card",
    QPalette.ColorRole.AlternateBase: "raised",
    QPalette.ColorRole.Text: "text",
    QPalette.ColorRole.PlaceholderText: "mute",
    QPalette.ColorRole.Button: "raised",
    QPalette.ColorRole.ButtonText: "text",
    QPalette.ColorRole.Highlight: "orange",
    QPalette.ColorRole.HighlightedText: "on_accent",
    QPalette.ColorRole.Link: "cyan",
}


def apply_theme(app: QApplication, choice: str) -> None:
    if choice == "system":
        choice = "light" if app.styleHints().colorScheme() is Qt.ColorScheme.Light else "dark"
    theme.use(choice)
    theme.load_fonts()
    palette = QPalette(theme.color("raised"), theme.color("page"))
    for role, tone in _ROLES.items():
        palette.setColor(role, theme.color(tone))
    palette.setColor(QPalette.ColorGroup.Disabled, QPalette.ColorRole.Text, theme.color("mute"))
    app.setPalette(palette)
    app.setFont(theme.font("body"))
    QToolTip.setFont(theme.font("small"))


def style_controls(app: QApplication) -> None:
    """Call it after building widgets: with a sheet in force, each new parent restyles them."""
    tones = {tone: theme.hex_color(tone) for tone in theme.DARK}
    with open(asset_path("controls.qss"), encoding="utf-8") as file:
        sheet = Template(file.read())
    app.setStyleSheet(sheet.substitute(tones, marks=asset_path("marks").replace("\\", "/")))
