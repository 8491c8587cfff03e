"""Live status, and the alerts that follow from it."""
