"""Merging two papers by hand, and undoing that, loses no record and no decision."""

from collections import Counter

import pytest

from adaicl_backend.bibliography.paper import Paper
from adaicl_backend.errors import AdaICLError
from tests.backend.reviews import Review, export, record


def doubtful(folder, **choices):
    """The first two have the same text, and different DOIs."""
    file = export(folder, "a.ris", record(1), record(1, DO="10.1000/other"), record(3))
    return Review(folder, file, **{"screeners": 2} | choices)


def held(review):
    """By each task's records: how many screeners it needs, and its decisions."""
    found = {}
    for task in review.studio.tasks(1):
        dois = tuple(one.doi[8:] for one in Paper.of_task(task.data).references)
        own = (
            (one.annotator, one.result[0]["value"]["choices"][0] + "!" * one.ground_truth)
            for one in task.annotations
        )
        assert dois not in found
        found[dois] = task.overlap, Counter(own)
    return found


def decide(review, task, *labels):
    """One for each screener. A ! marks the one that settled their conflict."""
    for person, label in enumerate(labels, 1):
        if label:
            review.write(task, label.strip("!"), person, ground_truth="!" in label)
    return review.sync().work()


def test_two_papers_with_one_text_are_both_screened(tmp_path):
    review = doubtful(tmp_path)
    review.press("/papers", "They are two")
    review.answer(1)
    assert review.figures()["methods"]["texts"] == 3
    assert not review.start(tmp_path / "a.ris", blind=True).page("/papers").find_class("doubtful")
    review.press("/papers", "Undo")
    assert review.page("/papers").find_class("doubtful")


@pytest.mark.parametrize(
    ("first", "second", "merged"),
    [
        (["exclude", "exclude"], ["include"], ["include", "exclude"]),
        (["exclude"], ["include"], ["include"]),
        (["exclude"], ["", "exclude"], ["exclude", "exclude"]),
        (["include", "exclude!"], ["include"], ["include", "exclude"]),
        (["include", "exclude!"], ["exclude!", "include"], ["include", "exclude!"]),
    ],
)
def test_a_merge_keeps_the_decisions_and_can_be_undone(tmp_path, first, second, merged):
    review = decide(decide(doubtful(tmp_path), 1, *first), 2, *second)
    before = held(review)
    review.press("/papers", "They are one")
    assert held(review)["1", "other"] == (2, Counter(enumerate(merged, 1)))
    assert review.flow()["Duplicate records"] == 1
    review.press("/papers", "Undo")
    assert held(review) == before
    assert review.figures()["methods"]["texts"] == 3
    assert review.page("/papers").find_class("doubtful")


def test_an_undone_merge_with_a_known_paper_needs_two_screeners_again(tmp_path):
    review = decide(doubtful(tmp_path, known=[("10.1000/other",)]), 1, "include")
    before = held(review)
    review.press("/papers", "They are one")
    assert held(review)["1", "other"][0] == 1
    review.press("/papers", "Undo")
    assert held(review) == before


@pytest.mark.parametrize(
    ("presses", "call"),
    [
        (["They are one", "They are one", "Undo"], "restore_annotation"),
        (["They are one", "They are one", "Undo"], "delete_task"),
        (["They are one", "They are two"], "delete_task"),
        (["They are one", "Undo", "Undo"], "restore_annotation"),
        (["They are one", "Undo", "Undo"], "delete_annotation"),
        (["They are one", "Undo", "Undo"], "update_task"),
    ],
)
def test_a_step_that_is_cut_short_loses_and_doubles_nothing(tmp_path, monkeypatch, presses, call):
    def away(*_):
        raise AdaICLError("Label Studio is away.")

    review = decide(decide(doubtful(tmp_path), 1, "exclude", "exclude"), 2, "include", "exclude")
    before, failing = held(review), presses.count("Undo") == 2
    for at, words in enumerate(presses):
        if at == failing:
            monkeypatch.setattr(review.studio, call, away)
            with pytest.raises(AssertionError, match="is away"):
                review.press("/papers", words)
            monkeypatch.undo()
        else:
            review.sync().press("/papers", words)
    assert held(review) == before
    assert review.flow()["Records identified"] == 3


def test_an_undone_merge_leaves_a_hit_in_its_place_in_the_stopping_test(tmp_path):
    def served():
        records = review.project.session.study.records
        return records.screened("include", 0)

    review = doubtful(tmp_path, screeners=1)
    for _ in range(3):
        review.answer(review.serve()[0], "include")
    before = served()
    review.press("/papers", "They are one")
    review.press("/papers", "Undo")
    assert served() == before
    assert len(before) == 3
    review.restart()
    assert served() == before
