"""Turn what a user asks for into a change of classes, or refuse it. Nothing is written here."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from adaicl_backend.codebook.change import ChangeKind, ClassChange, ListedClass
from adaicl_backend.codebook.config_text import ConfigText, with_attribute, with_value
from adaicl_backend.codebook.params import following, undoing
from adaicl_backend.errors import AdaICLError
from adaicl_backend.labeling import Labeling, parse_config
from adaicl_backend.labeling.controls.choices import ChoicesControl
from adaicl_backend.labeling.fields import VARIABLE
from adaicl_backend.limits import CLASS_NAME, DESCRIPTION, check
from adaicl_backend.settings import ProjectSettings
from adaicl_backend.strings import folded, printable
from adaicl_core.questions.choice import Choice
from adaicl_core.review.words import quoted

_EVERY: tuple[ChangeKind, ...] = ("describe", "rename", "merge", "split", "add")


class TypedClass(NamedTuple):
    """A class as a user types it."""

    name: str
    description: str = ""


def possible_changes(labeling: Labeling) -> tuple[ChangeKind, ...]:
    if not isinstance(labeling.control, ChoicesControl):
        return ()
    return _EVERY if labeling.control.kind == "choices" else _EVERY[:1]


def descriptions(labeling: Labeling) -> dict[str, str]:
    """By class, as the models are told them."""
    labels = labeling.question.labels if isinstance(labeling.question, Choice) else ()
    return {name: one.description for name, one in zip(labeling.class_names, labels, strict=False)}


@dataclass(frozen=True)
class Proposer:
    """Proposes changes to one control of a project's present config."""

    config: str
    settings: ProjectSettings
    labeling: Labeling

    def describe(self, texts: Mapping[str, str]) -> ClassChange:
        """`texts` are by class. The same text again changes nothing."""
        now = descriptions(self.labeling)
        old = [self._listed(name) for name in texts if _clean(texts[name]) != now.get(name)]
        if not old:
            raise AdaICLError("The descriptions are as they were, so there is nothing to change.")
        new = [_described(one, texts[one.name]) for one in old]
        return self._change("describe", f"Describe {_listing(old)}", old, new)

    def rename(self, name: str, to: str) -> ClassChange:
        if _clean(to) == name:
            raise AdaICLError(f"'{name}' has that name already.")
        old = [self._listed(name)]
        new = [self._renamed(old[0], TypedClass(to, descriptions(self.labeling)[name]))]
        return self._change("rename", f"Rename {_listing(old)} to {_listing(new)}", old, new)

    def merge(self, names: Sequence[str], into: TypedClass) -> ClassChange:
        """With no description, it gets those of its parts."""
        ordered = sorted(dict.fromkeys(names), key=lambda name: name != _clean(into.name))
        if len(old := list(map(self._listed, ordered))) < 2:
            raise AdaICLError("Choose at least two classes to merge.")
        parts = dict.fromkeys(filter(None, map(descriptions(self.labeling).get, ordered)))
        new = [self._renamed(old[0], TypedClass(into.name, into.description or "; ".join(parts)))]
        return self._change("merge", f"Merge {_listing(old)} into {_listing(new)}", old, new)

    def split(self, name: str, parts: Sequence[TypedClass]) -> ClassChange:
        """One part may keep the name."""
        if len(parts) < 2:
            raise AdaICLError(f"Name at least two classes to split '{name}' into.")
        old = [self._listed(name)]
        new = [
            self._renamed(old[0], one) if _clean(one.name) == name else _fresh(one) for one in parts
        ]
        return self._change("split", f"Split {_listing(old)} into {_listing(new)}", old, new)

    def add(self, wanted: TypedClass) -> ClassChange:
        new = [_fresh(wanted)]
        return self._change("add", f"Add {_listing(new)}", [], new)

    def undo(self, change: ClassChange) -> ClassChange:
        return ClassChange(
            kind="undo",
            summary=f"Undo: {change.summary}",
            control=change.control,
            old=change.new,
            new=change.old,
            config_before=change.config_after,
            config_after=change.config_before,
            params=undoing(self.settings, self.labeling, change),
            moves_answers=change.moves_answers,
        )

    @cached_property
    def _text(self) -> ConfigText:
        return ConfigText(self.config, self.labeling.control.name)

    def _listed(self, name: str) -> ListedClass:
        earlier = (one for one in self.settings.renamed if self.labeling.class_name(one) == name)
        spellings = dict.fromkeys([self._text.tag(name).get("alias") or name, name, *earlier])
        return ListedClass(name=name, tag=self._text.source(name), spellings=list(spellings))

    def _renamed(self, old: ListedClass, wanted: TypedClass) -> ListedClass:
        """It keeps the tag's alias, hotkey and style. Its `html` would show the old name."""
        name, alias = _name(wanted.name), self._text.tag(old.name).get("alias")
        tag = old.tag if name == old.name else with_attribute(with_value(old.tag, name), "html", "")
        renamed = ListedClass(name=name, tag=tag, spellings=[*dict.fromkeys([alias or name, name])])
        return _described(renamed, wanted.description)

    def _change(
        self, kind: ChangeKind, summary: str, old: list[ListedClass], new: list[ListedClass]
    ) -> ClassChange:
        if kind not in possible_changes(self.labeling):
            raise AdaICLError(f"The control '{self.labeling.control.name}' cannot be changed so.")
        if kind != "describe":
            self._check_names(old, new)
        edits = following(self.settings, self.labeling, old, new)
        change = ClassChange(
            kind=kind,
            summary=summary,
            control=self.labeling.control.name,
            old=old,
            new=new,
            config_before=self.config,
            config_after="",
            params=[one for one in edits if kind != "describe" or one.param == "descriptions"],
            moves_answers=kind != "describe",
        )
        change.config_after = changed_config(change, self.config)
        after = parse_config(change.config_after)
        if not change.shows_in(after):
            raise AdaICLError(f"That would leave too few classes. {' '.join(after.left_alone)}")
        return change

    def _check_names(self, old: Sequence[ListedClass], new: Sequence[ListedClass]) -> None:
        """A former name counts as taken: a model's column and an open editor still use it."""
        going = {one.name for one in old}
        others = (self._listed(name) for name in self.labeling.class_names if name not in going)
        taken = {folded(spelling): one.name for one in others for spelling in one.spellings}
        for one in new:
            if (other := taken.get(folded(one.name))) is not None:
                how = "is taken" if folded(other) == folded(one.name) else f"stands for '{other}'"
                raise AdaICLError(f"The name '{one.name}' {how}. Choose another, or merge the two.")
            taken[folded(one.name)] = one.name


