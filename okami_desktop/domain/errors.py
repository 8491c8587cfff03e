"""Errors whose message is written for the user."""


class OkamiError(Exception):
    """The message names the cause and, where there is one, the fix."""


class InvalidInputError(OkamiError):
    """What the user typed has to change."""


class NewerStoreError(OkamiError):
    """The app has to be upgraded."""
