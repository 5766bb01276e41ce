"""One label or several, from any number of classes: blend, calibrate, and decide."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.special import logit

from adaicl_core.estimators.blend import OFFSET, Blend, Expected
from adaicl_core.estimators.calibration import Calibration, Weight
from adaicl_core.estimators.centres import Centres
from adaicl_core.estimators.decisions import Decision
from adaicl_core.estimators.features import Features, Frame, View
from adaicl_core.estimators.passage_scores import Passages, PassageScores
from adaicl_core.estimators.priors import ClassPriors
from adaicl_core.estimators.protocols import Classes, Fit, Guide, Known, KShot, Votes
from adaicl_core.estimators.relevance import Searched, relevance
from adaicl_core.estimators.scarcity import Scarcity
from adaicl_core.estimators.self_training import Sample, SelfTraining
from adaicl_core.estimators.usefulness import usefulness
from adaicl_core.estimators.views import closeness, landmarks, memorised, unit_rows
from adaicl_core.estimators.voters import Voters
from adaicl_core.types import (
    Answer,
    Exploration,
    Floats,
    Indices,
    Item,
    Prediction,
    Reading,
    Scores,
    Use,
)

_VARIANCE = 0.5  # of an answer around the priors, summed over its classes
# What is expected of the blend's forms, in the order of `_links`, and then of the second opinion.
_ALONE = [Weight(0.75, 0.1), Weight(2.0, 1.0)]
_SELF_TRAINED = [Weight(0.75, 0.1), Weight(1.0, 0.3), Weight(1.2, 0.6)]
_WITH_CENTRES = [Weight(0.2, 0.1), Weight(0.8, 0.3), Weight(0.4, 0.1)]
_SEVERAL = [Weight(1.0, 0.2)]
_SEVERAL_WITH_CENTRES = [Weight(0.6, 0.2), Weight(0.3, 0.1)]
_K_SHOT, _PASSAGE = Weight(0.0, 0.3), Weight(0.5, 0.5)
_GROWTH = 0.35  # a belief's weight grows with the number of classes, to this power
# A belief can be negative, so its logarithm is taken after a softplus this wide, plus a part of it.
# It is no wider than a class's share, or it would flatten all that is known of a rare class.
_LEAST_SOFTNESS, _SOFTNESS, _LEAST_BELIEF = 0.01, 0.05, 0.2
_MOST_JUDGED, _MOST_DECIDED = 1000, 2000  # labels for calibration, and items for the decision
_SHORTEST_RUN, _LONGEST_RUN = 3, 10  # of like answers at the start


class Classifier:
    """All that can be worked out from a pool before any label."""

    is_symmetric = False  # whether the classes must be treated alike, however common each is

    def __init__(self, pool: Sequence[Reading], names: Floats, classes: Classes) -> None:
        usual = np.flatnonzero([not reading.is_sought for reading in pool])
        self.classes, self.even = classes, 1 / len(names)
        self.pool, self.points = self._describe(pool, usual, names)
        self.names = unit_rows(names - self.centred.mean)
        is_long = any(reading.first(Use.PASSAGES).size for reading in pool)
        self.readings, self.passages = pool, Passages(pool, names) if is_long else None
        self.sample = Sample(self.pool, usual)
        self.usual = np.random.default_rng(0).permutation(usual)[:_MOST_DECIDED]
        self._items = [reading.item for reading in pool]
        self.rows = {item: row for row, item in enumerate(self._items)}
        self._no_voters = Voters((), self._items, self.pool, self.usual, np.empty(0))
        self._voters = self._no_voters  # the last that were made

    def features(self, readings: Sequence[Reading]) -> Features:
        if not readings:
            return self.pool.only(np.arange(0))
        views = self._frame.views(readings)
        return self._features(readings, views, self._frame.points(views))

    def fit(self, known: Known) -> "ClassifierFit":
        return ClassifierFit(self, known)

    def voters(self, votes: Sequence[Votes]) -> Voters:
        if not votes:
            return self._no_voters
        if (found := self._voters).votes != votes:
            beliefs = self._untaught.pool_probabilities()
            self._voters = found = Voters(votes, self._items, self.pool, self.usual, beliefs)
        return found

    def relevance(self, known: Known, label: int, criteria: Item) -> Floats:
        """A score for each item of the pool, for a search for one class by these criteria."""
        labelled, voters = self.features(known.readings), self.voters(known.votes)
        hits = self.classes.shares(known.answers)[:, label] > 0
        untaught = self.fit(Known([], [], [], known.votes)) if known.votes else self._untaught

        def searched(features: Features, chances: Floats) -> Searched:
            cues = [logit(chances[:, label].clip(1e-6, 1 - 1e-6))]
            if not self.is_symmetric:  # no words speak for one side of a pair
                cues.append(self._frame.matches(features, criteria))
            return Searched(voters.with_views(features, label), cues)

        on_labelled = untaught.probabilities_of(labelled, known.readings)
        labelled = voters.added(labelled, known.items, voters.heard(known.items, with_trials=True))
        pool = searched(voters.pool, untaught.pool_probabilities())
        return relevance(pool, searched(labelled, on_labelled), hits.astype(float))

    def _describe(
        self, pool: Sequence[Reading], usual: Indices, names: Floats
    ) -> tuple[Features, Floats]:
        """Take statistics from the `usual` rows, and give the whole pool's features and points."""
        self._frame = frame = Frame(sample := [pool[row] for row in usual])
        points = frame.points(views := frame.views(pool))
        of_sample = points[usual] if len(usual) < len(pool) else points  # a copy is large
        self._priors = ClassPriors(sample, of_sample, names)
        self.centred, self.prior_weights = frame.centred, self._priors.weights
        return self._features(pool, views, points), points

    def _features(
        self, readings: Sequence[Reading], views: tuple[View, ...], points: Floats
    ) -> Features:
        return Features(views, self._priors(readings, points) - self.even, memorised(readings))

    @cached_property
    def _untaught(self) -> "ClassifierFit":
        return self.fit(Known([], [], []))


