import numpy as np
from sklearn.metrics import f1_score

from adaicl_core.estimators.decisions import Decision

RNG = np.random.default_rng(0)
SKEWED = RNG.dirichlet([4, 1, 0.2, 0.2], size=5000)
TRUTH = RNG.multinomial(1, SKEWED)


def test_each_aim_wins_by_its_own_score():
    macro, exact = (Decision(SKEWED, aim).chosen(SKEWED) for aim in ("macro-f1", "accuracy"))
    assert (exact.argmax(axis=1) == SKEWED.argmax(axis=1)).all()
    assert (macro.sum(axis=1) == 1).all()
    assert (exact * TRUTH).sum() > (macro * TRUTH).sum()
    assert f1_score(TRUTH, macro, average="macro") > f1_score(TRUTH, exact, average="macro") + 0.08


def test_no_class_takes_a_pool_of_close_calls():
    flat = RNG.dirichlet(np.full(20, 500), size=1000)
    assert Decision(flat, "macro-f1").chosen(flat).mean(axis=0).max() < 0.15


def test_a_class_with_no_chance_is_never_suggested():
    sure = np.repeat(np.eye(4)[:3] * 0.97 + [0.01, 0.01, 0.01, 0], 50, axis=0)
    assert not Decision(sure, "macro-f1").chosen(np.array([[1, 1, 1, 0]]) / 3)[0, 3]


def test_a_class_that_nothing_speaks_for_is_not_suggested_for_being_rare():
    lopsided = np.random.default_rng(0).dirichlet([200, 2, 2], size=500)
    assert not Decision(lopsided, "macro-f1").chosen(lopsided)[:, 1:].any()


def test_the_likeliest_texts_of_a_very_rare_class_are_suggested():
    chance = np.repeat([0.07, 0.008], [20, 980])
    pool = np.column_stack([1 - chance, chance])
    chosen = Decision(pool, "macro-f1", is_seen=True).chosen(pool)
    assert np.flatnonzero(chosen[:, 1]).tolist() == [*range(20)]


def test_several_labels_are_suggested_up_to_the_most_that_an_answer_held():
    pool, asked = RNG.beta(0.3, 1, size=(500, 4)), np.array([[0.9, 0.7, 0.8, 0.01]])
    found = [Decision(pool, "macro-f1", most).chosen(asked)[0].tolist() for most in (1, 2, 4)]
    assert found == [[1, 0, 0, 0], [1, 0, 1, 0], [1, 1, 1, 0]]
