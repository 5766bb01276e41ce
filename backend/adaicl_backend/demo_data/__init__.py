"""The texts of the demo project."""
