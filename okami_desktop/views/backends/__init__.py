"""What backends send, as it shows among our own things."""
