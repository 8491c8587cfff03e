"""Profiles and Config, and the panel that edits one file."""
