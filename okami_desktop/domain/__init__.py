"""Plain typed data and pure rules."""