def changed_config(change: ClassChange, config: str) -> str:
    """`config` with the change made, also if someone has edited it since the proposal."""
    if change.config_after and config.strip() == change.config_before.strip():
        return change.config_after
    if not change.moves_answers:
        for one in change.new:
            config = ConfigText(config, change.control).replaced([one.name], {one.name: one.tag})
    elif not change.shows_in(parse_config(config)):
        tags = {one.name: one.tag for one in change.new}
        config = ConfigText(config, change.control).replaced(change.old_names, tags)
    return config


def _fresh(wanted: TypedClass) -> ListedClass:
    name = _name(wanted.name)
    listed = ListedClass(name=name, tag=with_value("<Choice/>", name), spellings=[name])
    return _described(listed, wanted.description)


def _described(listed: ListedClass, text: str) -> ListedClass:
    """As a hint, which annotators see and the models read."""
    check("A description's length", len(text), DESCRIPTION)
    return listed.model_copy(update={"tag": with_attribute(listed.tag, "hint", _clean(text))})


def _name(typed: str) -> str:
    check("A class name's length", len(typed), CLASS_NAME)
    if not (name := _clean(typed)):
        raise AdaICLError("A class needs a name.")
    if found := VARIABLE.search(name):
        raise AdaICLError(
            f"Label Studio would take '{found[0]}' for a column of the task. Choose another name, "
            "or put a space after the $."
        )
    return name


def _clean(typed: str) -> str:
    return " ".join(printable(typed).split())


def _listing(classes: Sequence[ListedClass]) -> str:
    return quoted(one.name for one in classes)
