from okami_desktop.runtime.api.routing import Routes

ROUTES = Routes("History")
