"""CLIs: the programs on each host, and what is wrong with them."""
