"""The theme and the widgets that every view is made of."""
