"""How the user writes a host: USER@HOST:PORT, or a name from the ssh config."""

import re

TARGET = re.compile(
    r"(?:ssh://)?(?:(?P<user>[^\s-]\S*)@)?"
    r"(?:(?:\[(?P<bracketed>[\w:.%-]+)\]|(?P<host>\w[\w.+-]*))(?::(?P<port>[0-9]{1,5}))?"
    r"|(?P<six>[0-9a-fA-F]*:[0-9a-fA-F]*:[\w:.%]*))"
)
