"""Machines that agents run on."""
