"""How other processes reach the runtime."""
