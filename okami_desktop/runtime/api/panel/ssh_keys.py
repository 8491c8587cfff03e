"""Private keys that callers upload: each an encrypted file, its passphrase in the vault. Blocks."""

import os
import re
import secrets
from collections.abc import Collection
from contextlib import suppress
from uuid import uuid4

from okami_desktop.domain.errors import InvalidInputError
from okami_desktop.domain.hosts import Secret
from okami_desktop.runtime.data_folder import DataFolder
from okami_desktop.runtime.files.safe_edit import explained
from okami_desktop.runtime.hosts.local import LocalHost
from okami_desktop.runtime.vault import Vault

REFERENCE = "vault://ssh-key/"


class SshKeys:
    def __init__(self, folder: DataFolder) -> None:
        self._folder, self._vault = os.path.join(folder.path, "ssh-keys"), Vault(folder)
        self._host = LocalHost({})
        self._newest = ""  # No host uses it yet, but one is about to.

    @property
    def storage(self) -> str:
        return "keyring" if self._vault.has_keyring else "file"

    def add(self, private_key: str, passphrase: str) -> str:
        """Its reference."""
        import asyncssh

        try:
            text = private_key.removeprefix("\ufeff").strip() + "\n"
            key = asyncssh.import_private_key(text, passphrase or None)
            lock = secrets.token_urlsafe(32)
            data = key.export_private_key("pkcs8-pem", lock)
        except (ValueError, asyncssh.KeyExportError) as error:
            is_locked = re.search("passphrase|decrypt", str(error), re.IGNORECASE)
            if is_locked:
                message = "`passphrase` does not open this key."
                raise InvalidInputError(message, code="INVALID_PASSPHRASE") from error
            message = "`privateKey` is not a private key. Send the file without .pub."
            raise InvalidInputError(message, code="INVALID_PRIVATE_KEY") from error
        name = self._newest = f"ssh-key_{uuid4()}"
        self._vault.put(REFERENCE + name, lock)
        with explained("Cannot save {path}: {cause}", path := os.path.join(self._folder, name)):
            self._host.write(f"{path}.pub", key.export_public_key())
            self._host.write(path, data)
        return REFERENCE + name

    def file_of(self, path_or_reference: str) -> str:
        if re.fullmatch(r"|~?/[^|`;&$<>]{1,259}", path_or_reference):
            return path_or_reference
        name = path_or_reference.removeprefix(REFERENCE)
        if name != path_or_reference and name in self._names():
            return os.path.join(self._folder, name)
        message = "`sshKeyPath` is a stored key's reference, or a path that begins with / or ~/."
        raise InvalidInputError(message, code="INVALID_SSH_KEY_PATH")

    def reference_of(self, path: str) -> str:
        """Empty for a file of the user's own."""
        folder, name = os.path.split(path)
        return REFERENCE + name if folder == self._folder else ""

    def secrets_of(self, path: str) -> dict[Secret, str]:
        lock = (reference := self.reference_of(path)) and self._vault.get(reference)
        return {Secret.PASSPHRASE: lock} if lock else {}

    def fingerprint_of(self, path: str) -> str:
        """As OpenSSH prints it. Empty without a public half beside the key."""
        if path:
            import asyncssh

            with suppress(OSError, ValueError):
                return str(asyncssh.read_public_key(f"{path}.pub").get_fingerprint())
        return ""

    def keep_only(self, paths: Collection[str]) -> None:
        for name in self._names():
            if (path := os.path.join(self._folder, name)) not in paths and name != self._newest:
                self._vault.put(REFERENCE + name, None)
                for each in (path, f"{path}.pub"):
                    with suppress(FileNotFoundError):
                        os.remove(each)

    def _names(self) -> list[str]:
        return [name for name in self._host.names(self._folder) if "." not in name]
