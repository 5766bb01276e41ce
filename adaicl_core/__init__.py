"""The method: read texts with frozen models, blend the readings with a few labels, pick the next."""
