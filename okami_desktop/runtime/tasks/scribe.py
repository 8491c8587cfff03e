"""Writes down what an agent says in one task, and keeps its card's headline current."""

from msgspec.structs import replace

from okami_desktop.domain.conversation import Entry, Role, Step, gist, one_line
from okami_desktop.domain.driving import Streamed
from okami_desktop.domain.orders import CONTINUED
from okami_desktop.domain.periods import now_ms
from okami_desktop.domain.secrets import mask, mask_known
from okami_desktop.domain.secrets_unfinished import settled
from okami_desktop.domain.tasks import Prompt, new_id
from okami_desktop.i18n import _
from okami_desktop.runtime.tasks.book import Book

# Of one message. The CLI's own files hold all of it.
LONGEST_TEXT = 1_000_000
LONGEST_OUTPUT = 100_000
# A streamed text is written whole each time that it grows, so a long one goes on as a new entry.
LONGEST_STREAMED = 200_000
HEADLINE_SOURCE = 600


class Scribe:
    def __init__(self, book: Book, task_id: str) -> None:
        self.last_answer = ""  # How it began.
        self.whole_answer = ""
        self._book, self._task_id = book, task_id
        self._scope = ""
        self._begun: dict[tuple[Role, str], int] = {}
        self._streaming: dict[tuple[Role, str], Entry] = {}
        self._continued: set[tuple[Role, str]] = set()

    def new_process(self) -> None:
        """Another process may use the same refs for other things."""
        self._scope = new_id()[:8]

    def new_run(self) -> None:
        self.last_answer = self.whole_answer = ""
        self._begun.clear()
        self._streaming.clear()
        self._continued.clear()

    def prompt(self, prompt: Prompt) -> None:
        self._keep(prompt_entry(prompt, now_ms()))

    def say(self, entry: Entry) -> None:
        key = entry.role, entry.ref or new_id()
        if key in self._continued:
            return  # It is all there, in pieces.
        limit = LONGEST_OUTPUT if entry.role is Role.TOOL_RESULT else LONGEST_TEXT
        at_ms = self._begun.setdefault(key, entry.at_ms or now_ms())
        entry = replace(entry, at_ms=at_ms, ref=self._scope + key[1], text=clip(entry.text, limit))
        if key in self._streaming:
            self._streaming[key] = entry
        self._keep(entry)

    def stream(self, piece: Streamed) -> None:
        key = piece.role, piece.ref
        entry = self._streaming.get(key)
        if entry is None:
            at_ms = self._begun.setdefault(key, now_ms())
            entry = Entry(piece.role, at_ms, 0, "", self._scope + piece.ref)
        elif len(entry.text) > LONGEST_STREAMED:
            self._continued.add(key)
            entry = Entry(piece.role, now_ms(), 0, "", new_id() + CONTINUED)
        self._streaming[key] = replace(entry, text=entry.text + clip(piece.text, LONGEST_TEXT))
        self._keep(self._streaming[key], has_new_start=len(entry.text) < HEADLINE_SOURCE)

    def _keep(self, entry: Entry, *, has_new_start: bool = True) -> None:
        if entry.role is not Role.PROMPT:  # The user's own words may be sent again.
            entry = replace(entry, text=mask_known(entry.text), target=mask_known(entry.target))
        self._book.say(self._task_id, entry)
        if entry.role is Role.ANSWER:
            self.whole_answer = entry.text
        if has_new_start and entry.role is not Role.TOOL_RESULT:
            text = one_line(mask(settled(entry.text[:HEADLINE_SOURCE])))
            brief = replace(entry, text=text, target=mask(entry.target[:HEADLINE_SOURCE]))
            self._book.change_live(self._task_id, step=Step(brief))
            if entry.role is Role.ANSWER:
                self.last_answer = gist(text)


def prompt_entry(prompt: Prompt, at_ms: int) -> Entry:
    """Under the prompt's own id, so that a second try does not show it twice."""
    names = ", ".join(each.name for each in prompt.attachments)
    attached = _("Attached: {names}").format(names=names) if names else ""
    return Entry(Role.PROMPT, at_ms, 0, f"{prompt.text.strip()}\n\n{attached}".strip(), prompt.id)


def clip(text: str, limit: int) -> str:
    if len(text) <= limit:
        return text
    gap = _("… {count} characters left out …").format(count=len(text) - limit)
    return f"{text[: limit // 2]}\n{gap}\n{text[-limit // 2 :]}"
