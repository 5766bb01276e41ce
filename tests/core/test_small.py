"""The small model's rule, its network, its figures on the audits, and its place in a simulation."""

import numpy as np
import pytest
from sklearn.metrics import f1_score

from adaicl_core.learning.student import distilled, least_margin
from adaicl_core.models import DEFAULT_EMBEDDER, MULTILINGUAL_EMBEDDER
from adaicl_core.records.goal import Goal
from adaicl_core.review.audit_scores import audit_scores
from adaicl_core.simulation import Plan, PlanError
from adaicl_core.small.model import Lessons, Rule
from adaicl_core.small.network import base_for
from adaicl_core.types import Prediction
from benchmarks.untidy.people import People
from benchmarks.untidy.world import made_up
from tests.core.test_simulation import TEST, run
from tests.fakes import reader_of, texts, topic_of


def test_a_teacher_s_favour_for_a_rare_class_is_in_the_logits_and_not_in_the_probabilities(
    tiny_embedder,
):
    items = [(text,) for text in texts(90)]
    topics = [topic_of(text) for (text,) in items]
    taught = np.array([[0.9, 0.09, 0.01], [0.1, 0.89, 0.01], [0.6, 0.2, 0.2]])[topics]
    lessons = Lessons(items, taught, np.eye(3, dtype=bool)[topics], np.zeros(90, bool))
    network, rule, _ = distilled(reader_of(), lessons)
    assert network.model.config.num_hidden_layers == 3
    logits = network.outputs(items).logits
    assert logits.argmax(axis=1).tolist() == topics
    found = [one.probabilities for one in rule.predictions(logits)]
    np.testing.assert_allclose(found, taught, atol=0.08)


def test_several_labels_are_those_above_zero_up_to_the_limit():
    rule = Rule(allows_several=True, most=2, offsets=[0, 0, 0])
    found = rule.predictions(np.array([[1.0, 2, 3], [-1, 0.1, -1], [-3, -3, -3]]))
    assert [one.label for one in found] == [(1, 2), (1,), ()]
    assert found[2].confidence == pytest.approx(0.864, abs=0.001)


def test_a_student_leaves_its_closest_calls_until_it_agrees_with_the_teacher():
    taught = np.eye(2, dtype=bool)[np.arange(100) % 2]
    ours = np.vstack([~taught[:20], taught[20:]])
    assert least_margin(np.arange(1.0, 101), ours, taught) in (13, 14)
    assert least_margin(np.arange(1.0, 101), taught, taught) < 1


def test_an_embedder_that_is_no_bert_gives_way_to_the_default_for_the_language(tmp_path):
    (tmp_path / "config.json").write_text('{"model_type": "mpnet"}')
    german = [("Das Paket ist leider bis heute nicht bei mir angekommen.",)]
    assert base_for(str(tmp_path), german).name == MULTILINGUAL_EMBEDDER
    (tmp_path / "config.json").unlink()  # as with a static embedder
    assert base_for(str(tmp_path), [("Where is my parcel?",)]).name == DEFAULT_EMBEDDER


@pytest.mark.parametrize("test", [TEST, None], ids=["test rows", "a part of the rest"])
def test_a_simulation_scores_it(tiny_embedder, test):
    assert run(Plan(9, small=True), test=test)["small"] == {"score": 100, "macro_f1": 100}
    with pytest.raises(PlanError, match="small model cannot go with"):
        run(Plan(9, predictor="icl", small=True))


def scored_on_audits(seed, events, audits):
    """A model that has memorised all texts but the audited ones, beside its scores on new texts."""
    rng = np.random.default_rng(seed)
    people = People(made_up("good", 400, rng), frozenset(events), rng)
    people.pursue(Goal())
    people.label(20)
    people.label(audits, audits // 2)
    people.half_way()
    people.label(audits, audits // 2)
    truth = {item: people.truth[task] for task, item in people.items.items()}
    unseen = {i: own if rng.random() < (0.9, 0.8, 0.6, 0.3)[own] else 1 for i, own in truth.items()}
    audited, evidence = people.study.records.audited_items, people.study.reviewed().review.evidence
    guesses = {i: Prediction(unseen[i] if i in audited else truth[i], 1.0) for i in truth}
    rest = [item for item in people.items.values() if item not in people.study.replies.item_labels]
    right, given = ([one[item] for item in rest] for one in (truth, unseen))
    expected = np.mean(np.equal(right, given)), f1_score(right, given, average="macro")
    return audit_scores(evidence, guesses), expected


@pytest.mark.parametrize("events", [(), ("repeats", "skips", "second annotator", "import")])
def test_the_audits_scores_are_not_flattered_by_memorised_texts(events):
    scores, expected = scored_on_audits(0, events, 80)
    for found, truth in zip(scores, expected, strict=True):
        assert truth - 0.3 < found.low < truth < found.high < min(truth + 0.3, 0.99)
