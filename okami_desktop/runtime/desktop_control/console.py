"""Desktop control without a window: the terminal of `okami serve` is its indicator."""

from collections.abc import Callable

from okami_desktop.domain.desktop_control import Deed
from okami_desktop.domain.permissions import exact
from okami_desktop.i18n import _
from okami_desktop.runtime.core import Runtime
from okami_desktop.runtime.desktop_control.service import DesktopControl


async def grant_on_console(runtime: Runtime, say: Callable[[str], object]) -> None:
    """Raises where it cannot work. Each action is said before it is done."""
    control, said = runtime.service(DesktopControl), 0

    def tell_of(deeds: tuple[Deed, ...]) -> None:
        nonlocal said
        if deeds and deeds[0].number > said:
            said = deeds[0].number
            say(exact(f"{deeds[0].agent}: {deeds[0].words}"))

    await control.grant()
    on = _("Agents may use this screen, mouse and keyboard. Ctrl+C stops that, and Okami.")
    control.is_granted.subscribe(lambda is_on: say(on if is_on else _("Desktop control is off.")))
    control.deeds.subscribe(tell_of)
