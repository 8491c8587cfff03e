"""Reads and changes the agents' own files."""
