"""The okami command. A command imports only what it needs."""
