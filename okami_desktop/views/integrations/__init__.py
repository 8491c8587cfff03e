"""Slack and desktop control: a tab of Apps, and the indicator."""
