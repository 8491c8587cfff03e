"""The editor that all views share."""
