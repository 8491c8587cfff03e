"""The keys of each view, for the list that `?` shows. A comma and a space part alternatives."""

from okami_desktop.i18n import N_

Keys = tuple[tuple[str, str], ...]

_FIND = "Ctrl+F", N_("Search")
_LEAVE = "Esc, Shift+Tab", N_("Leave the text, where Tab is typed")
_SORT = "←, →, Space", N_("In a table: sort by another column, reverse")
_FILES: Keys = (
    ("Ctrl+S", N_("Show the changes, then save")),
    ("Ctrl+F", N_("Find in the file")),
    ("Ctrl+Z", N_("Undo")),
    _LEAVE,
)
_TASK: Keys = (
    ("Enter, Shift+Enter", N_("Send the message, break the line")),
    ("Alt+1, Alt+2, Alt+3", N_("Allow once, allow for this task, deny")),
    ("Ctrl+PgDown, Ctrl+PgUp", N_("Conversation, changes, details")),
    ("N, P", N_("In a diff: next and previous file")),
    ("], [", N_("In a diff: next and previous change")),
    ("C", N_("In a diff: comment")),
)

KEYS: dict[str, Keys] = {
    "office": (
        ("Ctrl+\\, Enter", N_("To the list, where letters work; and back")),
        ("H, J, K, L", N_("Move in and between the lists, as arrows do")),
        ("Tab, Shift+Tab, Esc", N_("Down and up the tree")),
        ("G", N_("Give the assistant a goal")),
        ("N, T", N_("New worker, new terminal, under the chosen agent")),
        ("D", N_("Kill the chosen agent; Y confirms")),
        ("P, R", N_("Add a project, refresh")),
        ("E, Shift+D", N_("Events ahead, events delivered")),
        ("Shift+S, Z, Shift+Q", N_("Settings, minimise, quit")),
        _FIND,
        *_TASK,
    ),
    "pixel": (
        ("←, →, ↑, ↓", N_("Select a person")),
        ("Enter, Esc", N_("Open and close the inspector")),
        ("+, -, 0", N_("Zoom in, zoom out, fit")),
        ("Shift+←, Shift+→, Shift+↑, Shift+↓", N_("Pan")),
        ("F", N_("Follow the selected person")),
        ("Space", N_("In a replay: play or pause")),
    ),
    "kanban": (
        ("←, →, ↑, ↓", N_("Select a card")),
        ("Enter, Esc", N_("Open and close it")),
        ("Space", N_("Pick the card up; arrows carry it")),
        ("N, A", N_("New card, quick add")),
        ("E, Delete", N_("Edit, delete")),
        ("Menu", N_("More for the card or the column")),
        ("/, F", N_("Filter, fold the column")),
        ("Ctrl+Z, Ctrl+Shift+Z", N_("Undo and redo a move")),
        *_TASK,
    ),
    "usage": (("Alt+←", N_("Back one step")), _SORT),
    "sessions": (
        _FIND,
        ("↑, ↓", N_("Move through the results")),
        ("Esc", N_("Clear the search")),
        ("F3, Shift+F3", N_("Next and previous match")),
        ("→, ←, Enter", N_("Next and previous fold; open it")),
    ),
    "cron": (_FIND, ("Enter, Delete", N_("Edit, delete")), ("F5", N_("Read again"))),
    "logs": (
        _FIND,
        ("Enter", N_("In the filter: search whole files")),
        ("↑, ↓", N_("Unfold a line")),
        ("Esc", N_("Fold it, or clear the filter")),
        ("Ctrl+C", N_("Copy the line")),
    ),
    "profiles": _FILES,
    "config": (*_FILES, ("Enter, Space, Delete", N_("Edit, switch or remove a field"))),
    "skills": (_FIND, _SORT, *_FILES[:1], _LEAVE),
    "docs": (_FIND, ("Ctrl+S", N_("Save")), _LEAVE),
}
