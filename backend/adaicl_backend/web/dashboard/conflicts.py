"""The tasks on which annotators differ, until someone settles them, and those that were skipped."""

from typing import NamedTuple

from flask import request
from flask.typing import ResponseReturnValue

from adaicl_backend.errors import AdaICLError
from adaicl_backend.json_type import Json
from adaicl_backend.project.session import Session
from adaicl_backend.screening.decisions import Ruling, Stage, Vote, rulings
from adaicl_backend.web.dashboard.rows import said
from adaicl_backend.web.dashboard.site import Site, back
from adaicl_core.records.replies import Replies, Stance

_LISTED = 100
_CHANGED = "That task has changed meanwhile. Look at the list again."


class ConflictRow(NamedTuple):
    """One task on which people differ."""

    task: int
    text: str
    note: str  # who said what
    answer: str  # that holds for now; none in a tie
    is_settled: bool
    votes: list[Vote]  # one for each different answer


def register(site: Site) -> None:
    @site.post("/settle")
    def settle(project_id: int) -> ResponseReturnValue:
        """One person's answer becomes the ground truth, so that every answer stays as it was."""
        now, wanted = site.session(project_id).snapshot, request.form.get("annotation", type=int)
        chosen = next((one for one in now.answers.annotations if one.id == wanted), None)
        # An old page must not overrule what a colleague has settled since.
        if not (chosen and (chosen.ground_truth or chosen.task in now.study.replies.disputed)):
            raise AdaICLError(_CHANGED)
        site.services.studio.set_ground_truth(chosen.id, "undo" not in request.form)
        site.project(project_id).wait_for_sync()
        return back(project_id, "review", "disagreement")

    @site.post("/serve-again")
    def serve_again(project_id: int) -> ResponseReturnValue:
        """Label Studio does not serve a task again to someone whose skip it holds."""
        now = site.synced(project_id).snapshot
        tasks = skipped(now.study.replies)
        for one in now.answers.annotations:
            if one.was_cancelled and one.task in tasks:
                site.services.studio.delete_annotation(one.id)
        site.project(project_id).wait_for_sync()
        return back(project_id, "review")


def skipped(replies: Replies) -> set[int]:
    """The tasks that lack an answer because of a skip."""
    skips = {one.task for one in replies.every if one.stance is Stance.SKIPPED}
    return replies.skipped | (skips & replies.awaiting_second)


def values(site: Site, session: Session) -> Json:
    """What conflicts.html has as `conflicts`."""
    now = session.snapshot
    found = rulings(now, session.form.config).items()
    differing = [(t, one) for t, one in found if len({vote.label for vote in one.votes}) > 1]

    def row(task: int, ruling: Ruling) -> ConflictRow:
        item, settling = now.texts.item_of[task] or (), [v for v in ruling.votes if v.settles]
        different = {(one.label, one.reason): one for one in settling or ruling.votes}
        return ConflictRow(
            task,
            " ".join(item),
            "; ".join(map(_in_words, ruling.votes)),
            said(now, now.study.replies.labels.get(task), item),
            bool(settling),
            [different[one] for one in sorted(different)],
        )

    open_ones = [(task, one) for task, one in differing if one.stage is Stage.CONFLICT]
    settled = [(task, one) for task, one in differing if one.label]
    return {
        "open": [row(*one) for one in open_ones[:_LISTED]],
        "count": len(open_ones),
        "settled": [row(*one) for one in settled[-_LISTED:]],
        "skipped": len(skipped(now.study.replies)),
    }


def _in_words(vote: Vote) -> str:
    return f"{vote.screener}: {vote.label}" + f" ({vote.reason})" * bool(vote.reason)
