"""One change to the classes of one control, with all that it takes to make it or to undo it."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any, Literal, TypeAlias

from pydantic import BaseModel

from adaicl_backend.labeling import Form

ChangeKind: TypeAlias = Literal["describe", "rename", "merge", "split", "add", "undo"]


class ListedClass(BaseModel):
    """A class as the labeling config lists it."""

    name: str
    tag: str  # its XML, as it is written there
    # In results. The editor writes the first, and old or imported annotations may hold the others.
    spellings: list[str]


class ParamEdit(BaseModel):
    """One value in the extra params. None stands for none."""

    param: str
    key: str | None = None  # for a param that is an object
    old: Any = None
    new: Any = None


class ClassChange(BaseModel):
    """The classes `new` take the place of `old`. A class may be in both."""

    kind: ChangeKind
    summary: str
    control: str
    old: list[ListedClass]
    new: list[ListedClass]
    config_before: str
    config_after: str
    params: list[ParamEdit] = []
    searched: list[int] = []  # the tasks that a search for one of the old classes had served
    moves_answers: bool = True  # false for a new description
    configs_before: int = 0  # how many had been recorded
    made_at: datetime | None = None  # no annotation under the old config is newer
    is_finished: bool = False

    @property
    def old_names(self) -> list[str]:
        return [one.name for one in self.old]

    @property
    def new_names(self) -> list[str]:
        return [one.name for one in self.new]

    def takes(self, control: str, spelling: str) -> bool:
        """Whether an answer of that spelling is one of those that it changes."""
        is_old = any(spelling in one.spellings for one in self.old)
        return self.moves_answers and control == self.control and is_old

    def shows_in(self, form: Form) -> bool:
        names = {name for one in form.shape if one.name == self.control for name in one.label_names}
        return names & {*self.old_names, *self.new_names} == set(self.new_names)


def standing(changes: Iterable[ClassChange]) -> Sequence[ClassChange]:
    """Less each change that is undone among them, and its undoing. Oldest first."""
    found: list[ClassChange] = []
    for change in changes:
        if change.kind == "undo" and found and found[-1].kind != "undo":
            found.pop()
        else:
            found.append(change)
    return found
