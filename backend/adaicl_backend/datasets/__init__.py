"""Labelled sets in files: JSON Lines, JSON, CSV and Label Studio's exports."""

from adaicl_backend.datasets.labelled import Dataset, load_dataset

__all__ = ["Dataset", "load_dataset"]
