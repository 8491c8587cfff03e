"""Scheduled jobs on every host: the crontab, systemd timers and Hermes jobs."""
