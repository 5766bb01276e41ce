"""What a project says beside its labeling config, checked against that config."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from adaicl_backend.labeling.controls import Control
from adaicl_backend.labeling.tags import Tag, UnsupportedConfigError
from adaicl_backend.strings import first_few, matching
from adaicl_core.estimators.decisions import DEFAULT_AIM, Aim

_NAMES_LISTED = 12


@dataclass(frozen=True)
class Guidance:
    """The project's instructions, and those of its extra params that bear on the form."""

    control: str = ""  # the one that drives the queue
    leave_alone: tuple[str, ...] = ()
    instructions: str = ""  # HTML
    descriptions: tuple[tuple[str, str], ...] = ()
    template: str = ""  # for the driving control
    metric: Aim = DEFAULT_AIM  # for controls that choose among classes
    renamed: tuple[tuple[str, str], ...] = ()  # old names in annotations, with today's
    find: str = ""  # a label of the driving control
    write: tuple[str, ...] = ()  # optional text boxes that are pre-filled

    def check(self, tags: Sequence[Tag], controls: Sequence[str]) -> None:
        for name in filter(None, (self.control, *self.leave_alone, *self.write)):
            if name not in controls:
                raise UnsupportedConfigError(f"There is no control '{name}'. {_use(controls)}")
        labels = dict.fromkeys(tag.value for tag in tags if tag.kind in ("choice", "label"))
        for _, name in self.renamed:
            if name not in labels and name not in controls:
                raise UnsupportedConfigError(f"There is no label '{name}'. {_use(labels)}")

    def described(self, controls: Sequence[Control]) -> dict[str, str]:
        """The descriptions under the config's spelling. Letter case counts only where it must."""
        labels, found = dict.fromkeys(name for one in controls for name in one.label_names), {}
        for name, text in self.descriptions:
            if (label := matching(name, labels)) is None:
                problem = f"The descriptions name '{name}', which is not a choice."
                raise UnsupportedConfigError(f"{problem} {_use(labels)}")
            found[label] = text
        return found


def _use(names: Collection[str]) -> str:
    listed = first_few([f"'{name}'" for name in names], _NAMES_LISTED)
    return f"Use one of: {listed}" if names else "This form has none"
