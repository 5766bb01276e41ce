"""What an export says of the screening: where each task stands, and each screener's decision."""

from adaicl_backend.bibliography.paper import databases_in
from adaicl_backend.project.learning.snapshot import Snapshot
from adaicl_backend.screening.decisions import Outcome, outcomes


class Screened:
    """The decisions of one moment. Only a review, or a project with overlap, has columns."""

    def __init__(self, now: Snapshot, config: str) -> None:
        self._outcomes = dict[int, Outcome]()
        self._has_reasons = any(map(databases_in, now.texts.data.values()))
        self.columns: list[str] = []  # all of text
        if self._has_reasons or (now.texts.overlap and now.labeling.class_names):
            self._outcomes = outcomes(now, config)
            names = sorted({one.screener for own in self._outcomes.values() for one in own.votes})
            own = ["decision", "reason"] if self._has_reasons else ["answer"]
            self.columns = ["screening", "reason"] * self._has_reasons
            self.columns += [f"{kind}.{name}" for name in names for kind in own]

    def cells(self, task: int) -> list[str | None]:
        """In the order of `columns`."""
        outcome = self._outcomes.get(task, Outcome())
        found = {"screening": str(outcome.standing), "reason": outcome.reason}
        for name, label, reason, *_ in outcome.votes:
            found |= {f"decision.{name}": label, f"answer.{name}": label, f"reason.{name}": reason}
        return [found.get(column) or None for column in self.columns]
