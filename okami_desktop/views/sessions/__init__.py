"""Sessions: all history, to filter, search and read."""
