"""Overview: what needs the user, what is running, and how today is going."""
