"""The agents' config files, as fields and as text."""

from okami_desktop.i18n import _
from okami_desktop.views.base import Context
from okami_desktop.views.files.browser import Browser
from okami_desktop.views.files.form import Form


class ConfigView(Browser):
    def __init__(self, context: Context) -> None:
        super().__init__(context, _("Config"), "configs")
        self.form = Form(self.panel)
        self.panel.editor.offer_fields(self.form)
