"""The words in which agents hear from each other. They are for models, so not translated."""

import re

from okami_desktop.domain.faults import Fault

# A CLI reads the file that a prompt names with @, unasked and wherever it is.
_FAR_MENTION = re.compile(r"""(?<![\w\\'"`])@(?=["']?(?:[/~\\]|\w:[\\/])|"[^"\n]*\.\.|\S*\.\.)""")
_HEADER = re.compile(r"^(?=\[(?:Message|Result|Task|News|Event) from )", re.MULTILINE)

_ADVICE = {
    Fault.CRASH: "Message it to have it go on.",
    Fault.CAP: "If it should go on, message it.",
    Fault.RATE_LIMIT: "Try again later, or give the work to another backend.",
    Fault.LOGIN: "The user has been told. Another backend may do meanwhile.",
}


def brief(sender: str, text: str) -> str:
    return _headed("Task", sender, text)


def message(sender: str, text: str) -> str:
    return _headed("Message", sender, text)


def result(sender: str, text: str) -> str:
    return _headed("Result", sender, text.strip() or "It ended its turn without a word.")


def news(sender: str, text: str) -> str:
    """What became of a child, in Okami's words."""
    return _headed("News", sender, text)


def failed(sender: str, fault: Fault, cause: str) -> str:
    return news(sender, f"Its run did not finish ({fault}): {cause} {_ADVICE.get(fault, '')}")


def disarmed(text: str) -> str:
    """Only the user's own prompt may run a CLI's command, or pull in a file from anywhere."""
    text = _FAR_MENTION.sub(r"\\@", text)
    return f"[Message]\n{text}" if text.lstrip().startswith(("/", "!")) else text


def _headed(kind: str, sender: str, text: str) -> str:
    """A line that imitates a header is indented, so that nobody speaks under another's name."""
    return f"[{kind} from {sender}]\n{_HEADER.sub('  ', text.strip())}"
