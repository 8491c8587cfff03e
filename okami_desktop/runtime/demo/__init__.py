"""A generated home whose agents look busy. It starts no real agent."""
