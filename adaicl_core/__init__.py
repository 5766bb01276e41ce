"""The method: read texts with frozen models, blend in a few labels, pick the next text."""
