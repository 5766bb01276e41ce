"""A systematic review: its form, its papers, its screeners' decisions and its counts."""
