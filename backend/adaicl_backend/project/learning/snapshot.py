"""What is known about one control at one moment."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from adaicl_backend.labeling import Labeling
from adaicl_backend.project.sync.annotations import Answers
from adaicl_backend.project.sync.tasks import Texts
from adaicl_backend.settings import ProjectSettings
from adaicl_core.study import Study
from adaicl_core.types import Item


@dataclass(frozen=True, eq=False)
class Snapshot:
    """One control's study, with the annotations that it comes from and the state of the reading.

    Nothing in it ever changes, so any thread may work on it for as long as it likes, with no lock.
    """

    labeling: Labeling
    settings: ProjectSettings
    answers: Answers
    study: Study
    unsupported: frozenset[str] = frozenset()  # the roles of models that cannot read the texts
    neighbours: tuple[Item, ...] = ()  # of hard or rare items; they join the pool. Oldest first
    served_at: Mapping[int, float] = field(default_factory=dict)  # of the tasks in hand
    revision: int = 0  # grows when the learner, the tasks in hand or the sought class change

    @property
    def texts(self) -> Texts:
        return self.answers.texts

    @property
    def slow(self) -> frozenset[str]:
        """The sources that read the working set after the quick ones."""
        return self.study.bulk.reader.slow(self.unsupported)

    @property
    def reach(self) -> tuple[bool, int]:
        """Whether slow sources have read the learner's pool, and its size."""
        pool = self.study.pool
        return (pool.sources != self.study.bulk.reader.quick, len(pool)) if pool else (False, 0)

    @property
    def awaits_slow(self) -> bool:
        """Whether the pool goes by the quick sources alone for now."""
        return bool(self.slow) and not self.reach[0]

    def reading_failure(self) -> str | None:
        """A model that can read no text at all is at fault, and not the texts."""
        items, unreadable = self.texts.tasks_of.keys(), self.study.unreadable
        if not items or not items <= unreadable.keys():
            return None
        return f"No text of this project can be used: {unreadable[next(iter(items))]}."
