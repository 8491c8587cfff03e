"""Hooks that tell of a permission prompt, for the CLIs whose own files do not."""
