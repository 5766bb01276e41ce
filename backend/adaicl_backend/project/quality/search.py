"""How far the search for one class has come."""

from itertools import accumulate
from typing import NamedTuple

from adaicl_backend.project.learning.snapshot import Snapshot
from adaicl_backend.storage.journal import Journal
from adaicl_core.questions.choice import Choice
from adaicl_core.review import Advice, Review
from adaicl_core.review.advice import advise_search
from adaicl_core.review.recall import Recall, Screening


class SearchProgress(NamedTuple):
    """The figures of a search."""

    found: int  # tasks that people gave the label
    recall: Recall | None  # None until something is found
    advice: Advice
    curve: list[int]  # how many were found after each label


class Search:
    """The journal holds the tasks that were served likeliest first. Only they enter the test.

    A long run of misses proves nothing if it came from a sorted file or from another order, and
    nothing about tasks that were imported after it.
    """

    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self._latest: tuple[object, SearchProgress] | None = None

    def note_served(self, now: Snapshot, task: int) -> None:
        if now.sought is not None and _ranks_everything(now):
            name = now.labeling.class_names[now.sought]
            self._journal.add_screened(task, name, now.texts.newest)

    def progress(self, now: Snapshot, found: Review | None, target: float) -> SearchProgress | None:
        """None unless a class is sought."""
        if now.sought is None:
            return None
        made_from = now.answers, now.sought, now.pool, id(found), target
        if not (latest := self._latest) or latest[0] != made_from:
            latest = self._latest = made_from, self._progress(now, now.sought, found, target)
        return latest[1]

    def _progress(
        self, now: Snapshot, label: int, found: Review | None, target: float
    ) -> SearchProgress:
        task, name, texts = now.labeling.question, now.labeling.class_names[label], now.texts
        assert isinstance(task, Choice)
        is_hit = {item: label in task.classes_of(answer) for item, answer in now.labels.items()}
        unread = texts.tasks_of.keys() - is_hit.keys()
        newest = max((texts.tasks_of[item][0] for item in unread), default=0)
        read = dict.fromkeys(map(texts.item_of.get, self._journal.screened(name, newest)))
        hits = [is_hit[item] for item in read if item in is_hit]
        screening = Screening(hits, sum(is_hit.values()), len(unread))
        advice = advise_search(screening, target, name)
        if unread and not _ranks_everything(now):
            advice = Advice(
                "go on",
                f"The queue is drawn from {len(now.pool or ()):,} of the texts. A stop can be "
                "advised once the model has read them all, up to 20 times the working_set.",
            )
        known = found.evidence.probabilities if found and found.evidence else {}
        chances = [float(known[item][label]) for item in unread if item in known]
        expected = sum(chances) * len(unread) / len(chances) if chances else len(unread)
        curve = [*accumulate(int(label in task.classes_of(a)) for a in now.answers.labels.values())]
        recall = screening.recall(expected) if screening.found else None
        return SearchProgress(curve[-1] if curve else 0, recall, advice, curve)


def _ranks_everything(now: Snapshot) -> bool:
    """A part of the project can run dry while the other parts are still full."""
    return now.texts.is_whole and len(now.pool or ()) + len(now.unreadable) >= len(
        now.texts.tasks_of
    )
