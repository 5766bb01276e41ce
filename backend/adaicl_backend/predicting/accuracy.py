"""How often a labeller is right on a file, by the audits of that file."""

import json
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from adaicl_backend.errors import AdaICLError
from adaicl_backend.labeling import Labeling
from adaicl_backend.labeling.opinions import cell_of
from adaicl_backend.predicting.audit import MOST_ROWS, NO_FIT, Drawn, Sheet
from adaicl_backend.predicting.drift import surveyed
from adaicl_backend.predicting.job import LabellingJob
from adaicl_backend.predicting.row_labeller import RowOutcome
from adaicl_backend.tables.cells import answer_in
from adaicl_backend.tables.rows import Cell, Row
from adaicl_core.progress import Progress
from adaicl_core.review.totals import Interval, clopper_pearson
from adaicl_core.review.words import counted, percent
from adaicl_core.types import Answer, Item


class Judged(NamedTuple):
    """An audited row that the model labels."""

    score: float | None  # from 0 to 1; None if people skipped it
    is_unfamiliar: bool


def accuracy(scores: Sequence[float | None], is_whole: bool = False) -> Interval:
    """Clopper and Pearson's interval. A skipped row is wrong at one end, and right at the other.

    `is_whole` says that these are all the rows, and no sample of them.
    """
    known, rows = [one for one in scores if one is not None], len(scores)
    least, most = sum(known), sum(known) + rows - len(known)
    if is_whole:
        return Interval(least / len(known), least / rows, most / rows)
    low, _ = clopper_pearson(least, rows - least)
    _, high = clopper_pearson(most, rows - most)
    return Interval(least / len(known), low, high)


def measured(
    job: LabellingJob, sheet: Sheet, drawn: Sequence[Drawn], progress: Progress
) -> Iterator[str]:
    """The sentences that give it."""
    labeling, reached = job.layout.form.driver, sheet.reached(drawn)
    answers = {one.id: sheet.answer(one, labeling) for one in reached}
    if all(answer is None for answer in answers.values()):
        raise AdaICLError(f"{sheet.path} has no answer yet. Fill in its column 'label'.")
    judged, own, blank = list[Judged](), 0, 0
    for one, outcome in zip(reached, _outcomes(job, reached, progress), strict=True):
        cells = dict(zip(job.labeller.added.main, outcome.cells, strict=False))
        if cells.get("source") == "human":
            own += 1
        elif cells["label"] is None:
            blank += 1
        else:
            score = _score(labeling, one.item, cells["label"], answers[one.id])
            judged.append(Judged(score, bool(outcome.is_unfamiliar)))
    if own:
        yield f"Left out {counted(own, 'row')} that people labelled in the project."
    if blank:
        yield f"Left out {counted(blank, 'row')} that the model gives no label."
    is_whole = len(reached) == len(drawn) and job.corpus.rows <= MOST_ROWS
    yield from _sentences(judged, labeling.question.metric, is_whole)


def _score(labeling: Labeling, item: Item, label: object, answer: Answer | None) -> float | None:
    """`label` is the model's, as `predict` writes it."""
    if answer is None:
        return None
    if labeling.class_names and answer == NO_FIT:
        return 0
    guess = answer_in(Row("", {}, [Cell(label)]), labeling, item)
    return labeling.question.agreement(guess, answer)


def _outcomes(job: LabellingJob, rows: Sequence[Drawn], progress: Progress) -> list[RowOutcome]:
    """As `predict` gives them. Equal rows are labelled once."""
    keys = [
        json.dumps(
            [one.id, *(cell_of(one.record.data, name) for name in job.opinions)], default=str
        )
        for one in rows
    ]
    distinct, sample = dict(zip(keys, rows, strict=True)), job.sample()
    job.labeller.load()
    chunks = job.chunks((one.record for one in distinct.values()), surveyed(job.labeller, sample))
    found = (
        one for chunk in progress(list(chunks), "Labelling") for one in job.labeller.label(chunk)
    )
    return list(map(dict(zip(distinct, found, strict=True)).__getitem__, keys))


def _sentences(judged: Sequence[Judged], metric: str, is_whole: bool) -> Iterator[str]:
    def figure(rows: Sequence[Judged]) -> str | None:
        if not (answered := sum(one.score is not None for one in rows)):
            return None
        estimate, low, high = map(percent, accuracy([one.score for one in rows], is_whole))
        return f"{estimate} ({low} to {high}), by {counted(answered, 'audited row')}"

    if not (overall := figure(judged)):
        yield "No row with an answer is left to judge the model by. Draw anew, or draw more."
        return
    name = "accuracy" if metric == "accuracy" else "mean agreement with people"
    yield f"On the rows of this file that the model labels, its {name} is {overall}."
    parts = [figure([one for one in judged if one.is_unfamiliar == mark]) for mark in (False, True)]
    if all(parts):
        yield from (f"  On familiar rows: {parts[0]}.", f"  On unfamiliar rows: {parts[1]}.")
    yield "Every row was audited." if is_whole else "Ranges are 95% intervals."
    if skipped := sum(one.score is None for one in judged):
        yield f"The ranges allow for any answer in the {counted(skipped, 'row')} that you skipped."
