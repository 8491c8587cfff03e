"""Shows the indicator for as long as desktop control is granted. Cheap to import."""

from contextlib import ExitStack

from okami_desktop.runtime.desktop_control.grant import Grant
from okami_desktop.runtime.observable import Undo
from okami_desktop.views.base import Context


def watch_desktop_control(context: Context) -> Undo:
    grant, shown = context.runtime.service(Grant), ExitStack()

    def follow(is_given: bool) -> None:
        shown.close()
        if is_given:
            from okami_desktop.views.integrations.indicator import Indicator

            indicator = Indicator(context.runtime)
            shown.callback(indicator.dismiss)
            indicator.show()

    def undo() -> None:
        unsubscribe()
        shown.close()

    grant.has_indicator = True
    unsubscribe = grant.is_given.subscribe(follow)
    return undo
