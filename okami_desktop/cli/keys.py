"""okami keys"""

import asyncio
from argparse import Namespace

from msgspec import convert

from okami_desktop.cli.output import print_json, print_table, warn
from okami_desktop.cli.owner import chosen_folder, open_runtime
from okami_desktop.cli.reaching import own_or_reach
from okami_desktop.domain.access import Key
from okami_desktop.i18n import _
from okami_desktop.runtime.api.control import call_owner
from okami_desktop.runtime.api.key_orders import KeyOrder, KeyReport, carry_out
from okami_desktop.runtime.api.keys import Keys


def run(arguments: Namespace) -> int:
    order = KeyOrder(arguments.add, tuple(arguments.scope), arguments.revoke)
    with own_or_reach(folder := chosen_folder(arguments)) as is_owner:
        if is_owner:
            with open_runtime(arguments, folder) as runtime:
                report = asyncio.run(carry_out(runtime.service(Keys), order))
        else:
            report = convert(call_owner(folder, "keys", order=order), KeyReport)
    if report.token:
        print(report.token)
        warn(_("This is the only time that the key is shown."))
    elif arguments.json:
        print_json({"keys": report.keys})
    elif report.keys:
        head = "ID", _("Name"), _("Scopes"), _("Last used"), ""
        print_table([head, *map(_cells, report.keys)])
    else:
        print(_("No keys yet. Make one with `okami keys add NAME`."))
    return 0


def _cells(key: Key) -> tuple[str, ...]:
    state = _("Revoked") if key.revoked_at else ""
    return key.id, key.name, " ".join(key.scopes), key.last_used_at or _("Never"), state
