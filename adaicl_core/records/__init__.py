"""What has happened in a labelling job: its tasks, how each was served, and who answered what."""
