"""What only Hermes has: its boards, and the status of its profiles."""
