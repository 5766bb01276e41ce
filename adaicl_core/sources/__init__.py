"""Everything that says something about a text, and the reader that asks each once."""
