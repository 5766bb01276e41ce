"""Give every open task a queue row, so that the Data Manager can sort by usefulness."""

import time
from collections.abc import Mapping

from adaicl_backend.errors import AdaICLError
from adaicl_backend.project.learning.ranking import TaskOrder
from adaicl_backend.project.queue.plan import FIRST_PRIORITY, HEAD, LAST, in_order
from adaicl_backend.project.queue.rows import QueueRows
from adaicl_backend.project.sync.tasks import Listing
from adaicl_backend.runtime.services import Services
from adaicl_core.progress import Progress

_LAST_PRIORITY = 0.99  # before the copies


def write_priorities(
    services: Services,
    project_id: int,
    rows: QueueRows,
    ranking: TaskOrder,
    confidence: Mapping[int, float],
    progress: Progress,
) -> int:
    """The learner's best come first, then the others by rising confidence. Returns how many."""
    by_doubt = sorted(confidence, key=confidence.__getitem__)
    order = [task for task in dict.fromkeys(ranking.best + by_doubt) if task not in ranking.closed]
    step = (_LAST_PRIORITY - FIRST_PRIORITY) / max(len(order), 1)
    scores = {task: FIRST_PRIORITY + at * step for at, task in enumerate(order)}
    scores |= dict.fromkeys(ranking.spare, LAST)

    rows.adopt(listing := _list(services, project_id))
    # The queue's worker keeps these in order, and may have audits among them.
    head = in_order(rows.scores(), ranking.closed)[:HEAD]
    wanted = {task.id for task in listing.tasks if not task.is_incomplete}.difference(head)
    rows.write_many(listing, {task: scores[task] for task in scores if task in wanted}, progress)
    rows.adopt(_list(services, project_id))
    return len(order)


def _list(services: Services, project_id: int) -> Listing:
    studio, record = services.studio, services.store.project(project_id)
    if not (connection := studio.saved_connection(project_id)):
        raise AdaICLError(f"Project {project_id} has no queue. Run `adaicl connect {project_id}`.")
    titles, started_at = [connection.title, *(record.titles if record else ())], time.monotonic()
    tasks = list(studio.tasks(project_id, services.right_of_way.give_way))
    return Listing(studio.project(project_id), tasks, started_at, connection.title, titles)
