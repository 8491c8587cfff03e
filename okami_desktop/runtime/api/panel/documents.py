"""The library's documents in the panel's shape. Methods block: call them through `ask`."""

from collections.abc import Awaitable, Callable
from typing import Annotated, TypeVar

from msgspec import Meta
from msgspec.structs import replace

from okami_desktop.domain.contract import Doc
from okami_desktop.domain.contract_hermes import Camel
from okami_desktop.domain.errors import ConflictError, InvalidInputError
from okami_desktop.domain.files_masks import TOKEN
from okami_desktop.domain.periods import iso
from okami_desktop.domain.secrets import known, mask
from okami_desktop.runtime.api.fields import NO_NUL, Line, Note, given
from okami_desktop.runtime.api.routing import naming
from okami_desktop.runtime.core import Runtime
from okami_desktop.runtime.docs import Document, Label, Summary, library, title_of
from okami_desktop.runtime.known_secrets import learn_host

T = TypeVar("T")
Markdown = Annotated[str, NO_NUL]


class DocChange(Camel, frozen=True):
    title: Line | None = None
    body: Note | None = None
    source: Line | None = None
    coverage: Annotated[float, Meta(ge=0, le=100)] | None = None
    content: Markdown | None = None
    text: Markdown | None = None
    markdown: Markdown | None = None


class Documents:
    """What they give is masked. A mask that is sent back stands for its secret again."""

    def __init__(self, runtime: Runtime) -> None:
        self.library, self._runtime = library(runtime.folder.path), runtime
        self._contents: dict[Summary, str] = {}
        self._known = known()

    def ask(self, work: Callable[[], T]) -> Awaitable[T]:
        def learn_first() -> T:
            learn_host(self._runtime.host, self._runtime.settings.value)
            return work()

        return self.library.ask(learn_first)

    def all(self, room: int | None = None) -> list[Doc]:
        """One that would exceed the room, in characters, comes without content, never cut."""
        listed, labels = self._listed(), self.library.labels()
        held = self._contents if self._known is known() else {}
        self._contents, self._known, items = {}, known(), []
        for doc_id, summary in listed.items():
            content = held.get(summary)
            if content is None:
                content = self.library.open(summary.name).text if summary.is_readable else ""
            self._contents[summary] = content
            if room is not None:
                content *= len(content) <= room
                room -= len(content)
            items.append(_item(doc_id, summary, labels.get(summary.name, Label()), content))
        return items

    def put(self, doc_id: str, change: DocChange) -> Doc:
        docs, old = self.library, self._listed().get(doc_id)
        content = given(change.content, given(change.markdown, change.text))
        label = docs.labels().get(old.name, Label()) if old else Label()
        if old:
            name = self._change(docs.open(old.name), change.title, content)
        else:
            with naming("title"):
                text = given(content, change.body or "")
                name = docs.create(given(change.title, doc_id), text.encode())
        label = replace(
            label,
            id=doc_id,
            summary=mask(given(change.body, label.summary)),
            source=mask(given(change.source, label.source)),
            coverage=given(change.coverage, label.coverage),
        )
        docs.label(name, label)
        # Two writes may fall within one tick of the file system's clock.
        self._contents = {key: each for key, each in self._contents.items() if key.name != name}
        docs.changed.post()
        return _item(doc_id, self._listed()[doc_id], label, docs.open(name).text)

    def delete(self, doc_id: str) -> None:
        if summary := self._listed().get(doc_id):
            self.library.delete(summary.name)
            self.library.changed.post()

    def _change(self, document: Document, title: str | None, content: str | None) -> str:
        if not document.is_saved:
            raise ConflictError("The window holds changes to this document that are not saved.")
        if content is not None and _has_stray_mask(document, content):
            message = "`content` has a mask that stands for no secret. Read the document again."
            raise InvalidInputError(message, code="INVALID_CONTENT")
        if title not in (None, mask(title_of(document.name))):
            with naming("title"):
                self.library.rename(document, title or "")
        try:
            if content is not None and not self.library.save(document, content):
                raise ConflictError(f"It changed meanwhile, so yours was saved as {document.name}.")
        finally:
            self.library.give_up(document)
        return document.name

    def _listed(self) -> dict[str, Summary]:
        """One that was made in the window has its title for an id, unless that is taken."""
        labels, found = self.library.labels(), self.library.find()
        taken = {labels[each.name].id for each in found if each.name in labels}
        listed: dict[str, Summary] = {}
        for each in found:
            label, title = labels.get(each.name), title_of(each.name)
            doc_id = label.id if label else each.name if title in taken else title
            listed[each.name if doc_id in listed else doc_id] = each
        return listed


def _item(doc_id: str, summary: Summary, label: Label, content: str) -> Doc:
    return Doc(
        id=mask(doc_id),
        title=mask(title_of(summary.name)),
        body=mask(label.summary or summary.snippet),
        updated=iso(summary.changed_ms) if summary.changed_ms else "",
        coverage=label.coverage,
        source=mask(label.source or summary.name),
        content=content,
    )


def _has_stray_mask(document: Document, content: str) -> bool:
    """Saving it would put bullets where a secret was."""
    rest = TOKEN.sub(lambda found: "" if found[0] in document.secrets else found[0], content)
    return bool(document.secrets) and "•••" in rest
