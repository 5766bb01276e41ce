"""A labeling config as we use it: the fields of a task, and one labeling for each control."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Self

from adaicl_backend.json_type import Json
from adaicl_backend.labeling.conditions import Condition
from adaicl_backend.labeling.controls import Control, MisfitError
from adaicl_backend.labeling.fields import LISTS, TextField
from adaicl_backend.labeling.renames import Renames, todays_label, unknown_name, with_todays_names
from adaicl_backend.labeling.tags import UnsupportedConfigError
from adaicl_core.questions import Question, Remark
from adaicl_core.questions.choice import Choice
from adaicl_core.types import Answer, Item


@dataclass(frozen=True)
class Labeling:
    """One control, the task that it poses, and when the editor shows it."""

    question: Question
    control: Control
    conditions: tuple[Condition, ...] = ()
    other_controls: frozenset[str] = frozenset()
    renamed: Renames = ()  # old names of labels and controls, with today's
    # For the driver, a message about each label that the extra params name and the config lacks.
    unknown_names: tuple[str, ...] = ()

    @property
    def class_names(self) -> Sequence[str]:
        """As the config spells them; none unless the control chooses among classes."""
        return self.control.label_names if isinstance(self.question, Choice) else ()

    @property
    def is_suggested(self) -> bool:
        """If not, it stays empty even for a copy of a task that has an answer."""
        return not isinstance(self.question, Remark)

    def class_name(self, name: str) -> str | None:
        """As the config spells it today, given an earlier name or another letter case."""
        return todays_label(name, self.renamed, self.class_names)

    def class_number(self, name: str) -> int:
        if not (names := list(self.class_names)):
            raise UnsupportedConfigError(
                f"Finding needs Choices or a Taxonomy with fixed labels. '{self.control.name}' "
                "has none"
            )
        if (label := self.class_name(name)) is None:
            raise UnsupportedConfigError(unknown_name("label", name, names))
        return names.index(label)

    def is_shown(self, regions: Sequence[Json]) -> bool:
        return all(condition.holds(regions) for condition in self.conditions)

    def answer(self, result: Any, item: Item) -> Answer | None:
        """What an annotation says here, or None if it leaves this open. May raise MisfitError."""
        regions = result or []
        if not isinstance(regions, list) or not all(isinstance(one, dict) for one in regions):
            raise MisfitError("result", result, "is not a list of regions")
        try:
            answer = self._answer(regions, item)
            if answer is not None or not (self.renamed and self.conditions):
                return answer
        except MisfitError:
            if not self.renamed:
                raise
        return self._answer(with_todays_names(regions, dict(self.renamed)), item)

    def _answer(self, regions: list[Json], item: Item) -> Answer | None:
        values = [one.get("value") for one in regions if one.get("from_name") == self.control.name]
        if values:  # the editor can keep an answer after it has hidden the control
            answer = self.control.answer(values, item)
            return answer if self.is_shown(regions) else None
        # Silence means "none" only if this is not an answer under an older name.
        for name in (one["from_name"] for one in regions if "from_name" in one):
            if str(name) not in self.other_controls:
                raise MisfitError("control", name, "is not in the config")
        return self.control.answer([], item) if self.is_shown(regions) else None


@dataclass(frozen=True)
class Form:
    """A parsed labeling config."""

    fields: tuple[TextField, ...]
    labelings: tuple[Labeling, ...]  # the first drives the queue
    left_alone: tuple[str, ...] = ()  # why, for each other control
    # Every control that we can answer, whatever the settings. A suggestion fits while they stand.
    shape: tuple[Control, ...] = ()
    config: str = field(default="", compare=False)  # what it was parsed from

    @property
    def driver(self) -> Labeling:
        return self.labelings[0]

    def checked(self) -> Self:
        """For guidance that has just been typed, in which an unknown name is a slip."""
        if self.driver.unknown_names:
            raise UnsupportedConfigError(self.driver.unknown_names[0])
        return self

    def read_item(self, data: Any) -> tuple[Item | None, str | None]:
        """A task's item, or None if it has no text at all, and what is wrong with its data."""
        texts, notes = zip(*(one.read(data) for one in self.fields), strict=True)
        note = "; ".join(filter(None, notes)) or None
        if not any(texts):
            return None, f"{note}, so it comes last and is not pre-filled"
        return texts, note

    def read_task(self, data: Any) -> tuple[Item | None, str | None]:
        """The same for a task that waits for an annotator, who must be able to see it."""
        if fault := next(filter(None, (one.editor_fault(data) for one in self.fields)), None):
            return None, f"{fault}. So the task comes last and is not pre-filled"
        return self.read_item(data)

    @property
    def is_plain(self) -> bool:
        """Whether the editor can show every answer. With lists or marked HTML it may not."""
        return not any(
            one.kind in LISTS or (one.kind == "hypertext" and one.is_marked) for one in self.fields
        )

    def result(self, answers: Mapping[str, Answer], item: Item) -> list[Json]:
        """Write the answers, given by control, that the editor would show beside each other."""
        regions: list[Json] = []
        for _ in self.labelings:  # a condition can wait on a control that is itself conditional
            regions = [
                region
                for one in self.labelings
                if one.control.name in answers and one.is_shown(regions)
                for region in one.control.result(answers[one.control.name], item)
            ]
        return regions

    def prefill(self, answers: Mapping[str, Answer], item: Item) -> list[Json]:
        """The same for a suggestion, less what the editor would get wrong."""
        asked = (one.control for one in self.labelings if one.control.name in answers)
        shown = {control.name: control.prefill(answers[control.name], item) for control in asked}
        return self.result({name: one for name, one in shown.items() if one is not None}, item)

    def fitting(self, result: Sequence[Json], data: Any) -> list[Json]:
        """The part of a task's result that this form can show, whichever form wrote it."""
        item, _ = self.read_task(data)
        answers = {}
        for control in (one.control for one in self.labelings):
            own = control.name, control.kind
            values = [one["value"] for one in result if (one["from_name"], one["type"]) == own]
            with suppress(MisfitError):
                if item and values and (answer := control.answer(values, item)) is not None:
                    answers[control.name] = answer
        return self.prefill(answers, item) if item else []
