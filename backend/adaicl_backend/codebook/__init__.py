"""Change a project's classes in Label Studio, in a way that can be finished later or undone."""
