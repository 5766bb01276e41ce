"""References to papers: their formats, the screening decisions in them, and their duplicates."""
