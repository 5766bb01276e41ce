"""Make a project's extra params follow a change of classes."""

import json
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from adaicl_backend.codebook.change import ClassChange, ListedClass, ParamEdit
from adaicl_backend.labeling import Labeling
from adaicl_backend.labeling.renames import todays_label
from adaicl_backend.settings import ProjectSettings


def following(
    settings: ProjectSettings,
    labeling: Labeling,
    old: Sequence[ListedClass],
    new: Sequence[ListedClass],
) -> Iterator[ParamEdit]:
    """The edited params fit the config both before and after the change.

    The old classes' descriptions go, since the new tags hold them as hints.
    """
    names, kept = [one.name for one in old], [one.name for one in new]
    for name, text in settings.descriptions.items():
        if labeling.class_name(name) in names:
            yield ParamEdit(param="descriptions", key=name, old=text)
    if old and len(new) == 1:
        yield from _renamings(settings, old, new[0])
        return
    lost = set(names) - set(kept)
    for name, later in settings.renamed.items():
        if name in kept or labeling.class_name(name) in lost:
            yield ParamEdit(param="renamed", key=name, old=later)
    sought = labeling.class_name(settings.find)
    if sought in lost or (sought in names and settings.find in set(kept) - {sought}):
        yield ParamEdit(param="find", old=settings.find)


def undoing(settings: ProjectSettings, labeling: Labeling, change: ClassChange) -> list[ParamEdit]:
    """The change's edits in reverse. A name that was used since leads back too, or else it goes."""
    edits = [one.model_copy(update={"old": one.new, "new": one.old}) for one in change.params[::-1]]
    if not change.moves_answers:
        return edits
    if len(change.old) == 1:
        return [*edits, *_renamings(settings, change.new, change.old[0])]
    renamed = edited({"renamed": settings.renamed}, edits).get("renamed", {})

    def is_lost(name: str) -> bool:
        was_known = labeling.class_name(name) in change.new_names
        return was_known and not todays_label(name, tuple(renamed.items()), change.old_names)

    for param, values in (("renamed", renamed), ("descriptions", settings.descriptions)):
        edits += (ParamEdit(param=param, key=k, old=values[k]) for k in filter(is_lost, values))
    return edits + [ParamEdit(param="find", old=settings.find)] * is_lost(settings.find)


def _renamings(
    settings: ProjectSettings, old: Sequence[ListedClass], new: ListedClass
) -> Iterator[ParamEdit]:
    """A goal, a search's record, an import and a model's column all find a class through these."""
    for name in dict.fromkeys(name for one in old for name in (one.name, one.spellings[0])):
        if name not in new.spellings:
            yield ParamEdit(param="renamed", key=name, old=settings.renamed.get(name), new=new.name)


def edited(params: Any, edits: Iterable[ParamEdit]) -> Any:
    """In the form that they had: text, or an object. A value that someone has changed stays."""
    before = (json.loads(params.strip() or "{}") if isinstance(params, str) else params) or {}
    found = json.loads(json.dumps(before))
    for edit in edits:
        holder, key = (found.get(edit.param, {}), edit.key) if edit.key else (found, edit.param)
        if holder.get(key) == edit.old:
            holder[key] = edit.new
            if edit.new is None:
                del holder[key]
            if edit.key:
                found[edit.param] = holder
                if not holder:
                    del found[edit.param]
    if found == before:
        return params
    return found if isinstance(params, dict) else json.dumps(found, ensure_ascii=False)
