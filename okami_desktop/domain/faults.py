"""Why a run failed, and what the user can do about it."""

import re
from enum import StrEnum

from okami_desktop.domain.errors import OkamiError
from okami_desktop.i18n import _


class Fault(StrEnum):
    LOGIN = "login"
    RATE_LIMIT = "rate_limit"
    RESUME = "resume"
    DIED = "died"
    HOST = "host"
    OTHER = "other"
    # Ours. The cause holds its own next step.
    SETUP = "setup"
    CAP = "cap"
    CRASH = "crash"


class AgentError(OkamiError):
    """The agent refused, or could not be started."""

    def __init__(self, cause: str, fault: Fault | None = None) -> None:
        super().__init__(cause)
        self.fault = fault


_STATUS = r"(?<!line )(?<!\d[:.])\b{}\b(?![:.]\d)"  # Not a place in a stack trace.
_SIGNS = (
    (
        Fault.RATE_LIMIT,
        _STATUS.format(429)
        + "|rate.?limit|usage limit|hit your [\\w -]*limit|(?<!disk )quota|too many requests",
    ),
    (
        Fault.LOGIN,
        _STATUS.format(401)
        + "|unauthori[sz]ed|not logged in|/login|authenticat|api.?key|missing environment",
    ),
)


def recognise(cause: str, otherwise: Fault = Fault.OTHER) -> Fault:
    found = (fault for fault, pattern in _SIGNS if re.search(pattern, cause, re.IGNORECASE))
    return next(found, otherwise)


def fault_label(fault: Fault) -> str:
    return {
        Fault.LOGIN: _("Not signed in"),
        Fault.RATE_LIMIT: _("Rate limit"),
        Fault.RESUME: _("Cannot resume"),
        Fault.DIED: _("The agent stopped unexpectedly"),
        Fault.HOST: _("Host unreachable"),
        Fault.SETUP: _("Cannot start"),
        Fault.CAP: _("Spending cap reached"),
        Fault.CRASH: _("Interrupted"),
    }.get(fault, _("Failed"))


def next_step(fault: Fault, agent_name: str) -> str:
    steps = {
        Fault.LOGIN: _("Sign in to {agent} in a terminal, then retry."),
        Fault.RATE_LIMIT: _("Retry when the limit resets, or switch to another model."),
        Fault.RESUME: _("Start a fresh session; the messages and files stay."),
        Fault.DIED: _("Retry: {agent} starts again and resumes its session."),
        Fault.HOST: _("Test it in the Hosts view, then retry. The messages and files stay."),
        Fault.OTHER: _("Retry, or send another message."),
    }
    return steps.get(fault, "").format(agent=agent_name)
