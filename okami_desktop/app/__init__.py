"""The window and all around it: wires the runtime to the views."""
