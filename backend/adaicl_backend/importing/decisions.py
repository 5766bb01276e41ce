"""Plan the import of a file's decisions into a review, with an annotation for each screener.

No paper or record is added, so the counts of the search stay as they are.
"""

from collections import defaultdict
from collections.abc import Sequence

from adaicl_backend.bibliography.decisions import PaperScreening, combined
from adaicl_backend.bibliography.lookup import PaperIndex
from adaicl_backend.importing.plan import NO_PAPER, ImportPlan
from adaicl_backend.screening.imported import annotations_for, lacking
from adaicl_backend.studio.records import Task
from adaicl_backend.tables.records import Record
from adaicl_backend.tables.reference_rows import paper_in

# Why a record changes nothing.
UNDECIDED = "have no decision, or a maybe"
DECIDED = "are decided in the project already, and that decision stays"
SEVERAL = "match several papers. Settle their doubtful pairs first"


def plan_decisions(tasks: Sequence[Task], records: Sequence[Record]) -> ImportPlan:
    index = PaperIndex([paper_in(one.data if isinstance(one.data, dict) else {}) for one in tasks])
    plan, matched = ImportPlan(), defaultdict[int, dict[str, PaperScreening]](dict)
    for record in records:
        paper = paper_in(record.data)
        if not paper.screening.decisions:
            plan.left[UNDECIDED].append(record.place)
        elif len(found := index.matching(paper.references[0])) == 1:
            matched[found[0]][record.place] = paper.screening
        else:
            plan.left[SEVERAL if found else NO_PAPER].append(record.place)
    for at, by_place in matched.items():
        screening = combined(list(by_place.values()))
        if new := lacking(tasks[at], screening):
            plan.decisions[tasks[at].id] = new
        else:
            plan.left[DECIDED if annotations_for(screening) else UNDECIDED] += by_place
    return plan
