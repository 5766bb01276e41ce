"""What an export says of the screening: where each task stands, and each screener's decision."""

from adaicl_backend.bibliography.paper import databases_in
from adaicl_backend.project.learning.snapshot import Snapshot
from adaicl_backend.screening.decisions import Ruling, rulings


class Screened:
    """The decisions of one moment. Only a review, or a project with overlap, has columns."""

    def __init__(self, now: Snapshot, config: str) -> None:
        self._outcomes = dict[int, Ruling]()
        self._has_reasons = any(map(databases_in, now.texts.data.values()))
        self.columns: list[str] = []  # all of text
        if self._has_reasons or (now.texts.overlap and now.labeling.class_names):
            self._outcomes = rulings(now, config)
            names = sorted({one.screener for own in self._outcomes.values() for one in own.votes})
            own = ["decision", "reason"] if self._has_reasons else ["answer"]
            self.columns = ["screening", "reason"] * self._has_reasons
            self.columns += [f"{kind}.{name}" for name in names for kind in own]

    def cells(self, task: int) -> list[str | None]:
        """In the order of `columns`."""
        ruling = self._outcomes.get(task, Ruling())
        found = {"screening": str(ruling.stage), "reason": ruling.reason}
        for name, label, reason, *_ in ruling.votes:
            found |= {f"decision.{name}": label, f"answer.{name}": label, f"reason.{name}": reason}
        return [found.get(column) or None for column in self.columns]
