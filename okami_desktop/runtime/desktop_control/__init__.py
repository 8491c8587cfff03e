"""The screen, mouse and keyboard, lent to one agent at a time."""
