"""The conversation reader."""
