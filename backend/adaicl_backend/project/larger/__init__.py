"""A project's larger models, which read in idle time and then take over."""
