"""Read each annotation as its author left it, and carry it through the changes of classes since.

So the figures are the same whether a change has rewritten all annotations, some, or none yet.
"""

import json
from collections import defaultdict
from collections.abc import Collection, Container, Iterable, Sequence
from typing import Any, NamedTuple

from adaicl_backend.codebook.change import ClassChange, standing
from adaicl_backend.codebook.log import ChangeLog, Removal
from adaicl_backend.json_type import Json
from adaicl_backend.labeling import Form
from adaicl_backend.labeling.controls.choices import ChoicesControl
from adaicl_backend.studio.records import Annotation
from adaicl_core.records.records import Serving, Way


class Carried(NamedTuple):
    """One annotation under today's classes."""

    original: Annotation
    live: Annotation | None  # as Label Studio holds it; None while its task is reopened
    result: Any  # without the labels that are in doubt
    # By control, the classes that those could be. None of them means any.
    in_doubt: dict[str, frozenset[str]]
    replaces: Annotation | None = None  # the answer that its task was reopened from

    @property
    def is_due(self) -> bool:
        """Whether Label Studio has yet to be told."""
        if self.in_doubt:
            return bool(self.live)
        return not self.live or self.live.result != self.result


class LogReader:
    """The log as it bears on one config. A change whose config is not written yet is left out."""

    def __init__(self, log: ChangeLog | None = None, form: Form | None = None) -> None:
        self.log = log = log or ChangeLog()
        is_ahead = log.unfinished and form and not log.unfinished.shows_in(form)
        self._changes = log.changes[:-1] if is_ahead else log.changes
        self._today = {
            one.name: {path[0] for path in (*one.paths, *one.stored)}
            for one in (form.shape if form else ())
            if isinstance(one, ChoicesControl)
        }
        self._originals = {
            (one.id, _content(one.original, one.result)): one.original for one in log.rewrites
        }

    def carried(self, annotations: Iterable[Annotation], tasks: Container[int]) -> list[Carried]:
        """The `annotations`, and those that we have removed from the `tasks` for now."""
        if not self._changes:
            return [Carried(one, one, one.result, {}) for one in annotations]
        found = [self._carry(self._original(one), one) for one in annotations]
        there = {one.original.id for one in found} | {one.live.id for one in found if one.live}
        gone = [one for one in self.log.removals if there.isdisjoint((one.id, one.original.id))]
        replaced = self.replaced([one.original for one in found] + [one.original for one in gone])
        waiting = (one.original for one in gone if one.id not in replaced)
        found += (self._carry(one, None) for one in waiting if one.task in tasks)
        first = {one.original.task: one for one in reversed(gone) if not one.original.is_accepted}

        def linked(one: Carried) -> Carried:
            removal = first.get(one.original.task)
            is_later = removal and one.original.id > removal.newest
            return one._replace(replaces=removal.original) if removal and is_later else one

        return list(map(linked, found))

    def replaced(self, originals: Iterable[Annotation]) -> set[int]:
        """The ids of the removals whose task someone has answered since."""
        newest = defaultdict[int, int](int)
        for one in originals:
            if not (one.was_cancelled or one.is_accepted or one.copied_empty):
                newest[one.task] = max(newest[one.task], one.id)

        def is_replaced(one: Removal) -> bool:
            return one.is_replaced or newest[one.original.task] > one.newest

        return {one.id for one in self.log.removals if is_replaced(one)}

    def known(self, control: str, spellings: Collection[str], config: int) -> set[str]:
        """Which of today's classes people could tell apart under the config of that number."""
        found = set(spellings)
        for change in standing(one for one in self._changes if one.configs_before > config):
            if taken := {one for one in found if change.takes(control, one)}:
                found -= taken
                if all(taken.intersection(one.spellings) for one in change.old):
                    found |= {one.spellings[0] for one in change.new}
        return found

    def servings(self, servings: Iterable[Serving]) -> list[Serving]:
        """A search for one class is no sign that the classes merged with it have run out."""
        merges = (one for one in standing(self._changes) if len(one.old) > 1)
        tasks = {task for merge in merges for task in merge.searched}
        return [
            one._replace(newest_task=None) if one.way is Way.SEARCH and one.task in tasks else one
            for one in servings
        ]

    def _original(self, live: Annotation) -> Annotation:
        """An edit in the editor changes the lead time, even if it keeps the answer."""
        content = _content(live, live.result)
        found = self._originals.get((live.id, content)) or self._originals.get((None, content))
        flags = {"ground_truth", "was_cancelled", "completed_by"}
        return found.model_copy(update=live.model_dump(include=flags)) if found else live

    def _carry(self, original: Annotation, live: Annotation | None) -> Carried:
        if original.was_cancelled or not isinstance(original.result, list):
            return Carried(original, live, original.result, {})
        stamp = original.updated_at
        since = [one for one in self._changes if not one.made_at or stamp <= one.made_at]
        result, in_doubt = list[Json](), dict[str, frozenset[str]]()
        for region in original.result:
            match region:
                case {"from_name": str(control), "value": {"choices": [*labels]} as value} if (
                    control in self._today and all(isinstance(one, str) for one in labels)
                ):
                    today = [self._classes_today(control, label, since) for label in labels]
                    sure = [name for names in today if len(names) == 1 for name in names]
                    if unsure := [names for names in today if len(names) != 1]:
                        in_doubt[control] = frozenset().union(*unsure if all(unsure) else ())
                    if sure == labels:
                        result.append(region)
                    elif sure:
                        result.append(
                            region | {"value": value | {"choices": [*dict.fromkeys(sure)]}}
                        )
                case _:
                    result.append(region)
        return Carried(original, live, result, in_doubt)

    def _classes_today(self, control: str, label: str, since: Sequence[ClassChange]) -> set[str]:
        """An editor that was open during a change goes on giving the old classes."""
        if (found := _through(since, control, label)) <= self._today[control]:
            return found
        taking = [at for at, one in enumerate(self._changes) if one.takes(control, label)]
        return _through(self._changes[taking[-1] :], control, label) if taking else found


def _through(changes: Iterable[ClassChange], control: str, label: str) -> set[str]:
    found = {label}
    for change in standing(changes):
        if taken := {one for one in found if change.takes(control, one)}:
            if not change.new:
                return set()
            found = found - taken | {one.spellings[0] for one in change.new}
    return found


def _content(annotation: Annotation, result: Any) -> str:
    return json.dumps([annotation.task, annotation.lead_time, result], sort_keys=True)
