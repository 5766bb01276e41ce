"""Familiarity, groups and differences, on vectors whose kinds are known."""

import numpy as np
import pytest
from safetensors.numpy import load_file

from adaicl_core.drift import DriftReference, SampledText
from adaicl_core.drift.reference import FILE
from adaicl_core.estimators.familiarity import Familiarity

WIDTH = 96
AXES = np.eye(WIDTH)


def around(rng, count, shift=0):
    return (2 * AXES[0] + shift + 0.3 * rng.standard_normal((count, WIDTH))).astype(np.float32)


def sampled(count, text="a text", **traits):
    return [SampledText((f"{text} {number:04}",), **traits) for number in range(count)]


@pytest.fixture(scope="module")
def reference():
    """One text in twenty is of a rare kind."""
    rng = np.random.default_rng(0)
    vectors = np.vstack([around(rng, 570), around(rng, 30, 2.5 * AXES[1])])
    items = [one.item for one in sampled(600)]
    return DriftReference.of(items, vectors, [["yes"], ["no"]] * 300)


def marks(reference, vectors):
    return reference.familiarity(vectors, reference.survey(vectors).groups) < 1


@pytest.mark.parametrize("count", [60, 1000], ids=["fewer texts than dimensions", "more"])
def test_few_new_texts_of_the_same_kind_are_unfamiliar_and_far_ones_all_are(count):
    rng = np.random.default_rng(1)
    each = [Familiarity.of(around(rng, count)) for _ in range(8)]
    assert 0.005 < np.mean([one(around(rng, 500)) < 1 for one in each]) < 0.06
    assert each[0](around(rng, 50, -4 * AXES[0])).max() < 0.1


def test_too_few_texts_give_no_summary_and_equal_ones_a_usable_one():
    assert Familiarity.of(around(np.random.default_rng(0), 49)) is None
    same = DriftReference.of([one.item for one in sampled(60)], np.tile(AXES[0], (60, 1)))
    assert marks(same, AXES[:2]).tolist() == [False, True]
    assert same.survey([]).groups == []


def test_texts_that_each_look_usual_are_marked_as_a_group(reference):
    rng = np.random.default_rng(2)
    vectors = np.vstack([around(rng, 400), around(rng, 100, 1.8 * AXES[2] + 0.7 * AXES[0])])
    assert (reference.familiarity(vectors[400:]) < 1).mean() < 0.3
    found = marks(reference, vectors)
    assert found[:400].mean() < 0.05 < 0.9 < found[400:].mean()


def test_a_file_full_of_a_rare_kind_that_the_project_has_is_familiar(reference):
    assert marks(reference, around(np.random.default_rng(3), 300, 2.5 * AXES[1])).mean() < 0.2


def test_a_text_that_is_marked_by_itself_needs_no_group(reference):
    rng = np.random.default_rng(4)
    survey = reference.survey(np.vstack([around(rng, 200), around(rng, 50, -4 * AXES[0])]))
    assert (survey.groups, survey.is_strange) == ([], True)


@pytest.mark.parametrize(
    ("other", "expected"),
    [
        (sampled(100, labels=["yes"], is_unfamiliar=True), ("unfamiliar", "")),
        (sampled(100, "a longer text", labels=["no"]), ("longer", "11")),
        (sampled(100, "a", labels=["no"]), ("shorter", "11")),
        (sampled(100, "Die Lieferung ist leider nicht angekommen"), ("language", "de")),
        (sampled(400, "b text", labels=["yes"]), ("label", "yes")),
    ],
)
def test_each_kind_of_difference_is_named(reference, other, expected):
    usual = sampled(200, labels=["yes"]) + sampled(200, labels=["no"])
    assert reference.profile.differences(usual) == []
    assert expected in [one[:2] for one in reference.profile.differences(usual + other)]


def test_neither_chance_in_a_few_texts_nor_a_trifle_in_many_is_a_difference(reference):
    for yes, no in ((8, 2), (2800, 2200)):
        texts = sampled(yes, labels=["yes"]) + sampled(no, labels=["no"])
        assert reference.profile.differences(texts) == []


def test_its_file_gives_the_same_marks_and_holds_nothing_of_a_single_text(reference, tmp_path):
    assert DriftReference.read(tmp_path) is None
    (path := tmp_path / FILE).write_bytes(reference.files()[FILE])
    again, vectors = (
        DriftReference.read(tmp_path),
        around(np.random.default_rng(5), 99, 2 * AXES[2]),
    )
    assert (again.survey(vectors), again.profile) == (reference.survey(vectors), reference.profile)
    assert b"a text" not in path.read_bytes()
    assert max(map(len, load_file(path).values())) == WIDTH
    path.write_bytes(b"x")
    with pytest.raises(ValueError, match="damaged"):
        DriftReference.read(tmp_path)
