"""A backend's cards on our board, to be read."""
