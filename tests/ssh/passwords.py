"""An asyncssh server that takes a password: OpenSSH would need a real account's."""

import asyncio
import subprocess
from contextlib import asynccontextmanager, suppress
from types import SimpleNamespace

import asyncssh

PASSWORD = "correct hörse"


@asynccontextmanager
async def password_server(home, **options):
    key, guesses = asyncssh.generate_private_key("ssh-ed25519"), []
    sessions = []

    class Server(asyncssh.SSHServer):
        def password_auth_supported(self):
            return True

        def validate_password(self, username, password):
            guesses.append(password)
            return password == PASSWORD

    async def serve(process):
        sessions.append(asyncio.current_task())
        environ = {"HOME": str(home), "PATH": "/usr/bin:/bin", "SHELL": "/bin/false"}
        pipe = subprocess.PIPE
        shell = await asyncio.create_subprocess_shell(
            process.command, env=environ, stdin=pipe, stdout=pipe
        )
        answering = asyncio.create_task(_carry(shell.stdout, process.stdout))
        await _carry(process.stdin, shell.stdin)
        shell.stdin.close()
        await asyncio.gather(answering, shell.wait())

    async with asyncssh.listen(
        "127.0.0.1",
        0,
        server_factory=Server,
        server_host_keys=[key],
        process_factory=serve,
        encoding=None,
        gss_host=None,
        **options,
    ) as listener:
        target = f"me@127.0.0.1:{listener.get_port()}"
        yield SimpleNamespace(target=target, fingerprint=key.get_fingerprint(), guesses=guesses)
    await asyncio.gather(*sessions)


async def _carry(source, target):
    with suppress(asyncssh.Error, OSError):
        while data := await source.read(65536):
            target.write(data)
