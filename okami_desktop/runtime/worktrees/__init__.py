"""A git worktree for each task: making it, reading its changes, merging and removing it."""
