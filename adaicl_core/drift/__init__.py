"""Tell whether a file's texts are like those that a labeller learnt from, and how they differ."""

from adaicl_core.drift.reference import DriftReference, Survey
from adaicl_core.drift.traits import Difference, SampledText

__all__ = ["Difference", "DriftReference", "SampledText", "Survey"]
