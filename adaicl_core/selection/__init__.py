"""Strategies: pure functions from beliefs and a sparse graph to the items to label next."""

from adaicl_core.selection.coverage import shrinking_coverage
from adaicl_core.selection.situation import Situation, Strategy

DEFAULT_STRATEGY = "adaicl-shrinking"
STRATEGIES: dict[str, Strategy] = {DEFAULT_STRATEGY: shrinking_coverage}

__all__ = ["DEFAULT_STRATEGY", "STRATEGIES", "Situation", "Strategy"]
