"""Keep a copy of what Label Studio holds about a project."""
