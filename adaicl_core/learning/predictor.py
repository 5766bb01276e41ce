"""From texts to guesses. Suggestions, exports, the simulator and `Labeller` all go through here."""

import time
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from adaicl_core.learning.learner import Learner
from adaicl_core.learning.student import Student
from adaicl_core.models import Role
from adaicl_core.models.checkpoints import abandoned_when
from adaicl_core.sources.bulk import BulkReader
from adaicl_core.types import NO_GUESS, Guess, Item, Opinion, Reading, Scores


@dataclass(frozen=True)
class Predictor:
    """A learner, with the models that read the texts that it is asked about."""

    learner: Learner
    bulk: BulkReader
    usable: Collection[Role] = frozenset(Role)  # loaded, and able to read the pool's script
    student: Student | None = None  # answers first, and leaves the learner what it is unsure of

    def predict(
        self,
        items: Sequence[Item],
        examples: int = 0,
        known: Mapping[Item, Reading] | None = None,
        weigh_examples: bool = True,
    ) -> list[Guess]:
        return [one.guess for one in self.opinions(items, examples, known, weigh_examples)]

    def opinions(
        self,
        items: Sequence[Item],
        examples: int = 0,
        known: Mapping[Item, Reading] | None = None,
        weigh_examples: bool = True,
    ) -> list[Opinion]:
        """An opinion of each item, however long the readings that are not `known` take.

        With `examples`, each item gets a k-shot reading. With `weigh_examples` so does each
        labelled item, which shows how far such readings can be trusted.
        """
        learner, bulk, pool, known = self.learner, self.bulk, self.learner.pool, known or {}
        found = self._students_opinions([i for i in items if i not in known and i not in pool])
        left = [item for item in items if item not in found]
        wants_prompts = pool.question.is_generative or bool(examples and learner.labels)
        is_prompted = wants_prompts and self._can_prompt()
        embed_only = not pool.uses_model or self._is_answered_by_prompt(is_prompted)
        missing = (item for item in left if item not in known)
        read = bulk.read(missing, embed_only, renew=pool.uses_encoded)
        asked, k_shot = {item: known.get(item) or read[item] for item in left}, None
        if is_prompted:
            both = (bulk.read(learner.labels) if weigh_examples else {}) | asked
            k_shot = dict(zip(both, bulk.k_shot(learner, both, examples), strict=True))
        if asked:
            learner.read_tuned(asked)
            found |= zip(asked, learner.opinions(asked, k_shot), strict=True)
        return [found[item] for item in items]

    def predict_by(
        self, deadline: float, item: Item, reading: Reading, k_shot: Mapping[Item, Scores] | None
    ) -> Guess:
        """A guess from what can be read by `deadline`, which is a value of `time.monotonic`.

        `k_shot` holds the k-shot readings made so far, if the item has one.
        """
        learner, pool = self.learner, self.learner.pool
        if not (learner.can_use(reading) or self._is_answered_by_prompt(bool(k_shot))):
            if pool.question.first_reader in self.usable:
                with abandoned_when(lambda: time.monotonic() > deadline):
                    (reading,) = self.bulk.reader.read([item], renew=pool.uses_encoded)
            reading = pool.completed(reading)
            if not learner.can_use(reading):
                return NO_GUESS
        with abandoned_when(lambda: time.monotonic() > deadline):
            if learner.tuned and learner.verdict().weight:
                learner.tuned.read([item])
        return learner.guess({item: reading}, k_shot)[0]

    def _students_opinions(self, items: Sequence[Item]) -> dict[Item, Opinion]:
        """Of those items that it is sure about."""
        if not (self.student and items):
            return {}
        sure = self.student.opinions(items)
        return dict(zip(sure, self.learner.settled(sure), strict=True))

    def _can_prompt(self) -> bool:
        is_loaded = Role.LANGUAGE_MODEL in self.usable
        return is_loaded and self.bulk.reader.can_prompt(self.learner.pool.items)

    def _is_answered_by_prompt(self, is_prompted: bool) -> bool:
        """An answer that is written after examples needs no zero-shot reading beside it."""
        return is_prompted and self.learner.pool.question.is_generative
