"""The statistics: how good the suggestions are, whether to stop, and what to look at again."""
