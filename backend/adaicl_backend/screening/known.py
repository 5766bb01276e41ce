"""The papers that the user knew to be relevant: they start the ranking, or check the search."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from adaicl_backend.bibliography.lookup import PaperIndex
from adaicl_backend.bibliography.paper import Paper
from adaicl_backend.screening.choices import Citation, ReviewChoices
from adaicl_backend.screening.decisions import Ruling, Stage
from adaicl_backend.screening.note import ReviewNote, Sought
from adaicl_backend.strings import printable
from adaicl_core.records.replies import Author, Replies


class Check(NamedTuple):
    """What became of one such paper. Without a `task`, the files lack it or it is ambiguous."""

    name: str
    is_held_back: bool
    candidates: int
    task: int | None = None
    stage: Stage = Stage.UNSCREENED
    place: int | None = None  # among the papers that were screened here, from 1


def look_up(choices: ReviewChoices, papers: Sequence[Paper], ids: Sequence[int]) -> list[Sought]:
    """A paper that is named both ways is held back, so that it can still check the search."""
    index = PaperIndex(papers)

    def sought(citation: Citation, is_held_back: bool) -> Sought:
        tasks = [ids[at] for at in next(filter(None, map(index.find, citation)), [])]
        return Sought(name=citation[-1], tasks=tasks, is_held_back=is_held_back)

    held = [sought(one, is_held_back=True) for one in dict.fromkeys(choices.held_back)]
    known = [sought(one, is_held_back=False) for one in dict.fromkeys(choices.known)]
    taken = [one.tasks for one in held if one.tasks]
    return [one for one in known if one.tasks not in taken] + held


def starting(sought: Sequence[Sought]) -> list[int]:
    return [one.tasks[0] for one in sought if len(one.tasks) == 1 and not one.is_held_back]


def withdrawn(earlier: ReviewNote | None, sought: Sequence[Sought]) -> set[int]:
    """The tasks that started the ranking, and are no longer named for that."""
    named = {task for one in sought if not one.is_held_back for task in one.tasks}
    return set(map(earlier.task_now, starting(earlier.sought))) - named if earlier else set()


def remarks(sought: Sequence[Sought]) -> Iterator[str]:
    for one in sought:
        paper = f"{'held-back' if one.is_held_back else 'known'} paper “{printable(one.name)}”"
        if not one.tasks:
            yield f"The files do not have the {paper}."
        elif len(one.tasks) > 1:
            yield f"{len(one.tasks)} papers fit the {paper}, so none is taken for it."


def checks(note: ReviewNote, replies: Replies, rulings: Mapping[int, Ruling]) -> list[Check]:
    own = (
        one
        for one in sorted(replies.every, key=lambda one: one.number)
        if one.author is Author.PERSON
    )
    places = {task: at for at, task in enumerate(dict.fromkeys(one.task for one in own), 1)}

    def check(one: Sought) -> Check:
        tasks = {note.task_now(task) for task in one.tasks} & replies.tasks.item_of.keys()
        found = Check(one.name, one.is_held_back, len(tasks))
        if len(tasks) != 1:
            return found
        stage = rulings.get(task := tasks.pop(), Ruling()).stage
        return found._replace(task=task, stage=stage, place=places.get(task))

    return list(map(check, note.sought))
