"""How the labels came about, counted from the records alone."""

from collections import Counter
from typing import NamedTuple

from adaicl_core.records.records import Records, Way
from adaicl_core.records.replies import Author


class Served(NamedTuple):
    """So many of the tasks that annotators answered came before them in one way."""

    way: Way
    detail: str
    tasks: int


class Methods(NamedTuple):
    """The facts of the report's methods paragraph. All are numbers of tasks, unless said."""

    tasks: int
    without_text: int
    texts: int  # distinct ones
    labelled: int
    annotators: int  # people who answered in the project
    answered: int  # by those
    answered_twice: int  # by two or more of them
    served: list[Served]
    with_suggestion: int
    imported: int
    by_model: int
    skipped: int
    disputed: int
    tied: int
    outdated: int  # answered only before a class was added
    without_codebook: int  # answered when the codebook was not recorded
    audits_drawn: int


def methods(records: Records) -> Methods:
    replies, item_of = records.replies, records.replies.tasks.item_of
    standing = {reply.number for given in replies.given.values() for reply in given}
    answers = [one for one in records.each() if one.reply.number in standing]
    own = [one for one in answers if one.reply.author is Author.PERSON]
    people = Counter(task for task, _ in {(one.reply.task, one.reply.annotator) for one in own})
    imported = {one.reply.task for one in answers if one.reply.author is Author.IMPORT}
    # Label Studio itself serves an imported answer's task for its second answer.
    checked = imported & replies.tasks.overlap.keys()
    first = [one for one in own if one.reply.task not in checked]
    ways = Counter({one.reply.task: one.serving[1:3] for one in reversed(first)}.values())
    return Methods(
        tasks=len(item_of),
        without_text=sum(not item for item in item_of.values()),
        texts=len(replies.tasks.tasks_of),
        labelled=len(replies.labels),
        annotators=len({one.reply.annotator for one in own}),
        answered=len(people),
        answered_twice=sum(count > 1 for count in people.values()),
        served=[Served(way, detail, count) for (way, detail), count in ways.items()],
        with_suggestion=len({one.reply.task for one in own if one.reply.saw_suggestion}),
        imported=len(imported),
        by_model=len(replies.by_model),
        skipped=len(replies.skipped),
        disputed=len({one.reply.task for one in answers if one.is_disputed}),
        tied=len(replies.given) - len(replies.labels),
        outdated=sum(item_of.get(task) in records.outdated for task in replies.given),
        without_codebook=len({one.reply.task for one in answers if one.reply.codebook is None}),
        audits_drawn=len(records.audits),
    )
