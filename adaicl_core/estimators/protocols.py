"""What the learner needs of an estimator."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Protocol, runtime_checkable

from adaicl_core.estimators.decisions import Aim
from adaicl_core.types import (
    Answer,
    Exploration,
    Floats,
    Indices,
    Item,
    Prediction,
    Reading,
    Scores,
)


class Votes(Protocol):
    """Another model's answers, as `AnswerSource` describes them."""

    @property
    def said(self) -> Mapping[Item, Floats]: ...

    @property
    def trial(self) -> frozenset[Item]: ...


class Known(NamedTuple):
    """The labelled items, oldest first, and what other models have answered for any items."""

    items: Sequence[Item]
    readings: Sequence[Reading]
    answers: Sequence[Answer]
    votes: Sequence[Votes] = ()


class KShot(NamedTuple):
    """Scores from prompts with examples: of the items asked about, and of labelled ones."""

    asked: Sequence[Scores]
    # Of the known items, made without their own label. They show how far to trust the others.
    held_out: Sequence[Scores | None]


class Fit(Protocol):
    """What an estimator has learnt from one set of labels."""

    def pool_beliefs(self) -> Floats:
        """For strategies: (items, labels) probabilities, or one column of certainty."""

    def guesses(self, readings: Sequence[Reading], k_shot: KShot | None) -> list[Prediction]: ...

    def likely_answers(self, reading: Reading) -> list[Answer]:
        """Likeliest first; none where answers cannot be listed."""
        return []

    def deciding_passage(self, reading: Reading, answer: Answer) -> str | None:
        """The passage of a long text that speaks most for an answer, if that can be told."""
        return None

    def k_shot_gain(self, held_out: Sequence[Scores | None]) -> float | None:
        """The log-likelihood that k-shot readings add to the labels; None if it cannot be told."""
        return None


@runtime_checkable
class Guide(Protocol):
    """A fit that can tell the default strategy more than its beliefs do."""

    def pool_usefulness(self) -> Floats:
        """How much a label for each item would teach."""

    def search(self) -> Exploration | None:
        """None unless some class is short of examples, and looking for it still pays."""

    def rare_directions(self) -> Sequence[Floats]:
        """For each rare class, the rarest first, a query that finds its like among embeddings."""


class Estimator(Protocol):
    """Holds what can be worked out from a pool before any label."""

    points: Floats  # the pool in unit rows, for the neighbour graph

    def fit(self, known: Known) -> Fit: ...


class Classes(Protocol):
    """What an estimator of classes needs of its kind of question."""

    aim: Aim

    @property
    def allows_several(self) -> bool: ...

    @property
    def is_shortlisted(self) -> bool:
        """Whether there are more classes than fit into a prompt."""

    @property
    def unusual(self) -> list[int]:
        """Classes that are not suggested until someone has chosen them."""

    def shares(self, answers: Sequence[Answer]) -> Floats:
        """(answers, classes). An answer's classes weigh alike, and the mean row sums to one."""

    def guess_of(self, chosen: Indices, probabilities: Floats) -> Prediction:
        """One item's guess, from the classes chosen for it and the chance of every class."""

    def for_selection(self, beliefs: Floats, several: float) -> Floats:
        """`Fit.pool_beliefs`, from the pool's (items, classes) probabilities.

        `several` is the share of the known answers with several classes.
        """

    def answer_of(self, only_class: int) -> Answer: ...
