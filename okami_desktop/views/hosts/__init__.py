"""Hosts: the machines, how each stands, and what can be asked of its agents."""
