"""Turn the decisions that a file holds into annotations."""

from collections.abc import Iterable, Sequence

from adaicl_backend.bibliography.decisions import INCLUDE, MAYBE, PaperScreening, ScreenerDecision
from adaicl_backend.json_type import Json
from adaicl_backend.screening.decisions import AGAIN, KNOWN, screener_of
from adaicl_backend.screening.form import imported_result
from adaicl_backend.studio.client import Studio
from adaicl_backend.studio.records import Annotation, Task
from adaicl_core.progress import Progress

_UNNAMED = "imported"


def annotations_for(screening: PaperScreening) -> dict[str, Json]:
    """By screener. A paper that anyone left at maybe is screened afresh."""
    sure = [one for one in screening.decisions if one.choice != MAYBE]
    if not screening.settled and len(sure) < len(screening.decisions):
        return {}
    decisions = dict[str, ScreenerDecision]()
    for one in sure:
        name = one.screener or _UNNAMED
        if decisions.setdefault(name, one).choice != one.choice:  # which is a conflict too
            decisions.setdefault(name + AGAIN, one)
    settling = next((n for n, one in decisions.items() if one.choice == screening.settled), None)
    if screening.settled and not settling:
        decisions[settling := _UNNAMED] = ScreenerDecision(screening.settled)
    return {
        name: _annotation(imported_result(choice, next(iter(why), ""), name), name == settling)
        for name, (choice, _, why) in decisions.items()
    }


def lacking(task: Task, screening: PaperScreening) -> list[Json]:
    """Those that the task can still use. One with no name may be a screener's own, read back."""
    if any(one.ground_truth for one in task.annotations):
        return []
    there = {screener_of(one) for one in task.annotations if not one.was_cancelled}
    there |= {_UNNAMED, _UNNAMED + AGAIN} if there else set()
    return [one for name, one in annotations_for(screening).items() if name not in there]


def close_decided(studio: Studio, tasks: Iterable[Task], progress: Progress) -> None:
    """Label Studio would serve them to a second screener, since all imports are one account's."""
    decided = [t for t in tasks if t.overlap > 1 and _needs_no_screener(t.annotations, t.overlap)]
    for task in progress(decided, "Closing the papers that are decided"):
        fit_overlap(studio, task.id, task.annotations, task.overlap)


def fit_overlap(
    studio: Studio, task: int, annotations: Sequence[Annotation], screeners: int
) -> None:
    """Close or reopen a task, going by the `annotations` that it has now."""
    overlap = 1 if _needs_no_screener(annotations, screeners) else screeners
    people = {one.annotator for one in annotations if not one.was_cancelled}
    studio.update_task(task, {"overlap": overlap, "is_labeled": len(people) >= overlap})


def known_annotation() -> Json:
    return _annotation(imported_result(INCLUDE, "", KNOWN), is_truth=False)


def _needs_no_screener(annotations: Sequence[Annotation], screeners: int) -> bool:
    imported = [one for one in annotations if one.name_in_file]
    names = {one.name_in_file for one in imported}
    return KNOWN in names or len(names) >= screeners or any(o.ground_truth for o in imported)


def _annotation(result: list[Json], is_truth: bool) -> Json:
    """Label Studio keeps the id as `import_id`, which marks one that came from a file."""
    return {"id": 1, "ground_truth": is_truth, "result": result}
