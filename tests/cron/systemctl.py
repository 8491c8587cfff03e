"""Stands in for systemctl, which needs a booted systemd: systemctl.py FOLDER ARGUMENTS.

Units are files in FOLDER/user and FOLDER/system. NAME.on marks one that is enabled and active, and
NAME.more holds further properties. The real systemd-analyze spells the calendar events.
"""

import os
import sys


def read(path):
    with open(path) as file:
        return file.read().splitlines()


def calendar(value):
    import subprocess

    done = subprocess.run(["systemd-analyze", "calendar", value], capture_output=True, text=True)
    return done.stdout.partition("Normalized form: ")[2].partition("\n")[0]


def show(name):
    print(f"Id={name}\nLoadState={'loaded' if os.path.exists(name) else 'not-found'}")
    drop_ins = sorted(os.listdir(f"{name}.d")) if os.path.isdir(f"{name}.d") else []
    paths = [name, *(f"{name}.d/{each}" for each in drop_ins if each.endswith(".conf"))]
    triggers = []
    for line in (line for path in paths if os.path.exists(path) for line in read(path)):
        key, _, value = line.partition("=")
        if key.startswith("On"):
            triggers = [*triggers, (key, value)] if value else []
        elif key == "Description":
            print(line.replace("%%", "%"))
        elif key == "ExecStart":
            print(f"ExecStart={{ path=/bin/sh ; argv[]={value} ; ignore_errors=no ; pid=0 }}")
    for key, value in reversed(triggers):
        if key == "OnCalendar":
            print(f"TimersCalendar={{ OnCalendar={calendar(value)} ; next_elapse=(null) }}")
        else:
            print(f"TimersMonotonic={{ {key.replace('Sec', 'USec')}={value} ; next_elapse=0 }}")
    if name.endswith(".timer"):
        is_on = os.path.exists(f"{name}.on")
        print(f"Unit={name[:-6]}.service\nActiveState={'active' if is_on else 'inactive'}")
        print(f"UnitFileState={'enabled' if is_on else 'disabled'}")
    print(*read(f"{name}.more") if os.path.exists(f"{name}.more") else (), "", sep="\n")


def main(folder, scope, *arguments):
    os.chdir(os.path.join(folder, scope[2:]))
    verb, *names = (each for each in arguments if not each.startswith("--"))
    timers = sorted(name for name in os.listdir() if name.endswith(".timer"))
    with open("../calls", "a") as calls:
        print(scope, verb, *names, file=calls)
    if verb == "list-unit-files":
        print(*(f"{name} enabled enabled\n" for name in timers), sep="", end="")
        sys.exit(not timers)
    elif "--property=UnitPath" in arguments:
        print(f"{os.getcwd()}.control {os.getcwd()}")
    elif verb == "show":
        active = [name for name in timers if os.path.exists(f"{name}.on")]
        for name in dict.fromkeys(n for each in names for n in (active if "*" in each else [each])):
            show(name)
    elif verb == "enable":
        open(f"{names[0]}.on", "w").close()
    elif verb == "disable" and os.path.exists(f"{names[0]}.on"):
        os.unlink(f"{names[0]}.on")


if __name__ == "__main__":
    main(*sys.argv[1:])
