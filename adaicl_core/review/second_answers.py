"""A search in which each text needs several people's answers.

A text counts once it has them all. Until then its first answer is in no figure, which would
give that answer away and could end the search on one person's word.
"""

from dataclasses import replace
from itertools import takewhile

from adaicl_core.records.goal import Goal
from adaicl_core.records.records import Records
from adaicl_core.records.replies import Replies, Stance
from adaicl_core.review.advice import Advice, Step
from adaicl_core.review.search import screening
from adaicl_core.review.words import counted


def fully_answered(records: Records, name: str) -> Records:
    """The records without the first answers that wait for a second, in the search for `name`.

    The texts that one person is ahead by are unread again. One that was served before a finished
    text is likelier than the unread ones to be a hit, so it counts as skipped.
    """
    replies = records.replies
    if not (waiting := replies.awaiting_second):
        return records
    item_of = replies.tasks.item_of
    finished = {item_of.get(task) for task in replies.given.keys() - waiting}
    ahead = set(takewhile(lambda item: item not in finished, reversed(records.screened(name, 0))))
    kept = [
        one._replace(stance=Stance.SKIPPED, label=None) if one.task in waiting else one
        for one in replies.every
        if not (one.task in waiting and item_of.get(one.task) in ahead)
    ]
    return replace(records, replies=Replies(replies.tasks, kept))


def advise_waiting(advice: Advice, records: Records, goal: Goal, can_test: bool) -> Advice:
    """`advice` is for the texts that are fully answered. No stop is advised while any waits."""
    replies = records.replies
    if not (goal.find and (waiting := replies.awaiting_second)):
        return advice
    wait = f"A second answer is still missing for {counted(len(waiting), 'text')}."
    first = screening(records, goal.find)
    is_met = not first.unread or (can_test and first.reaches(goal.recall_target))
    if advice.step == "label" and not is_met:
        return advice._replace(reason=f"{advice.reason} {wait} Those are not counted yet.")
    # Label Studio does not serve a task again to someone who skipped it.
    skipped = {one.task for one in replies.every if one.stance is Stance.SKIPPED}
    more = len(waiting - skipped) or None
    step: Step = "label" if more else "review"
    ahead = " By the first answers, whoever is ahead has read enough." * is_met
    reason = f"{wait}{ahead} A stop can be advised only when none is missing."
    return Advice("go on", reason, wait, step, more)
