"""The Apps view."""
