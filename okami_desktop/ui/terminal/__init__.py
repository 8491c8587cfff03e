"""A terminal widget. It draws the screens that tmux keeps, and knows nothing of who runs it."""
