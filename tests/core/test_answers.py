"""What is particular to one kind of task."""

import numpy as np
import pytest

from adaicl_core.estimators.views import unit_rows
from adaicl_core.learning.learner import Learner
from adaicl_core.learning.pool import Pool
from adaicl_core.questions import FreeText, Label, MultiChoice, Number, SingleChoice, Spans
from adaicl_core.questions.free_text import rouge_l, same_final_number
from adaicl_core.selection import DEFAULT_STRATEGY, STRATEGIES
from adaicl_core.sources.cache import MemoryCache
from adaicl_core.text.words import word_bounds
from adaicl_core.types import Example, Scores, Span
from tests.fakes import TOPICS, FakeEmbedder, FakeEncoder, FakeModel, reader_of, reading_of, texts

MANY = SingleChoice(tuple(map(Label, [*TOPICS, *(f"code {n}" for n in range(497))])))


def learner_for(task, readings, names=None, strategy=DEFAULT_STRATEGY):
    return Learner(Pool(task, readings, names), STRATEGIES[strategy])


def skewed_classes(names_help):
    """Sixty clusters, of which ten hold five sixths of the items."""
    rng = np.random.default_rng(0)
    centres, truth = rng.normal(size=(60, 48)), np.repeat(range(60), [50] * 10 + [2] * 50)
    points = unit_rows(centres[truth] + 0.6 * rng.normal(size=(600, 48))).astype(np.float32)
    names = unit_rows(names_help * centres + rng.normal(size=(60, 48))).astype(np.float32)
    return {(str(row),): reading_of(points[row]) for row in rng.permutation(600)}, names, truth


@pytest.mark.parametrize("names_help", [1, 0])
def test_selection_finds_rare_classes_that_random_order_misses(names_help):
    readings, names, truth = skewed_classes(names_help)

    def classes_found(strategy):
        learner = learner_for(SingleChoice(MANY.labels[:60]), readings, names, strategy)
        for _ in range(80):
            (item,) = learner.rank(1)
            learner.teach(item, readings[item], int(truth[int(item[0])]))
        return len(set(learner.labels.values()))

    assert classes_found("random") < 30
    assert classes_found(DEFAULT_STRATEGY) > 45


def test_a_shortlist_holds_the_nearest_names_and_the_examples_labels():
    reader = reader_of(MANY, FakeEmbedder(), FakeModel(), MemoryCache())
    prompt = reader.prompter.prompt(("money today",), [Example(("other",), 400)])
    assert {1, 400} <= set(prompt.options)
    assert prompt.text.count("\n- ") == len(prompt.options) <= 9
    (scores,) = reader.prompter.read_k_shot([prompt])
    assert set(np.flatnonzero(scores.log_probs > scores.log_probs.min())) == set(prompt.options)


def test_a_shortlists_reading_counts_as_far_as_it_was_right_on_the_labels():
    readings, names, _ = skewed_classes(names_help=0)
    learner, (asked, *others) = (
        learner_for(SingleChoice(MANY.labels[:60]), readings, names),
        readings,
    )
    for number, item in enumerate(others[:40]):
        learner.teach(item, readings[item], number % 4)

    def guesses(shift):
        sure = [Scores(row) for row in 20 * np.eye(60) - 20]
        held_out = {item: sure[(label + shift) % 4] for item, label in learner.labels.items()}
        found = (learner.guess({asked: readings[asked]}, held_out | {asked: s}) for s in sure[:4])
        return {guess.label for (guess,) in found}

    assert (len(guesses(shift=0)), len(guesses(shift=1))) == (4, 1)


def test_the_models_own_guess_holds_the_labels_near_its_likeliest():
    task, scores = MultiChoice(MANY.labels[:3]), Scores(np.log([0.35, 0.1, 0.4, 0.15]))
    assert task.model_guess(scores).label == (0, 2)
    assert MultiChoice(task.labels, most=1).model_guess(scores).label == (2,)
    assert task.score([(0, 1), ()], [(1, 2), (0,)]) == pytest.approx(2 / 5)


