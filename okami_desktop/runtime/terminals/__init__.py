"""Commands that run in tmux and outlive the app."""
