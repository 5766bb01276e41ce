"""Rows in and out of each file format, and labelled rows as items and answers."""
