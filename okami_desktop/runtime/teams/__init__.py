"""The assistant, and the tasks that work for it."""
