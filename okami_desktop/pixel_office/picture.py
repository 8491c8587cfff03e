"""All that the office shows of one moment."""

from msgspec import Struct

from okami_desktop.domain.hosts import HostState
from okami_desktop.domain.periods import Zone, local
from okami_desktop.domain.tasks import Column
from okami_desktop.pixel_office.people import Person


class Picture(Struct, frozen=True):
    people: dict[str, Person]
    at_ms: int
    zone: Zone
    hosts: tuple[HostState, ...] = ()  # Empty where their health is not known, as in the past.
    columns: dict[Column, int] | None = None  # How many cards each has, if that is known.
    caption: str = ""  # Says so if this is not the user's present.

    @property
    def hour(self) -> float:
        moment = local(self.at_ms, self.zone)
        return moment.hour + moment.minute / 60
