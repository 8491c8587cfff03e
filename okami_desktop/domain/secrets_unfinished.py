"""A secret that arrives in pieces cannot be told until its last one."""

import os

from okami_desktop.domain.secrets import known, mask

TAIL = 2000
HARMLESS_START = 3  # Characters. Many an ordinary word begins as some secret does.
_ANY_END = "0" * 40 + '@"'  # Completes each shape of secret that has begun.


def settled(text: str) -> str:
    """A growing text, without an end that may yet turn out to be a secret. It is not masked."""
    tail = text[-TAIL:]
    now, later = mask(tail), mask(tail + _ANY_END)
    held = len(now) - len(os.path.commonprefix([now, later]))  # noqa: RUF071 (they are no paths)
    for value in known():
        if value[: HARMLESS_START + 1] in tail:
            sizes = range(HARMLESS_START + 1, len(value))
            held = max([held, *(size for size in sizes if tail.endswith(value[:size]))])
    return text[: len(text) - held]
