"""How far the search for one class has come. It counts distinct texts."""

from collections.abc import Mapping
from itertools import accumulate
from typing import NamedTuple

from adaicl_core.questions.choice import Choice
from adaicl_core.records.records import Records
from adaicl_core.review.recall import Recall, Screening
from adaicl_core.types import Item, Prediction


class SearchProgress(NamedTuple):
    """The figures of a search."""

    screening: Screening
    recall: Recall | None  # None until something is found
    curve: list[int]  # how many tasks people had given the label, after each label


def screening(records: Records, name: str) -> Screening:
    """Only texts that were served likeliest first enter the test.

    A long run of misses proves nothing if it came from a sorted file or from another order, and
    nothing about tasks that were imported after it.
    """
    question, replies, label = records.question, records.replies, records.names.index(name)
    assert isinstance(question, Choice)
    tasks_of, outdated = replies.tasks.tasks_of, records.outdated
    given = {item for item, one in replies.item_labels.items() if label in question.classes_of(one)}
    undecided = {i for i in replies.undecided if label in records.possible(tasks_of[i][0]).maybe}
    undecided |= {item for item in outdated if label in outdated[item]}
    unread = tasks_of.keys() - replies.left_at.keys()
    served = records.screened(name, max((tasks_of[item][0] for item in unread), default=0))
    hits = tuple(item in given or item in undecided for item in served if item not in unread)
    return Screening(hits, len(given - outdated.keys()), len(unread), len(undecided))


def progress(records: Records, name: str, guesses: Mapping[Item, Prediction]) -> SearchProgress:
    question, replies, label = records.question, records.replies, records.names.index(name)
    assert isinstance(question, Choice)
    found = screening(records, name)
    unread = (one.probabilities for item, one in guesses.items() if item not in replies.left_at)
    chances = [float(one[label]) for one in unread if one is not None]
    expected = found.unread * (sum(chances) / len(chances) if chances else 1)
    curve = [*accumulate(int(label in question.classes_of(a)) for a in replies.labels.values())]
    return SearchProgress(found, found.recall(expected) if found.found else None, curve)
