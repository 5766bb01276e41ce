"""Regressions with a class as the outcome, on tasks that people have mostly not labelled."""
