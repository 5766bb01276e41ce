"""What the user is after: to label the rest, to find one class's texts, or to count the classes."""

from typing import Literal, NamedTuple

DEFAULT_TARGET, DEFAULT_RECALL_TARGET = 0.9, 0.95


class Goal(NamedTuple):
    """One of the three jobs, with the settings of all three."""

    job: Literal["label", "find", "count"] = "label"
    find: str | None = None  # the class to find
    recall_target: float = DEFAULT_RECALL_TARGET
    max_error: float | None = None  # of the suggestions that are accepted without a look

    @property
    def error_in_force(self) -> float | None:
        return self.max_error if self.job == "label" else None

    def audit_share(self, usual: float) -> float:
        """A search needs no audits, and a count gains most from nothing else."""
        return {"label": usual, "find": 0.0, "count": float(bool(usual))}[self.job]
