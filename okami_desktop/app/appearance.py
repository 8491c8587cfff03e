"""The theme and language in force."""

from typing import Literal

from msgspec.structs import replace
from PySide6.QtCore import QLibraryInfo, QLocale, QTranslator
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication

from okami_desktop.domain.settings import Settings
from okami_desktop.i18n import set_language
from okami_desktop.ui import formats
from okami_desktop.ui.icons import pixmap
from okami_desktop.ui.stylesheet import apply_theme, style_controls

Theme = Literal["dark", "light", "system"]
Language = Literal["en", "pt"]


class Appearance:
    """A choice from the command line holds until the user changes that setting."""

    def __init__(
        self, app: QApplication, theme: Theme | None = None, language: Language | None = None
    ) -> None:
        self._app, self._theme, self._language = app, theme, language
        self._settings: Settings | None = None
        self._applied: tuple[str, str, str] | None = None
        self._translator = QTranslator(app)
        app.setWindowIcon(QIcon(pixmap("logo", "text", 64, 1.0)))

    def override(self, theme: Theme | None, language: Language | None) -> None:
        """For this run only. It shows at the next `apply`."""
        self._theme = theme or self._theme
        self._language = language or self._language

    def in_force(self, settings: Settings) -> Settings:
        theme, language = self._theme or settings.theme, self._language or settings.language
        return replace(settings, theme=theme, language=language)

    def apply(self, settings: Settings) -> bool:
        """Whether anything changed that widgets read when they are built."""
        earlier, self._settings = self._settings or settings, settings
        if settings.theme != earlier.theme:
            self._theme = None
        if settings.language != earlier.language:
            self._language = None
        settings = self.in_force(settings)
        theme, language = settings.theme, settings.language
        if (theme, language, settings.timezone) == self._applied:
            return False
        self._applied = theme, language, settings.timezone
        set_language(language)
        formats.use_locale(language)
        self._app.removeTranslator(self._translator)
        folder = QLibraryInfo.path(QLibraryInfo.LibraryPath.TranslationsPath)
        if language != "en" and self._translator.load(QLocale(), "qtbase", "_", folder):
            self._app.installTranslator(self._translator)
        apply_theme(self._app, theme)
        return True

    def finish(self) -> None:
        """Once the widgets are built."""
        style_controls(self._app)
