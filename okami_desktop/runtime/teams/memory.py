"""What the assistant keeps beyond a session: its notes and the projects."""

from okami_desktop.domain.errors import InvalidInputError, LimitError, NotFoundError
from okami_desktop.domain.periods import now_ms
from okami_desktop.domain.secrets import mask
from okami_desktop.domain.tasks import Prompt
from okami_desktop.domain.team import NOTES, PROJECTS, Project, Projects
from okami_desktop.i18n import _
from okami_desktop.runtime.observable import Observable
from okami_desktop.runtime.tasks.checks import LONGEST_TITLE, check_prompt
from okami_desktop.runtime.tasks.service import Tasks

LARGEST_NOTES_BYTES = 56_000  # They join every prompt of the assistant's.
MOST_PROJECTS = 200


class Memory:
    """Change it only once the tasks are open."""

    def __init__(self, tasks: Tasks) -> None:
        self.notes = Observable("")
        self.projects = Observable[tuple[Project, ...]](())
        self._book = tasks.book
        tasks.is_open.subscribe(lambda _is_open: self._publish())

    def write_notes(self, text: str) -> None:
        check_prompt(Prompt(text))
        if (size := len(text.encode())) > LARGEST_NOTES_BYTES:
            message = _("The notes may take {most} bytes, and these take {size}. Shorten them.")
            raise InvalidInputError(message.format(most=LARGEST_NOTES_BYTES, size=size))
        self._book.put_document(NOTES, mask(text) or None)
        self._publish()

    def add_project(self, name: str) -> Project:
        check_prompt(Prompt(name))
        name, stored = mask(" ".join(name.split())), self._stored
        if not name or len(name) > LONGEST_TITLE:
            message = _("Give the project a name of up to {count} characters.")
            raise InvalidInputError(message.format(count=LONGEST_TITLE), code="INVALID_NAME")
        if len(stored.open) >= MOST_PROJECTS:
            message = _("There are {count} open projects. Complete one first.")
            raise LimitError(message.format(count=MOST_PROJECTS))
        project = Project(stored.last_id + 1, name, now_ms())
        self._book.put_document(PROJECTS, Projects(project.id, (*stored.open, project)))
        self._publish()
        return project

    def project(self, project_id: int) -> Project:
        for each in self.projects.value:
            if each.id == project_id:
                return each
        message = _("There is no project {number}.").format(number=project_id)
        raise NotFoundError(message, code="PROJECT_NOT_FOUND")

    def drop_project(self, project_id: int) -> None:
        stored = self._stored
        kept = tuple(each for each in stored.open if each.id != project_id)
        self._book.put_document(PROJECTS, Projects(stored.last_id, kept))
        self._publish()

    @property
    def _stored(self) -> Projects:
        return self._book.document(PROJECTS, Projects, Projects())

    def _publish(self) -> None:
        self.notes.set(self._book.document(NOTES, str, ""))
        self.projects.set(self._stored.open)
