"""Rows in and out of files, one at a time: CSV, JSON, JSON Lines, Parquet and xlsx."""
