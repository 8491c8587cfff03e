"""Okami and its peers, side by side. Run with `make benchmark`; see docs/performance.md."""
