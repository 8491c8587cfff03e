"""The skills of all agents: finding, counting, making and copying them."""
