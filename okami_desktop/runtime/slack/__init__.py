"""The assistant in Slack."""