class ClassifierFit(Fit, Guide):
    """What a set of labels makes of the pool and of any other item."""

    def __init__(self, pool: Classifier, known: Known) -> None:
        self._pool, self._known, classes = pool, known, pool.classes
        self._labelled, self._voters = pool.features(known.readings), pool.voters(known.votes)
        self._given = given = (classes.shares(known.answers) > 0).astype(np.float32)
        self._barred = [label for label in classes.unusual if not given[:, label].any()]
        self._heard = self._voters.heard(known.items, with_trials=True)
        labelled = self._voters.added(self._labelled, known.items, self._heard)
        of_priors, of_votes = self._voters.expected(pool.prior_weights, known.items, given)
        expected = Expected(of_priors, _VARIANCE * pool.even, 0 if pool.is_symmetric else OFFSET)
        self._blend = blend = Blend(labelled, given - pool.even, expected, _first_run(given))
        # What the other labels add to each one's priors.
        self._learnt = given - pool.even - blend.surprises - blend.prior(labelled)
        self._sample = pool.sample.of(self._voters.pool)
        shares = pool.even + blend.beliefs(self._sample.features).mean(axis=0)
        least = _SOFTNESS if classes.allows_several else _LEAST_SOFTNESS
        self._softness = shares.clip(least, _SOFTNESS).clip(max=pool.even)
        self._second, weights = self._second_opinion()
        self._second_left_out = [self._second.left_out(labelled)] if self._second else []
        self._passages = None
        if pool.passages:
            self._passages = PassageScores(pool.passages, known.readings, given)
            self._second_left_out.append(self._passages.left_out())
        self._weights = [*weights, *[_PASSAGE] * bool(self._passages), *of_votes]
        typical = np.flatnonzero(blend.is_typical)
        self._judged = typical[landmarks(len(typical), _MOST_JUDGED)]
        self._all_heard = (True,) * len(known.votes)
        self._calibrations = {self._all_heard: self._calibrated(self._all_heard)}

    def probabilities(self, readings: Sequence[Reading], k_shot: KShot | None = None) -> Floats:
        """(items, classes)."""
        return self.probabilities_of(self._pool.features(readings), readings, k_shot)

    def k_shot_gain(self, held_out: Sequence[Scores | None]) -> float:
        without = self._calibrations[self._all_heard]
        return self._calibrated(self._all_heard, held_out).log_posterior - without.log_posterior

    def guesses(self, readings: Sequence[Reading], k_shot: KShot | None) -> list[Prediction]:
        return self.decide(self.probabilities(readings, k_shot))

    def left_out_probabilities(self) -> Floats:
        """(labelled items, classes): what is thought of each without its own label."""
        heard = self._voters.heard(self._known.items)
        return self._probabilities(self._left_out(heard), heard)

    def decide(self, probabilities: Floats) -> list[Prediction]:
        rows = zip(self.decision.chosen(probabilities), probabilities, strict=True)
        guess_of = self._pool.classes.guess_of
        return [Prediction(*guess_of(np.flatnonzero(chosen), row), row) for chosen, row in rows]

    def likely_answers(self, reading: Reading) -> list[Answer]:
        order = (-self.probabilities([reading])[0]).argsort()
        return [self._pool.classes.answer_of(int(label)) for label in order]

    def probabilities_of(
        self, features: Features, readings: Sequence[Reading], k_shot: KShot | None = None
    ) -> Floats:
        heard = self._voters.heard(items := [reading.item for reading in readings])
        opinions = self._opinions(self._voters.added(features, items, heard), readings)
        if not k_shot:
            return self._probabilities(opinions, heard)
        opinions = np.stack([*opinions, self._k_shot_opinion(k_shot.asked)])
        return self._probabilities(opinions, heard, k_shot.held_out)

    def deciding_passage(self, reading: Reading, answer: Answer) -> str | None:
        if not (self._passages and reading.first(Use.PASSAGES).size):
            return None
        label = int(self._pool.classes.shares([answer])[0].argmax())
        return self._passages.deciding(reading, label)

    def pool_probabilities(self) -> Floats:
        return self._on_pool

    def pool_beliefs(self) -> Floats:
        several = float(np.mean(self._given.sum(axis=1) > 1)) if len(self._given) else 0.0
        return self._pool.classes.for_selection(self._on_pool, several)

    def pool_usefulness(self) -> Floats:
        return self._usefulness

    def search(self) -> Exploration | None:
        near = self._pool.pool.views[0], self._pool.centred, self._known.readings
        return self._scarcity.search(self._on_pool, lambda: 1 - closeness(*near))

    def rare_directions(self) -> list[Floats]:
        examples = self._given.T @ self._labelled.views[0]
        rare = self._scarcity.rare(self._on_pool[self._pool.usual].mean(axis=0))
        return list(unit_rows(self._pool.names + examples)[rare])

    @cached_property
    def _scarcity(self) -> Scarcity:
        return Scarcity(self._given, self._pool.classes.unusual)

    @cached_property
    def _rows(self) -> Indices:
        """Each labelled item's row in the pool, or -1."""
        return np.array([self._pool.rows.get(item, -1) for item in self._known.items], dtype=int)

    @cached_property
    def _on_pool(self) -> Floats:
        """A labelled item goes without its own label, so that it stands for unlabelled ones."""
        voters, held = self._voters, (self._rows >= 0) & self._blend.is_typical
        opinions = self._opinions(voters.pool, self._pool.readings)
        opinions[:, self._rows[held]] = self._left_out(voters.heard(self._known.items))[:, held]
        return self._probabilities(opinions, voters.heard_on_pool)

    @cached_property
    def decision(self) -> Decision:
        classes = self._pool.classes
        most = int(self._given.sum(axis=1).max(initial=1)) if classes.allows_several else None
        aim = "accuracy" if self._pool.is_symmetric else classes.aim
        return Decision(self._on_pool[self._pool.usual], aim, most, self._given.sum(axis=0) > 0)

    @cached_property
    def _usefulness(self) -> Floats:
        pool, margins = self._pool.pool, self.decision.margins(self._on_pool)
        if self._pool.classes.allows_several:
            # Nearly every item is in doubt about some label, so all count alike, in a random order.
            margins = 1e-3 * np.random.default_rng(len(self._given)).random(len(pool))
        return usefulness(self._blend, pool, margins, np.setdiff1d(range(len(pool)), self._rows))

    def _second_opinion(self) -> tuple[Centres | SelfTraining | None, list[Weight]]:
        """What draws on the unlabelled items, and the expected weight of every opinion."""
        pool, several = self._pool, self._pool.classes.allows_several
        if pool.classes.is_shortlisted:
            sample, labelled = pool.pool.views[0][pool.usual], self._labelled.views[0]
            centres = Centres(sample, pool.names, labelled, self._given)
            return centres, _SEVERAL_WITH_CENTRES if several else _WITH_CENTRES
        if several:  # soft labels would pull every item towards one class
            return None, _SEVERAL
        if self._blend.is_exact and not pool.is_symmetric:  # with more labels it adds nothing
            return SelfTraining(self._sample, self._blend), _SELF_TRAINED
        return None, _ALONE

    def _opinions(self, features: Features, readings: Sequence[Reading]) -> Floats:
        second = [self._second.opinions(features)] if self._second else []
        second += [self._passages.opinions(readings)] if self._passages else []
        links = self._links(self._blend.beliefs(features))
        return np.stack([*links, *second, *self._voters.opinions(features)])

    def _left_out(self, heard: NDArray[np.bool_]) -> Floats:
        """The opinions of each labelled item without its label, had only these sources answered."""
        features = self._voters.added(self._labelled, self._known.items, heard)
        links = self._links(self._blend.prior(features) + self._learnt)
        return np.stack([*links, *self._second_left_out, *self._voters.opinions(features)])

    def _links(self, beliefs: Floats) -> list[Floats]:
        """Beliefs, in the forms that log-odds are a sum of."""
        even, softness, least = self._pool.even, self._softness, self._softness * _LEAST_BELIEF

        def logged(belief: Floats) -> Floats:
            return np.asarray(np.log(softness * np.logaddexp(0, belief / softness) + least))

        if self._pool.classes.allows_several:
            return [logged(even + beliefs) - logged(1 - even - beliefs)]
        return [logged(even + beliefs), (2 * even) ** -_GROWTH * beliefs]

    def _k_shot_opinion(self, found: Sequence[Scores | None]) -> Floats:
        """An item that has no k-shot reading gets an opinion that says nothing."""
        opinions = np.zeros((len(found), self._given.shape[1]))
        for row, scores in zip(opinions, found, strict=True):
            row += scores.log_probs - scores.log_probs.mean() if scores else 0
        return opinions

    def _calibrated(
        self, heard: tuple[bool, ...], held_out: Sequence[Scores | None] | None = None
    ) -> Calibration:
        """For items that just these sources have answered. The fewer, the less sure we may be."""
        left_out, weights = self._left_out(self._heard & np.array(heard, bool)), self._weights
        if held_out is not None:
            left_out = np.stack([*left_out, self._k_shot_opinion(held_out)])
            weights = [*weights, _K_SHOT]
        rows, several = self._judged, self._pool.classes.allows_several
        has_bias = not self._pool.is_symmetric
        return Calibration(left_out[:, rows], self._given[rows], weights, several, has_bias)

    def _probabilities(
        self,
        opinions: Floats,
        heard: NDArray[np.bool_],
        held_out: Sequence[Scores | None] | None = None,
    ) -> Floats:
        found, made = np.empty(opinions.shape[1:]), self._calibrations if held_out is None else {}
        for own in set(map(tuple, heard.tolist())):
            if own not in made:
                made[own] = self._calibrated(own, held_out)
            rows = (heard == own).all(axis=1)
            found[rows] = made[own].probabilities(opinions[:, rows])
        found[:, self._barred] = 0
        return found if self._pool.classes.allows_several else found / found.sum(1, keepdims=True)


def _first_run(given: Floats) -> int:
    """How many of the first answers share a class, if too many to be chance.

    People often begin with what a search or a sorted file gave them. Of two classes, though, one is
    often that common.
    """
    run = int(np.cumprod(given[:_LONGEST_RUN], axis=0).sum(axis=0).max())
    return run if run >= _SHORTEST_RUN and given.shape[1] > 2 else 0
