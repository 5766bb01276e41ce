"""All figures of a job. The status, the dashboard, the report and the card only render them."""

from dataclasses import dataclass, field
from itertools import compress

import numpy as np

from adaicl_core.questions.choice import Choice
from adaicl_core.records.goal import Goal
from adaicl_core.records.records import Records
from adaicl_core.review import search
from adaicl_core.review.acceptance import Acceptance, AcceptanceRule
from adaicl_core.review.advice import (
    Action,
    Advice,
    advise,
    advise_count,
    advise_reopened,
    advise_search,
)
from adaicl_core.review.agreement import Agreement, agreement
from adaicl_core.review.audits import LABELS_BEFORE_AUDITS, LEAST_AUDITS
from adaicl_core.review.comparison import Compared
from adaicl_core.review.estimate import Estimate
from adaicl_core.review.evidence import Share
from adaicl_core.review.methods import Methods, methods
from adaicl_core.review.per_class import PerClass
from adaicl_core.review.recall import Recall
from adaicl_core.review.reviewing import Review
from adaicl_core.review.search_costs import RecallCost, costs
from adaicl_core.review.second_answers import advise_waiting, fully_answered
from adaicl_core.review.words import counted
from adaicl_core.sources.answers import AnswerCount
from adaicl_core.types import Answer

_RARE = 0.25  # of the share that a class would have if all were equally common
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
    """docs/reference.md explains each field, as the status route gives it."""

    goal: Goal | None = None
    target: float | None = None
    advice: Advice | None = None
    audited: int = 0
    is_complete: bool = False
    estimate: Estimate | None = None
    per_class: PerClass | None = None
    comparison: list[Compared] = field(default_factory=list)
    opinions: list[AnswerCount] = field(default_factory=list)
    rare: list[str] = field(default_factory=list)
    found: int | None = None
    found_curve: list[int] = field(default_factory=list)
    recall: Recall | None = None
    recall_costs: list[RecallCost] = field(default_factory=list)
    shares: dict[str, Share] | None = None
    accepted: Acceptance | None = None
    acceptable: list[Acceptance] = field(default_factory=list)
    agreement: Agreement | None = None
    undecided: list[int] = field(default_factory=list)
    cautions: list[str] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)
    methods: Methods | None = None


def results(
    records: Records,
    goal: Goal,
    target: float,
    review: Review | None,
    rule: AcceptanceRule | None,
    last_advice: Action = "go on",
    ranks_everything: bool = True,
) -> Results:
    """Quick. `review` and `rule` may be of an earlier moment."""
    found = Results(
        goal=goal,
        target=target,
        agreement=_agreement(records),
        undecided=_undecided(records),
        cautions=_cautions(records, review),
        left_out=_left_out(records),
        methods=methods(records),
    )
    if review:
        found.audited, found.is_complete = len(review.designs.audits), review.confidence is None
        found.estimate, found.per_class = review.estimate, review.per_class
        found.comparison = review.comparison
        found.shares, found.rare = review.shares, _rare(review)
        max_error = rule.summary.max_error if rule else goal.error_in_force
        if curve := review.acceptable:
            found.accepted = curve.at(max_error) if max_error else None
            found.acceptable = curve.steps()
        if goal.job == "label":
            found.advice = advise(review, target, last_advice, max_error)
        elif goal.job == "count":
            found.advice = advise_count(review)
    if goal.find:
        finished = fully_answered(records, goal.find)
        so_far = search.progress(finished, goal.find, review.held_out if review else {})
        found.found, found.found_curve = max(so_far.curve, default=0), so_far.curve
        found.advice = advise_search(
            so_far.screening, goal.recall_target, goal.find, ranks_everything
        )
        found.advice = advise_waiting(found.advice, records, goal, ranks_everything)
        found.recall = so_far.recall
        is_waiting = bool(records.replies.awaiting_second)
        if so_far.recall and so_far.screening.unread and ranks_everything:
            found.recall_costs = costs(so_far.screening, goal.recall_target, is_waiting)
        if is_waiting:  # they would count the first answers
            found.shares, found.is_complete = None, False
    if reopened := records.replies.reopened:
        found.advice = advise_reopened(len(reopened))
    return found


def _undecided(records: Records) -> list[int]:
    """Audits first, since each stands for many tasks."""
    replies, item_of = records.replies, records.replies.tasks.item_of
    unclear = replies.undecided | records.outdated.keys()
    tasks = (task for task in replies.closed if item_of.get(task) in unclear)
    return sorted(tasks, key=lambda task: (task not in records.audits, task))


def _cautions(records: Records, review: Review | None) -> list[str]:
    """What widens or withholds a figure, and what would bring it back."""
    found, item_of = [], records.replies.tasks.item_of
    if split := records.replies.undecided & records.replies.on_split_texts.keys():
        found.append(
            f"A change of classes has reopened {counted(len(split), 'text')}. The figures allow "
            "for any of the new classes there, and narrow as those are answered again."
        )
    if undecided := records.replies.undecided - split:
        audits = sum(item_of[one.task] in undecided for one in records.counted_audits)
        first = f", beginning with {counted(audits, 'audit')}" * bool(audits)
        found.append(
            f"People skipped or differ on {counted(len(undecided), 'text')}. The figures allow for "
            f"any label there. To narrow them, give those texts a label{first}."
        )
    if outdated := records.outdated:
        later = ", ".join(repr(records.names[at]) for at in sorted(set().union(*outdated.values())))
        found.append(
            f"People labelled {counted(len(outdated), 'text')} before {later} could be chosen. The "
            "figures allow for that, and rest on the audits since. To use an earlier answer again, "
            "update it in Label Studio."
        )
    if review and review.designs.audits and (late := len(review.designs.uncovered)):
        found.append(
            f"Too few audits were drawn since the import of {counted(late, 'task')}. The figures "
            "allow for any label there, and none is accepted. More audits will settle that."
        )
    if review and review.is_worse_than_none:
        found.append(
            "The audits show that the suggestions are worse than always giving the commonest "
            "label, so none is made. More labels or descriptions of the labels may bring them back."
        )
    return found


def _rare(review: Review) -> list[str]:
    """By the audits, or while they are few, by the model. Either is only a hint."""
    names = review.records.names
    if not names or review.labels < LABELS_BEFORE_AUDITS:
        return []
    if review.shares and len(review.designs.audits) >= LEAST_AUDITS:
        shares = [share.share for share in review.shares.values()]
    else:
        shares = np.mean(review.evidence.classes.chance, axis=0).tolist()
    given = review.evidence.classes.surely.sum(axis=0)
    is_rare = (np.array(shares) < _RARE / len(names)) & (given < given.max())
    return list(compress(names, is_rare))


def _agreement(records: Records) -> Agreement | None:
    question, names = records.question, records.names

    def spell(answer: Answer) -> object:
        if not isinstance(question, Choice):
            return answer
        return [names[at] for at in answer] if question.allows_several else names[answer]

    given = ([reply.label for reply in own] for own in records.replies.given.values())
    return agreement(given, spell) if question.is_nominal else None


def _left_out(records: Records) -> list[str]:
    reasons = []
    if not records.names:
        reasons.append(_NO_CLASSES)
    elif records.question.metric != "accuracy":
        reasons.append(_SEVERAL)
    has_overlap = any(len(given) > 1 for given in records.replies.given.values())
    return reasons + [_NO_ALPHA] * (has_overlap and not records.question.is_nominal)
