"""Labelled sets in files: rows as items and answers, Label Studio's exports among them."""

from adaicl_backend.datasets.labelled import Dataset, load_dataset
from adaicl_backend.datasets.layout import Layout

__all__ = ["Dataset", "Layout", "load_dataset"]
