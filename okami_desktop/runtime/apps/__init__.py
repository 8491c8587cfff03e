"""The registry of apps and API providers, with real checks."""
