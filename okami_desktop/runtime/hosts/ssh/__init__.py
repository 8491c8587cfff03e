"""Hosts that are reached over SSH. Only `dialing` and what it imports need asyncssh."""
