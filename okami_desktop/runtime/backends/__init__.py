"""Other servers whose state fills our views."""
