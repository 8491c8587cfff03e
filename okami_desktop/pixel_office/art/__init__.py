"""The office's pictures and floor plan, made from the sources in resources/pixel."""
