"""Passwords and keys: in the system's keyring, or else in an owner-only file. Blocks."""

import os
import threading
from contextlib import suppress
from functools import cached_property

from msgspec import DecodeError, json

from okami_desktop.domain.errors import OkamiError
from okami_desktop.domain.secrets import learn
from okami_desktop.i18n import _
from okami_desktop.runtime.data_folder import DataFolder
from okami_desktop.runtime.hosts.local import LocalHost


class Vault:
    def __init__(self, folder: DataFolder) -> None:
        self.path = os.path.join(folder.path, "secrets.json")
        self._service = f"okami:{folder.path}"  # Two data folders share no secrets.
        self._lock = threading.Lock()

    @cached_property
    def has_keyring(self) -> bool:
        import keyring
        from keyring.backends.fail import Keyring as NoKeyring
        from keyring.backends.null import Keyring as Disabled

        return not isinstance(keyring.get_keyring(), NoKeyring | Disabled)

    @property
    def whereabouts(self) -> str:
        """For the user, wherever a secret is asked for."""
        if self.has_keyring:
            return _("Secrets are kept in the system's keyring.")
        words = _("There is no system keyring, so secrets are kept in {path}, for you alone.")
        return words.format(path=self.path)

    def get(self, name: str) -> str | None:
        """The file comes first: a secret may have been stored from a session without a keyring."""
        secret = self._filed().get(name) or self._in_keyring("get_password", name)
        learn([secret or ""])
        return secret

    def put(self, name: str, secret: str | None) -> None:
        """None removes it."""
        learn([secret or ""])
        with self._lock:
            if secret is not None:
                self._in_keyring("set_password", name, secret)
            elif self._in_keyring("get_password", name) is not None:
                self._in_keyring("delete_password", name)
            before = self._filed()
            filed = {key: value for key, value in before.items() if key != name}
            if secret is not None and not self.has_keyring:
                filed[name] = secret
            if filed != before:
                LocalHost().write(self.path, json.encode(filed))

    def _filed(self) -> dict[str, str]:
        try:
            with suppress(FileNotFoundError), open(self.path, encoding="utf-8-sig") as file:
                return json.decode(file.read(), type=dict[str, str])
        except (OSError, ValueError, DecodeError) as error:
            message = _("Cannot read {path}: {cause}.")
            raise OkamiError(message.format(path=self.path, cause=error)) from error
        return {}

    def _in_keyring(self, method: str, *values: str) -> str | None:
        import keyring
        from keyring.errors import KeyringError

        try:
            return getattr(keyring, method)(self._service, *values) if self.has_keyring else None
        except KeyringError as error:
            message = _("The system's keyring refused: {cause}. Unlock it and try again.")
            raise OkamiError(message.format(cause=error)) from error
