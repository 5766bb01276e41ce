"""The method: read texts with frozen models, blend in a few labels, pick the next text."""

from adaicl_core.labeller import Labeller, Prediction

__all__ = ["Labeller", "Prediction"]
