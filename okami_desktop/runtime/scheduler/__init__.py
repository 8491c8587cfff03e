"""Stored events that message an agent or start a task."""
