"""Turn the decisions that a file holds into annotations."""

from collections import Counter
from collections.abc import Iterator

from adaicl_backend.bibliography.decisions import INCLUDE, MAYBE, Screening
from adaicl_backend.json_type import Json
from adaicl_backend.screening.decisions import KNOWN
from adaicl_backend.screening.form import imported_result
from adaicl_backend.studio.records import Task

_UNNAMED = "imported"


def annotations_for(screening: Screening) -> Iterator[tuple[str, Json]]:
    """Each with its screener's name. A paper that anyone left at maybe is screened afresh."""
    sure = [one for one in screening.decisions if one.choice != MAYBE]
    if not screening.settled and len(sure) < len(screening.decisions):
        return
    settling = next((one for one in sure if one.choice == screening.settled), None)
    seen, times = set[tuple[str, str]](), Counter[str]()
    for one in sure:
        if (one.screener, one.choice) not in seen:
            seen.add((one.screener, one.choice))
            times[name := one.screener or _UNNAMED] += 1
            # One person's different decisions on two copies of a paper are a conflict too.
            name += " (on a duplicate)" * (times[name] > 1)
            result = imported_result(one.choice, next(iter(one.reasons), ""), name)
            yield name, _annotation(result, is_truth=one is settling)
    if screening.settled and not settling:
        yield _UNNAMED, _annotation(imported_result(screening.settled, "", _UNNAMED), is_truth=True)


def known_annotation() -> Json:
    return _annotation(imported_result(INCLUDE, "", KNOWN), is_truth=False)


def needs_no_screener(task: Task) -> bool:
    """Label Studio cannot tell, since all that was imported is under one account."""
    imported = [one for one in task.annotations if one.name_in_file]
    names = {one.name_in_file for one in imported}
    return KNOWN in names or len(names) >= task.overlap or any(o.ground_truth for o in imported)


def _annotation(result: list[Json], is_truth: bool) -> Json:
    """Label Studio keeps the id as `import_id`, which marks one that came from a file."""
    return {"id": 1, "ground_truth": is_truth, "result": result}
