"""The diff viewer, with comments on lines."""
