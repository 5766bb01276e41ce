"""From readings and labels to a ranking and to predictions."""
