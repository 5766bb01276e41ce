"""Bring a project in Label Studio in line with a review's references and choices.

Only what is lacking is sent, so this also finishes a run that was cut short, and adds a later
export. No task that is already there is merged into another.
"""

from collections import Counter
from collections.abc import Sequence

from adaicl_backend.bibliography.decisions import PaperScreening
from adaicl_backend.bibliography.merging import DoubtfulPair, merge
from adaicl_backend.bibliography.paper import Paper
from adaicl_backend.bibliography.reference import Reference
from adaicl_backend.screening import known
from adaicl_backend.screening.choices import ReviewChoices
from adaicl_backend.screening.decisions import KNOWN
from adaicl_backend.screening.flow import records_by_source
from adaicl_backend.screening.form import task_data
from adaicl_backend.screening.imported import (
    annotations_for,
    close_decided,
    fit_overlap,
    known_annotation,
    lacking,
)
from adaicl_backend.screening.note import Pair, ReviewNote, Sought
from adaicl_backend.storage.journal import Journal
from adaicl_backend.studio.client import Studio
from adaicl_backend.studio.records import Task
from adaicl_core.progress import Progress
from adaicl_core.review.words import counted

_TASKS_AT_ONCE = 500


def fill(
    studio: Studio,
    journal: Journal,
    project_id: int,
    references: Sequence[Reference],
    choices: ReviewChoices,
    progress: Progress,
) -> list[str]:
    """`references` are those that may be new. Returns what the user should be told."""
    if choices.screeners:
        studio.update_project(project_id, {"maximum_annotations": choices.screeners})
    before = list(studio.tasks(project_id))
    there = [(task, paper) for task in before if (paper := Paper.of_task(task.data))]
    papers, doubtful = merge(references, [paper for _, paper in there])
    new_keys, ids = {one.key for one in references}, [task.id for task, _ in there]
    taken = set[tuple[str, str]]()

    def screening(paper: Paper) -> PaperScreening:
        return PaperScreening() if choices.takes_decisions is False else paper.screening

    for at in progress(range(len(there)), "Updating the papers"):
        task, paper = there[at][0], papers[at]
        if (data := task.data | task_data(paper, choices, taken)) != task.data:
            studio.update_task(task.id, {"data": data})
        if any(one.key in new_keys for one in paper.references):
            for one in lacking(task, screening(paper)):
                studio.create_annotation(task.id, one["result"], one["ground_truth"])
    for start in progress(range(len(there), len(papers), _TASKS_AT_ONCE), "Adding the papers"):
        tasks = [
            {
                "data": task_data(paper, choices, taken),
                "annotations": [*annotations_for(screening(paper)).values()],
            }
            for paper in papers[start : start + _TASKS_AT_ONCE]
        ]
        ids += studio.import_tasks(project_id, tasks)

    sought = known.look_up(choices, papers, ids)
    gone = known.withdrawn(ReviewNote.load(journal), sought)
    screeners = studio.project(project_id).maximum_annotations or 1
    _include_known(studio, sought, [task for task in before if task.id in gone], screeners)
    after = list(studio.tasks(project_id))
    close_decided(studio, after, progress)

    note = ReviewNote.load(journal) or ReviewNote()  # only now, since the dashboard changes it too
    note.choices, note.sought, note.pairs = choices, sought, _pairs(doubtful, ids, note.pairs)
    deleted = Counter(note.identified) - records_by_source(task.data for task in before)
    note.identified = deleted + records_by_source(task.data for task in after)
    note.save(journal)
    return [*_summary(papers, note), *known.remarks(note.sought)]


def _include_known(
    studio: Studio, sought: list[Sought], withdrawn: list[Task], screeners: int
) -> None:
    """Nobody has screened a `withdrawn` one, so it must not stay included."""
    for task_id in known.starting(sought):
        if not studio.annotation_ids(task_id):
            studio.create_annotation(task_id, known_annotation()["result"])
    for task in withdrawn:
        ours = [one for one in task.annotations if one.name_in_file == KNOWN]
        for annotation in ours:
            studio.delete_annotation(annotation.id)
        fit_overlap(
            studio, task.id, [one for one in task.annotations if one not in ours], screeners
        )


def _pairs(doubtful: list[DoubtfulPair], ids: list[int], earlier: list[Pair]) -> list[Pair]:
    judged = {frozenset((one.first, one.second)): one for one in earlier if one.is_different}
    found = (Pair(first=ids[a], second=ids[b], reason=reason) for a, b, reason in doubtful)
    return [*({frozenset((one.first, one.second)): one for one in found} | judged).values()]


def _summary(papers: list[Paper], note: ReviewNote) -> list[str]:
    records = sum(len(paper.references) for paper in papers)
    said = [
        f"The project has {counted(len(papers), 'paper')} from {counted(records, 'record')}, "
        f"with {counted(records - len(papers), 'duplicate')} merged."
    ]
    if pairs := sum(not one.is_different for one in note.pairs):
        said.append(f"The page Papers asks you about {counted(pairs, 'doubtful pair')}.")
    is_wanted = note.choices.takes_decisions is not False
    decided = [one.screening for one in papers if is_wanted and one.screening.decisions]
    if taken := sum(bool(annotations_for(one)) for one in decided):
        said.append(f"The files give decisions for {counted(taken, 'paper')}.")
    if unsure := len(decided) - taken:
        said.append(f"The files say maybe for {counted(unsure, 'paper')}, which you screen afresh.")
    return said
