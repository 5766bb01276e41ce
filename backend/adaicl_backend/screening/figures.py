"""All figures of a screening. The dashboard and the report only render them."""

from typing import NamedTuple

from adaicl_backend.project.learning.snapshot import Snapshot
from adaicl_backend.project.session import Session
from adaicl_backend.screening.agreement import PairAgreement, agreements, by_screener
from adaicl_backend.screening.decisions import Stage, rulings
from adaicl_backend.screening.flow import Flow, flow
from adaicl_backend.screening.known import Check, checks
from adaicl_backend.screening.note import ReviewNote


class ScreeningFigures(NamedTuple):
    """Of a project that was made from references."""

    flow: Flow
    has_two: bool  # whether two screeners are asked for, or have decided a paper
    had_both: int
    conflicts: int  # that there have been
    settled: int
    open_conflicts: int  # also those with a known paper or a duplicate's decision
    agreements: list[PairAgreement]
    checks: list[Check]
    open_pairs: int
    merged_by_hand: int


def screening_figures(session: Session, now: Snapshot) -> ScreeningFigures | None:
    if not (note := ReviewNote.load(session.journal)):
        return None
    found, data = rulings(now, session.form.config), now.texts.data
    decided = [(one, by_screener(one)) for one in found.values()]
    both = [(one, labels) for one, labels in decided if len(labels) > 1]
    differing = [one for one, labels in both if len(set(labels.values())) > 1]
    return ScreeningFigures(
        flow=flow(data, found, note.identified),
        has_two=bool(both or now.texts.overlap),
        had_both=len(both),
        conflicts=len(differing),
        settled=sum(bool(one.label) for one in differing),
        open_conflicts=sum(one.stage is Stage.CONFLICT for one in found.values()),
        agreements=agreements(found.values()),
        checks=checks(note, now.study.replies, found),
        open_pairs=sum(not one.is_different for one in note.pairs_now(data)),
        merged_by_hand=sum(one.removed.id not in data for one in note.merges),
    )
