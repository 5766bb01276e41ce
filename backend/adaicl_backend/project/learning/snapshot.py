"""What is known about one control at one moment."""

import time
from collections.abc import Mapping
from dataclasses import dataclass, field

from adaicl_backend.labeling import Labeling
from adaicl_backend.project.sync.annotations import Answers
from adaicl_backend.project.sync.tasks import Texts
from adaicl_backend.settings import ProjectSettings
from adaicl_core.learning.learner import Learner
from adaicl_core.learning.pool import Pool
from adaicl_core.learning.tuned_scores import TunedScores
from adaicl_core.models import Role
from adaicl_core.types import Answer, Item, Reading

_LOCK_SECONDS = 24 * 3600  # how long Label Studio keeps a served task for its annotator


@dataclass(frozen=True, eq=False)
class Snapshot:
    """One control's tasks, labels, readings and learner, which all agree with each other.

    Nothing in it ever changes, so any thread may work on it for as long as it likes, with no lock.
    """

    labeling: Labeling
    settings: ProjectSettings
    answers: Answers
    labels: Mapping[Item, Answer] = field(default_factory=dict)  # each item's latest, oldest first
    readings: Mapping[Item, Reading] = field(default_factory=dict)
    unreadable: Mapping[Item, str] = field(default_factory=dict)  # with the model's complaint
    unsupported: frozenset[Role] = frozenset()  # the models that do not know the texts' script
    neighbours: tuple[Item, ...] = ()  # of hard or rare items; they join the pool. Oldest first
    served_at: Mapping[int, float] = field(default_factory=dict)  # of open tasks, oldest first
    sought: int | None = None  # the class whose likeliest items come first
    accepted: frozenset[Item] = frozenset()  # sure enough to need no label, so they come last
    tuned: TunedScores | None = None  # of the slow learner's last round
    learner: Learner | None = None  # to teach it more, make a copy
    revision: int = 0  # grows when the learner, the tasks in hand or the sought class change

    @property
    def texts(self) -> Texts:
        return self.answers.texts

    @property
    def pool(self) -> Pool | None:
        return self.learner.pool if self.learner else None

    @property
    def first_reader(self) -> Role | None:
        """The model that reads after the embedder, if the task has one that knows the script."""
        role = self.labeling.question.first_reader
        return None if role in self.unsupported else role

    @property
    def reach(self) -> tuple[bool, int]:
        """Whether the learner's pool has been read beyond its embeddings, and its size."""
        return (pool.uses_model, len(pool)) if (pool := self.pool) else (False, 0)

    def in_hand(self) -> dict[int, Item]:
        """The tasks that someone was served and has not answered, oldest first."""
        expired, item_of = time.monotonic() - _LOCK_SECONDS, self.texts.item_of
        held = (task for task, served_at in self.served_at.items() if served_at > expired)
        return {task: item for task in held if (item := item_of.get(task))}

    def untaught(self) -> set[Item]:
        """The labelled items that wait for a reading before the learner can be taught them."""
        taught = self.learner.readings if self.learner else {}
        return self.labels.keys() - taught.keys() - self.unreadable.keys()

    def reading_failure(self) -> str | None:
        """A model that can read no text at all is at fault, and not the texts."""
        items = self.texts.tasks_of.keys()
        if not items or not items <= self.unreadable.keys():
            return None
        return f"No text of this project can be used: {self.unreadable[next(iter(items))]}."
