"""Runs an agent CLI and speaks its protocol. Each kind's own driver lives with the kind."""
