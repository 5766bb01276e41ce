"""Save a project's labeller, and label files of any size with it, here or on a cluster."""
