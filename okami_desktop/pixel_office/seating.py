"""Who has which desk. A bench belongs to one project, and nobody's desk moves."""

from typing import NamedTuple

from okami_desktop.pixel_office.art.plan import DESKS_PER_POD


class Seat(NamedTuple):
    pod: int
    desk: int


class Seating:
    def __init__(self) -> None:
        # A bench keeps its last project when it empties: a change means painting the floor anew.
        self.projects: list[str] = []
        self.seats: dict[str, Seat] = {}

    @property
    def pods_in_use(self) -> dict[int, str]:
        return {seat.pod: self.projects[seat.pod] for seat in self.seats.values()}

    def give(self, key: str, project: str, beside: str = "") -> Seat:
        """A desk among those of the project, as near as can be to that of `beside`."""
        own = [pod for pod, name in enumerate(self.projects) if name == project]
        near = self.seats[beside].pod if beside in self.seats else own[-1] if own else 0
        taken = set(self.seats.values())
        free = [Seat(pod, desk) for pod in own for desk in range(DESKS_PER_POD)]
        free = [seat for seat in free if seat not in taken] or [Seat(self._claim(project, near), 0)]
        in_use = self.pods_in_use
        seat = min(free, key=lambda each: (each.pod not in in_use, abs(each.pod - near)))
        self.seats[key] = seat
        return seat

    def release(self, key: str) -> None:
        self.seats.pop(key, None)

    def trim(self) -> None:
        """Gives up the empty benches at the end."""
        del self.projects[max(self.pods_in_use, default=-1) + 1 :]

    def _claim(self, project: str, near: int) -> int:
        empty = set(range(len(self.projects))) - self.pods_in_use.keys()
        if not empty:
            self.projects.append(project)
            return len(self.projects) - 1
        pod = min(empty, key=lambda each: (abs(each - near), each))
        self.projects[pod] = project
        return pod
