"""From texts to predictions: the one way for suggestions, audits, exports and saved labellers."""

import time
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from adaicl_core.estimators.familiarity import Groups
from adaicl_core.estimators.stacking import Judgement
from adaicl_core.estimators.views import embeddings_of, scores_of
from adaicl_core.learning.correction import NO_CORRECTION, Correction
from adaicl_core.learning.doubting import doubted
from adaicl_core.learning.learner import Learner
from adaicl_core.models import Role
from adaicl_core.models.checkpoints import abandoned_when
from adaicl_core.sources.bulk import BulkReader
from adaicl_core.sources.tuned import TunedSource
from adaicl_core.types import NO_PREDICTION, Item, Prediction, Reading, Scores


@dataclass(frozen=True, eq=False)
class Predictor:
    """A learner, with the sources that read for it and all else that shapes its answers."""

    learner: Learner
    bulk: BulkReader
    examples: int = 0  # in a k-shot reading of each item
    correction: Correction = NO_CORRECTION
    tuned: TunedSource | None = None  # joins in as far as the labels show that it helps
    # It answers first, and leaves the learner what it is unsure of.
    student: Callable[[Sequence[Item]], Mapping[Item, Prediction]] | None = None
    absent: Callable[[], Collection[str]] = tuple  # the roles of models that cannot be used now
    doubts_unfamiliar: bool = True  # whether a text unlike the pool's gets a lower confidence
    _judged: list[Judgement] = field(default_factory=list, init=False)

    def predict(
        self, items: Iterable[Item], known: Mapping[Item, Reading] = {}, weigh_examples: bool = True
    ) -> list[Prediction]:
        """A prediction for each item, however long the readings that are not `known` take.

        With `weigh_examples`, each labelled item gets a k-shot reading too if the others do, which
        shows how far such readings can be trusted.
        """
        items = list(items)
        found, read = self._raw(items, known, weigh_examples)
        shown = dict(zip(found, self._shown(found, read), strict=True))
        return [shown[item] for item in items]

    def uncorrected(
        self, items: Iterable[Item], known: Mapping[Item, Reading] = {}
    ) -> dict[Item, Prediction]:
        """The same before any change to their confidence, as the audits judge them."""
        found, _ = self._raw(list(items), known, weigh_examples=True)
        return dict(
            zip(found, NO_CORRECTION.shown(found.values(), self.learner.pool.question), strict=True)
        )

    def predict_by(
        self, deadline: float, reading: Reading, k_shot: Mapping[Item, Scores] | None
    ) -> Prediction:
        """The same for one item, from what can be read by `deadline`, a `time.monotonic` value.

        `k_shot` holds the k-shot readings made so far, if the item has one.
        """
        learner = self.learner
        pool = self.learner.pool
        reader = self.bulk.reader
        item = reading.item
        if not (learner.can_use(reading) or self._is_written(bool(k_shot))):
            if self.can_read():
                with abandoned_when(lambda: time.monotonic() > deadline):
                    (reading,) = reader.read([item], pool.sources)
            if not learner.can_use(reading := pool.completed(reading)):
                return NO_PREDICTION
        asked, weight = {item: reading}, 0.0
        with abandoned_when(lambda: time.monotonic() > deadline):
            asked, weight = self.with_tuned(asked), self.judgement().weight
        return self._shown({item: learner.guess(asked, k_shot, weight)[0]}, asked)[0]

    def familiarity(self, read: Mapping[Item, Reading], groups: Groups = ()) -> dict[Item, float]:
        """Of those items that the learner does not hold, if its pool is large enough to tell."""
        pool = self.learner.pool
        new = [item for item in read if item not in pool and item not in self.learner.readings]
        if not (pool.familiarity and new):
            return {}
        found = pool.familiarity(embeddings_of([read[item] for item in new]), groups)
        return dict(zip(new, found.tolist(), strict=True))

    def can_read(self) -> bool:
        """Whether the models that read the pool are there to read further items."""
        return self.bulk.reader.roles(self.learner.pool.sources).isdisjoint(self.absent())

    def without(self, items: Iterable[Item]) -> "Predictor":
        """One that was never taught these labels."""
        return replace(self, learner=self.learner.without(items))

    def judgement(self) -> Judgement:
        """What the labels that the tuned model never saw say of it."""
        if not self._judged:
            labelled = self.learner.readings
            found = self.learner.judge(self._read_tuned(labelled)) if self.tuned else Judgement(0)
            self._judged.append(found)
        return self._judged[0]

    def with_tuned(self, readings: Mapping[Item, Reading]) -> dict[Item, Reading]:
        """With the tuned model's opinion, if it helps."""
        return self._read_tuned(readings) if self.judgement().weight else dict(readings)

    def k_shot(self, asked: Mapping[Item, Reading]) -> dict[Item, Scores]:
        """The language model's scores after each item's nearest examples."""
        prompter, nearest = self.bulk.reader.prompter, self.learner.nearest_examples
        prompts = {
            i: prompter.prompt(i, nearest(i, one, self.examples)) for i, one in asked.items()
        }
        # Where no example fits, the prompt is the one of the first read.
        first = {item: scores for item, one in asked.items() if (scores := scores_of(one))}
        new = {item: one for item, one in prompts.items() if one.examples or item not in first}
        return first | self.bulk.read_k_shot(new)

    def in_context(self, asked: Mapping[Item, Reading]) -> list[Prediction]:
        """The paper's predictor: the model's own answer after a k-shot prompt."""
        found = self.k_shot(asked)
        return [self.learner.pool.question.model_guess(found[item]) for item in asked]

    def _raw(
        self, items: list[Item], known: Mapping[Item, Reading], weigh_examples: bool
    ) -> tuple[dict[Item, Prediction], dict[Item, Reading]]:
        """Also gives the readings that they come from."""
        learner, pool = self.learner, self.learner.pool
        held = {item: one for item in items if (one := pool.readings.get(item) or known.get(item))}
        # The student would not hear another model's answer.
        sources = learner.answer_sources
        unanswered = (i for i in items if i not in held and not any(i in s.said for s in sources))
        found = self._from_student(list(unanswered))
        wants_prompts = pool.question.is_generative or bool(self.examples and learner.labels)
        is_prompted = wants_prompts and self.can_prompt()
        needed = self.bulk.reader.quick if self._is_written(is_prompted) else pool.sources
        if asked := self.bulk.read((item for item in items if item not in found), needed, held):
            k_shot = None
            if is_prompted:
                k_shot = self.k_shot({**(learner.readings if weigh_examples else {}), **asked})
            found |= zip(asked, self._guess(asked, k_shot), strict=True)
        return found, asked

    def _shown(
        self, found: Mapping[Item, Prediction], read: Mapping[Item, Reading]
    ) -> list[Prediction]:
        """Corrected, and the nearer to a blind guess the less a text is like the pool's."""
        question = self.learner.pool.question
        trust = self.familiarity(read) if self.doubts_unfamiliar else {}
        shown = zip(found, self.correction.shown(found.values(), question), strict=True)
        return [doubted(guess, trust.get(item, 1), question) for item, guess in shown]

    def _guess(
        self, asked: Mapping[Item, Reading], k_shot: Mapping[Item, Scores] | None = None
    ) -> list[Prediction]:
        return self.learner.guess(self.with_tuned(asked), k_shot, self.judgement().weight)

    def _read_tuned(self, readings: Mapping[Item, Reading]) -> dict[Item, Reading]:
        assert self.tuned
        bulk = BulkReader(self.bulk.reader.with_source(self.tuned), self.bulk.progress)
        return bulk.read(readings, frozenset({self.tuned.name}), readings)

    def _from_student(self, items: Sequence[Item]) -> dict[Item, Prediction]:
        """Of those items that it is sure about."""
        if not (self.student and items):
            return {}
        sure = self.student(items)
        return dict(zip(sure, self.learner.settled(sure), strict=True))

    def can_prompt(self) -> bool:
        is_loaded = Role.LANGUAGE_MODEL not in self.absent()
        return is_loaded and self.bulk.reader.can_prompt(self.learner.pool.items)

    def _is_written(self, is_prompted: bool) -> bool:
        """An answer that is written after examples needs no zero-shot reading beside it."""
        return is_prompted and self.learner.pool.question.is_generative
