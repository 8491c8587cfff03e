"""okami hosts: add, list, test and remove SSH hosts."""

import os
import re
import sys
from argparse import Namespace
from collections.abc import Mapping
from contextlib import closing, suppress
from datetime import UTC, datetime
from getpass import getpass

from msgspec.structs import replace

from okami_desktop.cli.opening import find_settings
from okami_desktop.cli.output import print_json, print_table, warn
from okami_desktop.domain.errors import InvalidInputError, OkamiError
from okami_desktop.domain.hosts import HostState, Link, Secret, Stage, Trial
from okami_desktop.domain.settings import Remote
from okami_desktop.i18n import N_, _
from okami_desktop.runtime.data_folder import DataFolder
from okami_desktop.runtime.hosts.local import LocalHost
from okami_desktop.runtime.hosts.registry import Hosts
from okami_desktop.runtime.observable import Observable
from okami_desktop.runtime.settings import load_settings, save_settings
from okami_desktop.runtime.vault import Vault

LIST_TIMEOUT_S = 10
MOST_GUESSES = 3
FINGERPRINT = re.compile(r"(?:SHA256:)?([A-Za-z0-9+/]{43})=?", re.IGNORECASE)
FAILED_AT = {
    Stage.CONFIG: N_("Reading the settings failed."),
    Stage.CONNECT: N_("Connecting failed."),
    Stage.HOST_KEY: N_("Checking the host key failed."),
    Stage.LOGIN: N_("Logging in failed."),
    Stage.PYTHON: N_("Starting Python failed."),
}
PROMPTS = {Secret.PASSWORD: N_("Password:"), Secret.PASSPHRASE: N_("Passphrase:")}


def run(arguments: Namespace) -> int:
    folder, settings = find_settings(arguments)
    with closing(Hosts(folder, LocalHost(), Observable(settings))) as hosts:
        if arguments.action == "add":
            _add(hosts, folder, arguments)
        elif arguments.action == "test":
            _check_exists(arguments.name, list(settings.hosts))
            _reach(hosts, folder, settings.hosts[arguments.name], arguments)
        elif arguments.action == "remove":
            # One that was taken out of config.toml by hand still has its key here.
            _check_exists(arguments.name, [*settings.hosts, *hosts.known_keys.owners()])
            hosts.forget(arguments.name)
            _save(folder, arguments.name, None)
            print(_("Removed {host}.").format(host=arguments.name))
        else:
            _list(hosts.connect_all(LIST_TIMEOUT_S)[1:], as_json=arguments.json)
    return 0


def _add(hosts: Hosts, folder: DataFolder, arguments: Namespace) -> None:
    hosts.check_name(arguments.name)
    key = arguments.key and os.path.abspath(os.path.expanduser(arguments.key))
    remote = Remote(arguments.target.strip(), key)
    _reach(hosts, folder, remote, arguments)
    try:
        _save(folder, arguments.name, remote)
    except OkamiError:
        hosts.forget(arguments.name)
        raise
    print(_("Added {host}.").format(host=arguments.name))


def _reach(hosts: Hosts, folder: DataFolder, remote: Remote, arguments: Namespace) -> None:
    """Asks for what is missing, and stores the answers once they have worked."""
    name, trusts = arguments.name, list(map(_fingerprint, arguments.fingerprint))
    secrets: dict[Secret, str] = {}
    guesses = 0
    while (trial := hosts.try_host(remote, name=name, trusts=trusts, secrets=secrets)).failed_at:
        can_ask = bool(sys.stdin) and sys.stdin.isatty()
        # A fingerprint that was given and does not match is no occasion to ask for a yes.
        if can_ask and trial.new_key and not arguments.fingerprint and _is_trusted(trial):
            trusts.append(trial.new_key.fingerprint)
        elif can_ask and trial.needs and guesses < MOST_GUESSES and (secret := _ask_secret(trial)):
            secrets[trial.needs] = secret
            guesses += 1
        else:
            advice = _advice(trial, arguments, can_ask=can_ask)
            raise OkamiError(f"{_(FAILED_AT[trial.failed_at])} {trial.cause}{advice}")
    if arguments.action == "add" or trusts or secrets:
        hosts.remember(name, remote, trusts, secrets)
    if secrets:
        warn(Vault(folder).whereabouts)
    message = _("{host} answers in {latency:g} ms: {system}.")
    print_table([[message.format(host=name, latency=trial.latency_ms, system=trial.system)]])


def _advice(trial: Trial, arguments: Namespace, *, can_ask: bool) -> str:
    if trial.new_key and arguments.fingerprint:
        return "\n" + _("That is not the fingerprint that you gave.")
    if trial.new_key:
        advice = _("If it is right, run this again with --fingerprint {fingerprint}")
        return "\n" + advice.format(fingerprint=trial.new_key.fingerprint)
    return "\n" + _("Run this in a terminal to type it.") if trial.needs and not can_ask else ""


def _is_trusted(trial: Trial) -> bool:
    warn(trial.cause)
    print(_("Trust this key? [y/N]"), end=" ", file=sys.stderr, flush=True)
    return sys.stdin.readline().strip().lower() in ("y", "yes", "s", "sim")


def _ask_secret(trial: Trial) -> str:
    assert trial.needs
    warn(trial.cause)
    with suppress(EOFError):
        return getpass(_(PROMPTS[trial.needs]) + " ")
    return ""


def _fingerprint(text: str) -> str:
    if found := FINGERPRINT.fullmatch(text.strip()):
        return f"SHA256:{found[1]}"
    message = _("{text} is not a fingerprint. `ssh-keygen -lf` prints one, as SHA256:…")
    raise InvalidInputError(message.format(text=repr(text)))


def _check_exists(name: str, names: list[str]) -> None:
    if name not in names:
        message = _("There is no SSH host called {name}. See `okami hosts list`.")
        raise OkamiError(message.format(name=repr(name)))


def _save(folder: DataFolder, name: str, remote: Remote | None) -> None:
    old = load_settings(folder.settings)  # It may have changed while the user was typing.
    hosts = {key: value for key, value in (old.hosts | {name: remote}).items() if value}
    save_settings(folder.settings, old, replace(old, hosts=hosts))


def _list(states: list[HostState], *, as_json: bool) -> None:
    if as_json:
        print_json({"hosts": list(map(_plain, states))})
    elif not states:
        print(_("There are no SSH hosts. Add one with `okami hosts add NAME USER@HOST`."))
    else:
        rows = [[state.name, state.target, _standing(state)] for state in states]
        print_table([[_("Name"), _("Target"), _("State")], *rows])


def _plain(state: HostState) -> Mapping[str, object]:
    return {
        "name": state.name,
        "target": state.target,
        "status": state.link,
        "latency_ms": state.latency_ms,
        "seen_at": datetime.fromtimestamp(state.seen_ms // 1000, UTC) if state.seen_ms else None,
        "cause": state.cause,
    }


def _standing(state: HostState) -> str:
    if state.link == Link.UP:
        return _("Up, {latency:g} ms").format(latency=state.latency_ms)
    return _("Down. {cause}").format(cause=state.cause)
