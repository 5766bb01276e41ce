import re
from pathlib import Path

import numpy as np
import pytest
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from adaicl_core import AdaICLClassifier, Labeller
from tests.fakes import TOPICS, FakeEmbedder, FakeModel, texts, topic_of

TEXTS = texts(30)


def labeller(of=TEXTS, labels=TOPICS, **options):
    return Labeller(of, labels, model=FakeModel(), embedder=FakeEmbedder(), **options)


def test_the_example_in_the_docs_prints_what_the_docs_say(capsys):
    page = (Path(__file__).parents[2] / "docs" / "python.md").read_text(encoding="utf-8")
    code, printed = re.findall(r"```(?:python|text)\n(.*?)```", page, re.DOTALL)[:2]
    exec(code, {})
    assert capsys.readouterr().out == printed


@pytest.mark.parametrize("examples", [0, 3])
def test_teaching_overrules_the_model_and_forgetting_undoes_it(examples):
    learner = labeller(examples=examples)
    before = learner.predict(["food news"])
    for _ in range(4):
        for position in learner.next_batch(3):
            learner.teach(position, TOPICS[topic_of(TEXTS[position]) - 1])
    assert len(learner.labels) == 12
    assert (before[0].label, learner.predict(["food news"])[0].label) == ("food", "money")
    for position in learner.labels:
        learner.forget(position)
    assert learner.predict(["food news"]) == before


def test_a_taught_text_and_its_copy_get_the_label_and_leave_the_queue():
    learner = labeller([*TEXTS[:4], TEXTS[0]])
    learner.teach(4, "food")
    predictions = learner.predict()
    assert predictions[0] == predictions[4] == ("food", 1)
    assert learner.labels == {0: "food"}
    assert sorted(learner.next_batch(9)) == [1, 2, 3]


def test_a_prediction_is_a_named_pair():
    (found,) = labeller().predict(["food news"])
    changed = found._replace(confidence=1)
    assert (changed._asdict(), changed.probabilities) == ({"label": "food", "confidence": 1}, None)


def test_pairs_and_descriptions_reach_the_prompt():
    model, labels = FakeModel(), {"same": "one meaning", "different": ""}
    Labeller([("a", "b")], labels, "Alike?", model=model, embedder=FakeEmbedder())
    assert model.seen == [
        "Text: a\nText 2: b\nAlike?\nOPTIONS:\n- same: one meaning\n- different\n"
    ]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"of": []}, "no texts"),
        ({"of": "one text"}, "not one string"),
        ({"of": ["a", float("nan")]}, "text 1 is not a string"),
        ({"of": ["a", ("b", "c")]}, "text 1 has 2 part"),
        ({"labels": ["a", "a"]}, "two label names"),
        ({"strategy": "best"}, "no strategy 'best'"),
        ({"metric": "f2"}, "no metric 'f2'; choose one of: macro-f1, accuracy"),
        ({"hard_share": 2}, "hard_share"),
        ({"neighbors": 2}, "neighbors"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises((TypeError, ValueError), match=message):
        labeller(**arguments)


def test_an_unknown_label_is_named():
    with pytest.raises(ValueError, match="'news' is not one of the labels: sport, money, food"):
        labeller().teach(0, "news")


@pytest.mark.parametrize("examples", [0, 3])
def test_a_loaded_labeller_is_the_one_that_was_saved(tmp_path, examples):
    saved = labeller([*TEXTS, TEXTS[0]], examples=examples, strategy="random", seed=3)
    for position in saved.next_batch(6):
        saved.teach(position, TOPICS[topic_of(saved.texts[position]) - 1])
    saved.save(tmp_path)
    loaded = Labeller.load(tmp_path, model=FakeModel(), embedder=FakeEmbedder())
    assert (loaded.texts, loaded.labels) == (saved.texts, saved.labels)
    assert loaded.next_batch(5) == saved.next_batch(5)
    assert loaded.predict(["food news", *TEXTS]) == saved.predict(["food news", *TEXTS])
    with pytest.raises(FileExistsError, match="exists already"):
        loaded.save(tmp_path)


def test_probabilities_agree_with_the_predictions():
    learner = labeller()
    learner.teach(0, "food")
    rows = learner.predict_proba()
    assert rows.sum(axis=1) == pytest.approx(1)
    shown = [row[TOPICS.index(one.label)] for row, one in zip(rows, learner.predict(), strict=True)]
    assert shown == pytest.approx([one.confidence for one in learner.predict()])
    assert (rows[0].tolist(), learner.predict_proba([]).shape) == ([0, 0, 1], (0, 3))


def test_the_estimator_works_in_a_pipeline_and_with_unlabelled_texts():
    classifier = AdaICLClassifier(model=FakeModel(), embedder=FakeEmbedder())
    codes = [10 * topic_of(text) for text in TEXTS]
    pipeline = make_pipeline(FunctionTransformer(np.char.lower), classifier)
    shouted = np.char.upper(TEXTS)
    assert cross_val_score(pipeline, shouted, codes, cv=2, scoring="roc_auc_ovr").min() == 1
    assert classifier.fit(TEXTS, codes[:9] + [None] * 21).predict(TEXTS).tolist() == codes


def test_the_estimators_prediction_is_its_likeliest_class_also_where_one_is_rare():
    notes = [f"note {number}" for number in range(150)]
    classifier = AdaICLClassifier(model=FakeModel(), embedder=FakeEmbedder())
    classifier.fit(notes[:90], [int(number % 6 == 0) for number in range(90)])
    rows, predicted = classifier.predict_proba(notes[90:]), classifier.predict(notes[90:])
    assert (classifier.labeller_.predict_proba(notes[90:]).argmax(axis=1) != predicted).any()
    assert rows.argmax(axis=1).tolist() == predicted.tolist()
    assert rows.sum(axis=1) == pytest.approx(1)


@pytest.mark.parametrize(
    ("labels", "names", "classes", "taught"),
    [
        ([0, 1, 2, -1], None, [0, 1, 2], 3),
        ([0, 1, -1, -1], {0: "sport", 1: "money"}, [0, 1], 2),
        ([1, -1, 1, -1], None, [-1, 1], 4),
        ([0, 1, -1, -1], {0: "sport", 1: "money", -1: "food"}, [-1, 0, 1], 4),
    ],
)
def test_minus_one_marks_an_unlabelled_text_unless_it_is_a_class(labels, names, classes, taught):
    classifier = AdaICLClassifier(names=names, model=FakeModel(), embedder=FakeEmbedder())
    classifier.fit(TEXTS[:4], labels)
    assert (classifier.classes_.tolist(), len(classifier.labeller_.labels)) == (classes, taught)


def test_minus_one_beside_zero_and_one_needs_names():
    with pytest.raises(ValueError, match="Give `names`"):
        AdaICLClassifier().fit(TEXTS[:3], [-1, 0, 1])
