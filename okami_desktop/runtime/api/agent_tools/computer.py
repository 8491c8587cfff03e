from okami_desktop.runtime.api.tooling import Tools

TOOLS = Tools()
