"""Keep the learning curve, and mark where the wording or the models changed."""

from collections.abc import Mapping
from statistics import fmean
from typing import NamedTuple

from adaicl_backend.storage.journal import Journal
from adaicl_core.review.reviewing import Review


class Rewording(NamedTuple):
    """The suggestions before and after a change, scored on the same audits."""

    labels: int
    audits: int
    before: float | None
    after: float | None


class History:
    """`wording` is a fingerprint of all that the models are told, and of the models."""

    def __init__(self, journal: Journal, wording: str) -> None:
        self._journal, self._wording = journal, wording

    def rewordings(self) -> list[Rewording]:
        return [Rewording(*one) for one in self._journal.note("rewordings") or ()]

    def add(self, found: Review, scores: Mapping[int, float], is_read: bool) -> None:
        """`scores` says how right each audit's suggestion is, by its task."""
        changes = [one for one in self.rewordings() if one.labels <= found.labels]
        now = {str(task): score for task, score in scores.items()}
        last = self._journal.note("wording") or {"wording": self._wording}
        if last["wording"] != self._wording:
            if not is_read:
                return  # half a reading would make the new wording look worse than it is
            shared = now.keys() & last["scores"].keys()
            before, after = (
                fmean(one[task] for task in shared) if shared else None
                for one in (last["scores"], now)
            )
            changes.append(Rewording(found.labels, len(shared), before, after))
        if is_read:
            self._journal.set_note("rewordings", changes)
            self._journal.set_note("wording", {"wording": self._wording, "scores": now})
        if not (changes and changes[-1].labels == found.labels):  # the old wording's point stays
            self._journal.add_milestone(found)
