"""The parts that Office and Kanban share: one task, and the ways to write to it."""
