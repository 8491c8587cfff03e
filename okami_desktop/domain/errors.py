"""Errors whose message is written for the user."""


class OkamiError(Exception):
    """The message names the cause and, where there is one, the fix."""

    api_code = ""  # For programs, where its class says too little.

    def __init__(self, *args: object, code: str = "") -> None:
        super().__init__(*args)
        if code:
            self.api_code = code


class InvalidInputError(OkamiError):
    """What the user typed has to change."""


class NotFoundError(OkamiError):
    """It was deleted, or never was."""


class ConflictError(OkamiError):
    """Something else has to end or change first."""


class ForbiddenError(OkamiError):
    """Whoever asked may not do this."""


class LimitError(OkamiError):
    """A cap is reached, and the message names it."""


class NewerStoreError(OkamiError):
    """The app has to be upgraded."""


class DamagedStoreError(OkamiError):
    def __init__(self, message: str, path: str = "") -> None:
        super().__init__(message)
        self.path = path
