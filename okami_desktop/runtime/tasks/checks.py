"""What a task or a message has to be like before it is taken."""

from collections.abc import Mapping, Sequence

from msgspec import DecodeError, json
from msgspec.structs import replace

from okami_desktop.domain.driving import Offer
from okami_desktop.domain.errors import InvalidInputError
from okami_desktop.domain.secrets import mask
from okami_desktop.domain.tasks import Card, Prompt, Task, waits_for_itself
from okami_desktop.i18n import _
from okami_desktop.runtime.hosts.registry import Hosts
from okami_desktop.runtime.tasks.attachments import MOST_ATTACHMENTS
from okami_desktop.runtime.tasks.places import plain_folder

LONGEST_PROMPT = 1_000_000
LONGEST_TITLE = 200


def checked(task: Task, cards: Mapping[str, Card], agents: Sequence[str], hosts: Hosts) -> Task:
    """With its title and folder in their plain form."""
    title, project = mask(" ".join(task.title.split())), task.project.strip()
    check_prompt(task.brief)
    if not title or len(title) > LONGEST_TITLE:
        message = _("Give the task a title of up to {count} characters.")
        raise InvalidInputError(message.format(count=LONGEST_TITLE))
    if not project:
        raise InvalidInputError(_("Choose the folder that the agent works in."))
    # A task keeps an agent that was taken out of the settings.
    if task.id not in cards or task.agent != cards[task.id].task.agent:
        check_agent(task.agent, agents)
    if task.id not in cards or task.host != cards[task.id].task.host:
        check_host(task.host, hosts.names)
    if waits_for_itself(task, cards):
        raise InvalidInputError(_("These cards would wait for each other for ever."))
    task = replace(task, title=title, project=plain_folder(hosts, task.host, project))
    _check_storable(task)
    return task


def check_agent(agent: str, agents: Sequence[str]) -> None:
    if agent not in agents:
        message = _("There is no agent “{name}”. Choose one of: {names}.")
        raise InvalidInputError(message.format(name=agent, names=", ".join(agents)))


def check_host(host: str, hosts: Sequence[str]) -> None:
    if host not in hosts:
        message = _("There is no host “{name}”. Choose one of: {names}.")
        raise InvalidInputError(message.format(name=host, names=", ".join(hosts)))


def check_prompt(prompt: Prompt) -> None:
    if len(prompt.text) > LONGEST_PROMPT or len(prompt.attachments) > MOST_ATTACHMENTS:
        message = _("A message may have up to {characters} characters and {files} attachments.")
        raise InvalidInputError(message.format(characters=LONGEST_PROMPT, files=MOST_ATTACHMENTS))
    _check_storable(prompt)


def _check_storable(value: Task | Prompt) -> None:
    """Half of an emoji would fail the writes of every task, and a NaN the next start."""
    try:
        json.decode(json.encode(value), type=type(value))
    except (UnicodeError, DecodeError) as error:
        message = _("This holds a broken character or number ({cause}). Take it out.")
        raise InvalidInputError(message.format(cause=error)) from error


def check_effort(effort: str, offer: Offer) -> None:
    """A CLI may pass over one that it does not know without a word."""
    known = dict.fromkeys(each for model in offer.models for each in model.efforts)
    if effort and known and effort not in known:
        message = _("There is no effort “{name}”. Choose one of: {names}.")
        raise InvalidInputError(message.format(name=effort, names=", ".join(known)))
