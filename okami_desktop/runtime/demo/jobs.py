"""The demo's scheduled jobs, and a machine that answers from them instead of running a program."""

import json
import time
from collections.abc import Sequence
from contextlib import closing
from datetime import UTC, datetime, timedelta
from functools import cached_property
from pathlib import Path

from msgspec.structs import replace

from okami_desktop.domain.errors import OkamiError
from okami_desktop.domain.events import (
    SECOND,
    USER,
    Firing,
    NewTask,
    Result,
    ScheduledEvent,
    read_when,
    timed,
)
from okami_desktop.domain.periods import Zone
from okami_desktop.domain.tasks import new_id
from okami_desktop.i18n import _
from okami_desktop.runtime.cron.source import Machine
from okami_desktop.runtime.data_folder import DataFolder
from okami_desktop.runtime.hosts.base import Output
from okami_desktop.runtime.store.tasks import Batch, TaskStore

CRONTAB = """\
MAILTO=""

# Back up the shop's database
30 2 * * * pg_dump shop | gzip > ~/backups/shop-$(date +\\%F).sql.gz
# Warm the product cache
*/15 8-19 * * mon-fri curl -fsS -H "Authorization: Bearer demo0000demo0000" localhost:8000/warm
# Review last week's dependency updates
0 9 * * 1 okami run --agent claude --dir ~/code/shop "Review the open dependency updates"
#okami-paused# 0 6 1 * * ~/bin/send-invoices --last-month
@reboot ~/bin/start-tunnel
"""
# Scope, unit, description, schedule, command, hours since its last run, and that run's result.
TIMERS = (
    ("user", "prune", "Prune old branches", "Sun *-*-* 04:00:00", "git fetch --prune", 50, 0),
    ("user", "photos", "Sync product photos", "*-*-* 00/6:20:00", "rclone sync a: b:", 2, 1),
    ("system", "logrotate", "Rotate log files", "*-*-* 00:00:00", "/usr/sbin/logrotate", 9, 0),
)

# Name, schedule, receiver, message, minutes since it last fired, and why that failed.
EVENTS = (
    ("Check on the team", "every 45m", "ea",
     "Look at each worker, replace any that is stuck, and update your notes.", 1, ""),
    ("Morning summary", "30 8 * * mon-fri", "ea",
     "Tell me what was finished since yesterday, what it cost, and what needs me.", 600, ""),
    ("Update dependencies", "0 3 * * sun", "new",
     "Update the minor versions of all dependencies, and run the tests.", 3000,
     "API Error: 429 Rate limit reached. Wait a moment and try again."),
    ("", "in 3h", "", "The new cart API is deployed to staging. Begin with its merge call.", 0, ""),
)  # fmt: skip


def write_jobs(home: str) -> None:
    now = datetime.now(UTC)
    Path(home, "crontab").write_text(CRONTAB, "utf-8")
    for scope, unit, description, schedule, command, hours, status in TIMERS:
        last = f"{now - timedelta(hours=hours):%a %Y-%m-%d %H:%M:%S} UTC"
        with Path(home, f"{scope}-units").open("a", encoding="utf-8") as file:
            file.write(
                f"Id={unit}.timer\nDescription={description}\nLoadState=loaded\n"
                f"ActiveState=active\nUnit={unit}.service\nLastTriggerUSec={last}\n"
                f"TimersCalendar={{ OnCalendar={schedule} ; next_elapse=n/a }}\n\n"
                f"Id={unit}.service\nExecStart={{ argv[]={command} ; ignore_errors=no }}\n"
                f"Result={'exit-code' if status else 'success'}\nExecMainStatus={status}\n"
                f"ExecMainExitTimestamp={last}\n\n"
            )
    digest = {
        "id": "5d1e0c7a9b42",
        "name": "Error digest",
        "prompt": "Read the shop's error log and list what is new, with a likely cause for each.",
        "schedule": {"kind": "interval", "minutes": 360},
        "last_run_at": (now - timedelta(hours=2)).isoformat(),
        "next_run_at": (now + timedelta(hours=4)).isoformat(),
        "last_status": "ok",
    }
    path = Path(home, ".hermes", "cron", "jobs.json")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps({"jobs": [digest]}), "utf-8")


def write_events(folder: DataFolder) -> None:
    """Call it once the demo's tasks are stored."""
    now_ns = time.time_ns()
    with closing(TaskStore(folder.state)) as store:
        tasks = {task.title: task for task in store.load().tasks}
        cart = tasks["Keep the cart across devices"]
        events = {}
        for name, schedule, receiver, payload, minutes_ago, cause in EVENTS:
            event = ScheduledEvent(
                id=new_id(), sender=USER, name=name, payload=payload, created_ns=now_ns
            )
            if receiver == "new":
                event = replace(event, starts=NewTask("claude", cart.project))
            else:
                event = replace(event, receiver=receiver or cart.id)
            if minutes_ago:
                result = Result.FAILED if cause else Result.DONE
                last = Firing(now_ns - minutes_ago * 60 * SECOND, result, cause=cause)
                event = replace(event, last=last)
            when = read_when(schedule, None, now_ns)
            events[f"event:{event.id}"] = timed(event, when, None, now_ns)
        store.write(Batch(documents=dict(events)))


class DemoMachine(Machine):
    @cached_property
    def zone(self) -> Zone:
        return None

    def find(self, program: str) -> str | None:
        return program

    def run(
        self, program: str, arguments: Sequence[str], input_file: str = "", **environ: str
    ) -> Output:
        host, data = self.host, b""
        if program == "crontab" and input_file:
            host.write(host.join(host.home, "crontab"), host.read(input_file))
        elif program == "crontab":
            data = host.read(host.join(host.home, "crontab"))
        elif program == "systemctl" and "show" in arguments and "--value" not in arguments:
            units = host.read(host.join(host.home, f"{arguments[0][2:]}-units")).split(b"\n\n")
            wanted = [f"{name.lstrip('*')}\n".encode() for name in arguments[6:]]
            data = b"\n\n".join(unit for unit in units if any(name in unit for name in wanted))
        elif program != "id" and "list-unit-files" not in arguments:
            raise OkamiError(_("The demo changes only its made-up crontab."))
        return Output(0, data, "")