@pytest.mark.parametrize(
    ("task", "value", "known", "rounded"),
    [
        (Number(1, 5, 1), 5.7, [], 5),
        (Number(0, 5, 0.1), 0.29, [], 0.3),
        (Number(1, 9, 2), 4.2, [], 5),
        (Number(), 12.345, [3.0, 7.0], 12),
        (Number(), 12.347, [3.25], 12.35),
        (Number(low=0), -4, [3.0], 0),
    ],
)
def test_a_number_is_one_that_the_editor_takes(task, value, known, rounded):
    assert task.rounded(value, known) == rounded


def test_the_text_metrics():
    assert rouge_l("The cat, sat down!", "the black cat sat") == pytest.approx(3 / 4)
    assert rouge_l("猫坐着", "猫站着") == pytest.approx(2 / 3)
    assert same_final_number("3-2 is 1, so $1,200.", "#### 1200.0") == 1
    assert same_final_number("5-4", "4") == 1
    assert same_final_number("-4", "4") == same_final_number("none", "none") == 0


def written(confidences):
    items = [(text,) for text in texts(len(confidences))]
    vectors = FakeEmbedder().embed([text for (text,) in items])
    scores = [Scores(np.log([confidence]), text="plain") for confidence in confidences]
    return dict(zip(items, map(reading_of, vectors, scores, items), strict=True))


def test_the_least_likely_answer_is_the_hardest():
    readings = written([0.9, 0.2, 0.5])
    first, second, third = readings
    assert learner_for(FreeText(), readings, strategy="hardest").rank(3) == [second, third, first]


@pytest.mark.parametrize("label", ["guided", "plain"])
def test_examples_are_used_unless_they_are_seen_to_hurt(label):
    readings = written([0.5] * 3)
    learner, (known, asked, _) = learner_for(FreeText(), readings), readings
    learner.teach(known, readings[known], label)
    k_shot = dict.fromkeys(readings, Scores(np.zeros(1), text="guided"))
    assert learner.guess({asked: readings[asked]}, k_shot)[0].label == label


def test_words_keep_their_accents_and_emoji_stay_whole():
    text = " Zoe\u0308 👩‍👩‍👧, 北京 http://a.b/c\r\n"
    found = [text[start:end] for start, end in word_bounds(text)]
    assert found == ["Zoe\u0308", "👩‍👩‍👧", ",", "北", "京", "http://a.b/c"]


def suggested_spans(asked):
    """By a tagger that has learnt "sport" as a name, and "is", "a" and an apostrophe as none."""
    task, taught, asked = Spans((Label("a"),)), ("sport is a ' \u2019 s l O L",), (asked,)
    reader = reader_of(task, FakeEmbedder(), FakeModel(), MemoryCache(), FakeEncoder())
    readings = dict(zip((taught, asked), reader.read([taught, asked]), strict=True))
    learner = learner_for(task, readings)
    learner.teach(taught, readings[taught], (Span(0, 5, 0),))
    (guess,) = learner.guess({asked: readings[asked]})
    return [asked[0][span.start : span.end] for span in guess.label]


@pytest.mark.parametrize("name", ["O'sport", "O\u2019sport", "sport'a", "sport'sport"])
def test_a_name_with_an_apostrophe_is_one_span(name):
    assert suggested_spans(f"a {name} is {name}'s") == [name, name]


def test_quotes_endings_and_articles_stay_out_of_a_span():
    assert suggested_spans("a 'sport' is sport's l'sport L'sport") == ["sport"] * 4


@pytest.mark.parametrize("gap", ["\n", " \r\n ", "\r", "\u2029"])
def test_a_span_ends_with_its_line(gap):
    assert suggested_spans(f"a sport sport{gap}sport is") == ["sport sport", "sport"]


def test_spans_are_found_to_the_end_of_a_long_text():
    assert suggested_spans("is a " * 1500 + "sport") == ["sport"]


def test_a_run_of_words_is_one_span_until_its_label_changes():
    task = Spans((Label("a"), Label("b")))
    reader = reader_of(task, FakeEmbedder(), FakeModel(), MemoryCache(), FakeEncoder())
    taught, asked = ("the sport of money is a game",), ("😀 is sport sport money a",)
    readings = dict(zip((taught, asked), reader.read([taught, asked]), strict=True))
    learner = learner_for(task, readings)
    learner.teach(taught, readings[taught], (Span(4, 9, 0), Span(13, 18, 1)))
    (guess,) = learner.guess({asked: readings[asked]})
    assert guess.label[-2:] == (Span(5, 16, 0), Span(17, 22, 1))
