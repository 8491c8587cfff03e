"""The program that serves Okami on an SSH host, from memory. See ../bundle.py for its limits."""
