"""History: reads the agents' files into the store, and answers questions from it."""
