import numpy as np
import pytest

from adaicl_core.estimators import KShot
from adaicl_core.learning.learner import Learner
from adaicl_core.learning.pool import Pool
from adaicl_core.selection import DEFAULT_STRATEGY, STRATEGIES
from adaicl_core.sources.cache import MemoryCache
from adaicl_core.types import Scores
from tests.fakes import TASK, FakeEmbedder, FakeModel, reader_of, texts, topic_of

READER = reader_of(TASK, FakeEmbedder(), FakeModel(), MemoryCache())
ITEMS = [(text,) for text in texts(60)]
READINGS = dict(zip(ITEMS, READER.read(ITEMS), strict=True))
TRUTH = np.array([topic_of(text) for (text,) in ITEMS])


def new_learner(readings=READINGS):
    return Learner(Pool(TASK, readings, READER.prompter.names), STRATEGIES[DEFAULT_STRATEGY])


def teach(learner, items, shift=0):
    for item in items:
        learner.teach(item, READINGS[item], (topic_of(item[0]) + shift) % 3)


def beliefs(learner):
    return learner.fit.probabilities(list(READINGS.values()))


def with_k_shot(learner, log_probs, held_out):
    """One item's beliefs after each of three k-shot readings."""
    k_shot = KShot(list(map(Scores, log_probs)), list(map(Scores, held_out.values())))
    return learner.fit.probabilities([READINGS[ITEMS[30]]] * 3, k_shot)


def test_it_suggests_before_any_label_even_from_embeddings_alone():
    embedded = READER.read(ITEMS, READER.quick)
    learner = new_learner(dict(zip(ITEMS, embedded, strict=True)))
    assert (learner.fit.probabilities(embedded).argmax(axis=1) == TRUTH).all()
    assert len(learner.rank(10)) == 10


def test_labels_that_it_chose_overrule_a_model_that_is_always_wrong():
    learner = new_learner()
    for _ in range(12):
        teach(learner, learner.rank(1), shift=1)
    assert np.mean(beliefs(learner).argmax(axis=1) == (TRUTH + 1) % 3) > 0.9
    np.testing.assert_allclose(beliefs(learner).sum(axis=1), 1, atol=1e-5)


def test_an_edit_and_a_delete_leave_no_trace():
    corrected, direct = new_learner(), new_learner()
    teach(corrected, ITEMS[:6], shift=1)
    corrected.rank(1)
    corrected.forget(ITEMS[0])
    teach(corrected, ITEMS[1:6])
    teach(direct, ITEMS[1:6])
    np.testing.assert_allclose(beliefs(corrected), beliefs(direct), atol=1e-6)
    assert corrected.rank(10) == direct.rank(10)
    asked = ITEMS[9], READINGS[ITEMS[9]], 10
    assert corrected.nearest_examples(*asked) == direct.nearest_examples(*asked)


def test_the_nearest_examples_come_first_and_an_item_never_sees_itself():
    learner = new_learner()
    teach(learner, ITEMS[:9])
    examples = learner.nearest_examples(ITEMS[0], READINGS[ITEMS[0]], 5)
    assert len(examples) == 5
    assert {example.item for example in examples[:2]} == {ITEMS[3], ITEMS[6]}
    assert ITEMS[0] not in {example.item for example in examples}


def test_the_ranking_leaves_out_what_is_labelled_excluded_or_in_hand():
    learner = new_learner()
    teach(learner, ITEMS[:2])
    assert set(learner.rank(99, excluded=ITEMS[2:4], in_hand=ITEMS[4:6])) == set(ITEMS[6:])


def test_a_copy_learns_alone():
    learner = new_learner()
    teach(learner, ITEMS[:3])
    before = beliefs(learner)
    teach(learner.copy(), ITEMS[:9], shift=1)
    assert len(learner.labels) == 3
    np.testing.assert_array_equal(beliefs(learner), before)


def test_a_k_shot_reading_counts_as_far_as_it_was_right_on_the_labels():
    rng, learner = np.random.default_rng(0), new_learner()
    for item in ITEMS[:20]:
        learner.teach(item, READINGS[item], int(rng.integers(3)))

    def beliefs_for_each_reading(shift):
        sure = np.log(np.eye(3) * 0.97 + 0.01)
        held_out = {item: sure[(label + shift) % 3] for item, label in learner.labels.items()}
        return with_k_shot(learner, sure, held_out)

    assert beliefs_for_each_reading(shift=0).argmax(axis=1).tolist() == [0, 1, 2]
    assert np.ptp(beliefs_for_each_reading(shift=1), axis=0).max() < 0.05


def test_neighbours_outvote_a_trusted_k_shot_reading():
    learner, sure = new_learner(), np.log(np.eye(3) * 0.97 + 0.01)
    teach(learner, ITEMS[:20], shift=1)
    held_out = {item: sure[label] for item, label in learner.labels.items()}
    found = with_k_shot(learner, sure, held_out)
    assert found.argmax(axis=1).tolist() == [(TRUTH[30] + 1) % 3] * 3


def test_a_pool_of_one_works():
    learner = new_learner({ITEMS[0]: READINGS[ITEMS[0]]})
    assert learner.rank(5) == ITEMS[:1]
    teach(learner, ITEMS[:1])
    assert learner.rank(5) == []
    assert np.isfinite(beliefs(learner)).all()


def test_an_unknown_label_is_refused():
    with pytest.raises(ValueError, match="label 3"):
        new_learner().teach(ITEMS[0], READINGS[ITEMS[0]], 3)
