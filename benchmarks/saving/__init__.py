"""The figures for saving and predicting in docs/evidence.md."""
