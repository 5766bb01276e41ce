"""Strategies: pure, seeded functions from beliefs and a sparse graph to the items to label next."""

from adaicl_core.selection import baselines, coverage, kmeans, vote_k
from adaicl_core.selection.options import SelectionOptions
from adaicl_core.selection.rounds import after_start, in_rounds
from adaicl_core.selection.situation import Situation, Strategy

DEFAULT_STRATEGY = "adaicl-shrinking"
_RULES: dict[str, Strategy] = {
    DEFAULT_STRATEGY: coverage.shrinking_coverage,
    "adaicl-base": in_rounds(kmeans.adaicl_base),
    "adaicl": in_rounds(coverage.adaicl),
    "adaicl-plus": in_rounds(coverage.adaicl_plus),
    "adaicl-easy": in_rounds(coverage.adaicl_easy),
    "random": baselines.random_order,
    "hardest": in_rounds(baselines.hardest),
    "margin": baselines.smallest_margin,
    "fast-vote-k": vote_k.fast_vote_k,
    "vote-k": in_rounds(vote_k.vote_k),
}
STRATEGIES = {name: after_start(rule) for name, rule in _RULES.items()}

__all__ = ["DEFAULT_STRATEGY", "STRATEGIES", "SelectionOptions", "Situation", "Strategy"]
