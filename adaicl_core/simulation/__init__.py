"""Replay labelling on a set whose answers are known, with the server's own learner."""

from adaicl_core.simulation.outcome import Outcome
from adaicl_core.simulation.plan import SIMULATED_STRATEGIES, Plan, PlanError, Rows
from adaicl_core.simulation.run import simulate

__all__ = ["SIMULATED_STRATEGIES", "Outcome", "Plan", "PlanError", "Rows", "simulate"]
