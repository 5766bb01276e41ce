"""The figures that a user may publish, as the status, the dashboard and the report give them."""

from dataclasses import asdict, dataclass, field

import numpy as np

from adaicl_backend.json_type import Json
from adaicl_backend.project.learning.snapshot import Snapshot
from adaicl_backend.project.quality.counts import class_shares, groups
from adaicl_backend.project.quality.estimate import Figures
from adaicl_backend.project.session import Session
from adaicl_core.questions.listed import Listed
from adaicl_core.review import LABELS_BEFORE_AUDITS
from adaicl_core.review.agreement import agreement
from adaicl_core.review.per_class import Interval, PerClass
from adaicl_core.review.shares import Share

_RARE = 0.25  # of the share that a class would have if all were equally common
_PAIRS_LISTED = 10
_NO_CLASSES = (
    "Shares, figures for each class, finding and accepting are left out, since they need a "
    "choice among classes: Choices or a Taxonomy with fixed labels, or Pairwise."
)
_SEVERAL = (
    "There is no confusion matrix, and audits do not correct the confidence, since an answer can "
    "hold several labels."
)
_NO_ALPHA = "Krippendorff's alpha is left out, since it needs classes or a rating."


@dataclass(kw_only=True)
class Results:
    """Plain values. docs/reference.md explains each key."""

    goal: Json | None = None
    estimate: Json | None = None
    target: float | None = None
    advice: Json | None = None
    per_class: Json | None = None
    rare: list[str] = field(default_factory=list)
    found: int | None = None
    recall: Json | None = None
    shares: dict[str, Json] | None = None
    accepted: Json | None = None
    agreement: Json | None = None
    rewordings: list[Json] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)


def results(session: Session, figures: Figures | None) -> Results:
    now, advice = session.snapshot, session.advice(figures)
    found = Results(
        goal=asdict(session.goal),
        target=session.estimate.target,
        advice=advice._asdict() if advice else None,
        agreement=_agreement(now),
        rewordings=[one._asdict() for one in session.estimate.history.rewordings()],
        left_out=_left_out(now),
    )
    if search := session.search_progress(figures):
        found.found, found.recall = search.found, search.recall._asdict() if search.recall else None
    if figures:
        estimate, classes = figures.review.estimate, figures.review.per_class
        found.estimate = estimate._asdict() if estimate else None
        found.per_class = _per_class(classes, now) if classes else None
        found.shares = _plain(figures.shares) if figures.shares else None
        found.accepted = figures.acceptance._asdict() if figures.acceptance else None
        found.rare = _rare(figures)
    return found


def shares_by(now: Snapshot, figures: Figures | None, column: str) -> dict[str, Json]:
    """For each value of a column of the task data, its `tasks` and their `shares`."""
    now = figures.snapshot if figures else now
    with_text = {task: row for task, row in now.texts.data.items() if now.texts.item_of[task]}
    found = groups(with_text, column)
    if not (figures and figures.shares and (evidence := figures.review.evidence)):
        return {}
    return {
        name: {"tasks": len(tasks), "shares": _plain(class_shares(now, evidence, tasks))}
        for name, tasks in found.items()
    }


def _plain(shares: dict[str, Share]) -> dict[str, Json]:
    return {name: share._asdict() for name, share in shares.items()}


def _per_class(figures: PerClass, now: Snapshot) -> Json:
    def plain(interval: Interval | None) -> Json | None:
        return interval._asdict() if interval else None

    names = now.labeling.class_names
    classes = {
        name: one._asdict() | {"precision": plain(one.precision), "recall": plain(one.recall)}
        for name, one in zip(names, figures.classes, strict=True)
    }
    rows = zip(names, figures.confusion or (), strict=False)
    return {
        "classes": classes,
        "macro_f1": figures.macro_f1,
        "commonest": names[figures.commonest],
        "baseline": figures.baseline,
        "confusion": {name: dict(zip(names, row, strict=True)) for name, row in rows} or None,
    }


def _rare(figures: Figures) -> list[str]:
    """By the audits, or before there are any, by the model. Either is only a hint."""
    names, evidence = figures.snapshot.labeling.class_names, figures.review.evidence
    if not evidence or figures.review.labels < LABELS_BEFORE_AUDITS:
        return []
    if figures.shares:
        shares = [share.share for share in figures.shares.values()]
    else:
        shares = np.mean(list(evidence.probabilities.values()), axis=0).tolist()
    return [name for name, share in zip(names, shares, strict=False) if share < _RARE / len(names)]


def _agreement(now: Snapshot) -> Json | None:
    if not (_is_comparable(now) and (found := agreement(now.answers.by_annotator.values()))):
        return None
    confused = [
        {"labels": [now.labeling.control.cell(answer, ()) for answer in pair], "tasks": tasks}
        for *pair, tasks in found.confused[:_PAIRS_LISTED]
    ]
    return found._asdict() | {"confused": confused}


def _is_comparable(now: Snapshot) -> bool:
    return now.labeling.control.kind in (
        "choices",
        "taxonomy",
        "rating",
        "pairwise",
    ) and not isinstance(now.labeling.question, Listed)


def _left_out(now: Snapshot) -> list[str]:
    reasons = []
    if not now.labeling.class_names:
        reasons.append(_NO_CLASSES)
    elif now.labeling.question.metric != "accuracy":
        reasons.append(_SEVERAL)
    has_overlap = any(len(given) > 1 for given in now.answers.by_annotator.values())
    return reasons + [_NO_ALPHA] * (has_overlap and not _is_comparable(now))
