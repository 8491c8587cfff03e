"""Everything that differs between Linux, macOS and Windows."""

import os
import sys
from collections.abc import Sequence
from contextlib import suppress

LINUX = sys.platform == "linux"
WINDOWS = sys.platform == "win32"
NO_CONSOLE = 0x08000000 if WINDOWS else 0  # CREATE_NO_WINDOW

# Where installers and version managers put programs; relative ones are below the home folder.
USER_PROGRAM_FOLDERS = (
    ".local/bin",
    ".claude/local",
    ".opencode/bin",
    ".npm-global/bin",
    ".bun/bin",
    ".volta/bin",
    ".cargo/bin",
    ".local/share/pnpm",
    ".local/share/mise/shims",
    ".asdf/shims",
    ".nvm/versions/node/*/bin",
    "AppData/Roaming/npm",
    "/opt/homebrew/bin",
    "/home/linuxbrew/.linuxbrew/bin",
    "/usr/local/bin",
)

# Command lines, in the order that they are tried. A terminal is started in the folder.
EDITORS = (
    "code",
    "cursor",
    "zed",
    "zeditor",
    "windsurf",
    "codium",
    "subl",
    "idea",
    "kate",
    "'/Applications/Visual Studio Code.app/Contents/Resources/app/bin/code'",
    "/Applications/Cursor.app/Contents/Resources/app/bin/cursor",
    "/Applications/Zed.app/Contents/MacOS/cli",
)
TERMINALS = {
    "darwin": ("open -a Terminal {folder}",),
    "win32": ("wt -d .", "cmd /d /c start powershell"),
}.get(
    sys.platform,
    (
        "xdg-terminal-exec",
        "x-terminal-emulator",
        "ptyxis --new-window --working-directory={folder}",
        "gnome-terminal --working-directory={folder}",
        "kgx --working-directory={folder}",
        "konsole --workdir {folder}",
        "xfce4-terminal --working-directory={folder}",
        "ghostty --working-directory={folder}",
        "wezterm start --cwd {folder}",
        "kitty",
        "alacritty",
        "foot",
        "xterm",
    ),
)


def usable_cores() -> int:
    if sys.platform == "linux":
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def lower_priority() -> None:
    if sys.platform != "win32":
        os.nice(15)
    if sys.platform == "linux":  # A batch process never takes a core from one that just woke.
        with suppress(OSError):
            os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))


def limit_memory_pools() -> None:
    """glibc gives each thread a pool of its own, and each keeps what it once needed."""
    _call_glibc("mallopt", -8, 1)  # M_ARENA_MAX


def return_free_memory() -> None:
    _call_glibc("malloc_trim", 0)


def _call_glibc(name: str, *arguments: int) -> None:
    if LINUX:
        import ctypes

        if function := getattr(ctypes.CDLL(None), name, None):  # musl has neither.
            function(*arguments)


def login_shell() -> str:
    if sys.platform == "win32":
        return ""
    import pwd

    with suppress(KeyError):
        return pwd.getpwuid(os.getuid()).pw_shell
    return ""


def kill_group(pid: int) -> None:
    """End a process that we started in a session of its own, with all that it started."""
    import signal

    with suppress(ProcessLookupError):
        if sys.platform == "win32":
            os.kill(pid, signal.SIGTERM)
        else:
            os.killpg(pid, signal.SIGKILL)


def start_ticks(pid: int) -> str:
    """Tells a process from a later one with the same pid. Empty off Linux."""
    with suppress(OSError), open(f"/proc/{pid}/stat", "rb") as file:
        return file.read().rpartition(b")")[2].split()[19].decode()
    return ""


def try_lock(descriptor: int) -> bool:
    """Lock an open file until it is closed, unless another holds it."""
    with suppress(BlockingIOError, PermissionError):
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        return True
    return False


def file_locks() -> dict[int, int] | None:
    """The holder of each locked file, by inode. None off Linux."""
    with suppress(OSError), open("/proc/locks") as file:
        held = (line.split() for line in file if "->" not in line)
        return {int(fields[5].rpartition(":")[2]): int(fields[4]) for fields in held}
    return None


def exit_handle(pid: int) -> int | None:
    """A descriptor that becomes readable when the process ends. None off Linux."""
    if sys.platform == "linux":
        with suppress(OSError, AttributeError):
            return os.pidfd_open(pid)
    return None


def shell_line(folder: str, argv: Sequence[str]) -> str:
    """A line for the user's terminal that runs a command in a folder."""
    if WINDOWS:
        words = ["'" + word.replace("'", "''") + "'" for word in (folder, *argv)]
        return f"Set-Location -LiteralPath {words[0]}; " * bool(folder) + "& " + " ".join(words[1:])
    import shlex

    return f"cd {shlex.quote(folder)} && " * bool(folder) + shlex.join(argv)


def shell_command(line: str, *, is_local: bool = True) -> list[str]:
    """Runs a line that the user wrote, with its errors among its output."""
    if WINDOWS and is_local:
        return [os.environ.get("COMSPEC", "cmd.exe"), "/d", "/c", f"({line}) 2>&1"]
    return ["/bin/sh", "-c", f"exec 2>&1\n{line}"]


def split_command(line: str) -> list[str]:
    """The words of a line that the user wrote. Raises ValueError at an open quote."""
    import shlex

    words = shlex.shlex(line, posix=True)
    words.whitespace_split, words.commenters = True, ""
    if WINDOWS:  # There, a backslash is part of a path.
        words.escape = ""
    return list(words)


def is_batch_file(program: str) -> bool:
    """Windows hands its arguments to cmd.exe, which would act on an & in a folder's name."""
    return WINDOWS and program.lower().endswith((".cmd", ".bat"))


def control_address(folder: str) -> str:
    """Where the owner of a data folder listens."""
    path = os.path.join(folder, "control.sock")
    if not WINDOWS and len(os.fsencode(path)) < 100:
        return path
    from hashlib import sha256

    name = "okami-" + sha256(os.fsencode(folder)).hexdigest()[:16]
    if sys.platform == "win32":
        return rf"\\.\pipe\{name}"
    # Socket paths have a length limit, so a deep data folder borrows a private short one.
    short = f"/tmp/{name}"
    os.makedirs(short, mode=0o700, exist_ok=True)
    found = os.lstat(short)
    if found.st_uid != os.getuid() or found.st_mode & 0o077:
        raise PermissionError(f"{short} is not private to this user")
    return os.path.join(short, "control.sock")


def widen_pipe(descriptor: int) -> None:
    """Let a worker run ahead of a busy reader."""
    if sys.platform == "linux":
        import fcntl

        with suppress(OSError):
            fcntl.fcntl(descriptor, fcntl.F_SETPIPE_SZ, 1 << 20)
