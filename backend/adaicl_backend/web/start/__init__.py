"""The first page of `adaicl start`, on which a file becomes a project."""
