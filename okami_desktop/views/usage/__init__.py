"""Usage: tokens and cost, from the totals down to the transcript line."""
