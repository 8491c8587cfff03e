#!/bin/sh
# Installs the missing system packages on Debian and Ubuntu: system_packages.sh app|test PYTHON
set -eu

if ! "$2" -c 'import sys; sys.exit(sys.version_info < (3, 11))'; then
    echo "Okami needs Python 3.11 or later. Name one with: make PYTHON=python3.12" >&2
    exit 1
fi
command -v apt-get >/dev/null || exit 0

if [ "$1" = app ]; then
    wanted="libgl1 libegl1 libglib2.0-0 libfontconfig1 libdbus-1-3 libxkbcommon0
        libwayland-client0 libwayland-cursor0 libx11-xcb1 libxkbcommon-x11-0 libxcb-cursor0
        libxcb-icccm4 libxcb-image0 libxcb-keysyms1 libxcb-randr0 libxcb-render-util0 libxcb-shape0
        libxcb-shm0 libxcb-sync1 libxcb-xfixes0 libxcb-xkb1"
    "$2" -c 'import ensurepip' 2>/dev/null ||
        wanted="$wanted $("$2" -c 'import sys; print("python3.%d-venv" % sys.version_info[1])')"
else
    wanted="git gh xvfb xdotool dbus dunst openssh-server openssh-client fish tcsh procps
        tmux curl jq openbox"
    # Only this build has a crontab that keeps to a folder of our choice.
    command -v busybox >/dev/null || wanted="$wanted busybox-static"
    [ -x /usr/sbin/nginx ] || wanted="$wanted nginx-light"
    command -v npm >/dev/null || wanted="$wanted nodejs npm"
fi

missing=""
for package in $wanted; do
    # Newer releases add t64 to some names.
    dpkg-query -W -f '${Status}\n' "$package" "${package}t64" 2>/dev/null |
        grep -q 'ok installed' || missing="$missing $package"
done
[ -n "$missing" ] || exit 0

echo "Installing system packages:$missing"
sudo=""
[ "$(id -u)" = 0 ] || sudo=sudo
case "$missing" in *openssh-server*)
    # The tests start servers of their own, on loopback. This one would listen to the world.
    echo "The SSH service is kept from starting by /etc/ssh/sshd_not_to_be_run."
    $sudo mkdir -p /etc/ssh
    $sudo touch /etc/ssh/sshd_not_to_be_run
esac
$sudo apt-get update -qq
# shellcheck disable=SC2086
$sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $missing
