"""What a project says beside its labeling config, checked against that config."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from typing import Self

from adaicl_backend.labeling.renames import Renames, followed, todays_label, unknown_name
from adaicl_backend.labeling.tags import UnsupportedConfigError
from adaicl_core.estimators.decisions import DEFAULT_AIM, Aim


@dataclass(frozen=True)
class Guidance:
    """The project's instructions, and those of its extra params that bear on the form."""

    control: str = ""  # the one that drives the queue
    leave_alone: tuple[str, ...] = ()
    instructions: str = ""  # HTML
    descriptions: tuple[tuple[str, str], ...] = ()
    template: str = ""  # for the driving control
    metric: Aim = DEFAULT_AIM  # for controls that choose among classes
    renamed: Renames = ()
    find: str = ""  # a label of the driving control
    write: tuple[str, ...] = ()  # optional text boxes that are pre-filled

    def for_controls(self, controls: Collection[str]) -> Self:
        """With today's name of each control that it names."""

        def today(name: str) -> str:
            if (found := followed(name, self.renamed, controls)) not in controls:
                raise UnsupportedConfigError(unknown_name("control", name, controls))
            return found

        left, written = (tuple(map(today, one)) for one in (self.leave_alone, self.write))
        return replace(
            self, control=self.control and today(self.control), leave_alone=left, write=written
        )

    def renames_to(self, in_use: Collection[str]) -> Renames:
        """Each old name, with the end of its chain. One that is still in use stands for itself."""
        gone = (old for old, _ in self.renamed if old not in in_use)
        return tuple((old, followed(old, self.renamed, in_use)) for old in gone)

    def described(self, labels: Collection[str]) -> dict[str, str]:
        """The descriptions under the config's spelling. One under today's name wins."""
        ordered = sorted(self.descriptions, key=lambda one: one[0] in labels)
        found = ((todays_label(name, self.renamed, labels), text) for name, text in ordered)
        return {label: text for label, text in found if label}

    def unknown_names(
        self, in_use: Collection[str], labels: Collection[str], classes: Collection[str]
    ) -> Iterator[str]:
        """A message for each label that it names and the config lacks, as after a rename."""
        for name in dict.fromkeys(new for _, new in self.renames_to(in_use) if new not in in_use):
            yield f"Extra param renamed: {unknown_name('label', name, in_use)}"
        named = [("descriptions", name, labels) for name, _ in self.descriptions]
        for param, name, known in named + [("find", self.find, classes)] * bool(self.find):
            if not todays_label(name, self.renamed, known):
                yield f"Extra param {param}: {unknown_name('label', name, known)}"
