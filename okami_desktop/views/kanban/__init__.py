"""Tasks as cards in columns, where moving a card starts and stops its agent."""
