"""The Pixel page."""
