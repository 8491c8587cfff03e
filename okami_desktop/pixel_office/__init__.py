"""The pixel office: its art, its floor plan and how its people behave."""
