"""Where an agent keeps the files that a user may read and change."""

from msgspec import Struct


class Layout(Struct, frozen=True, kw_only=True):
    """One agent, or one of its profiles, on one host.

    A path may end in a name with * in it. One that does not need not exist yet.
    """

    agent: str
    profile: str = ""
    configs: tuple[str, ...] = ()
    instructions: tuple[str, ...] = ()  # Identity, memory and instruction files.
    skills: tuple[str, ...] = ()  # Folders with a SKILL.md somewhere below for each. Its own first.
    logs: tuple[str, ...] = ()
    # The same, from a project's folder, with / between names.
    project_configs: tuple[str, ...] = ()
    project_instructions: tuple[str, ...] = ()
    project_skills: tuple[str, ...] = ()
    project_memories: str = ""  # A folder with PROJECT/memory/*.md, the path spelled with dashes.
