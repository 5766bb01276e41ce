"""What a labeller keeps of its project's texts, to compare a file with. It holds none of them."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors import numpy as tensors

from adaicl_core.drift.groups import Extent, find_groups
from adaicl_core.drift.traits import Profile, SampledText
from adaicl_core.estimators.familiarity import MOST_TEXTS, OUTLYING, Familiarity, Groups
from adaicl_core.types import Floats, Item

FILE = "drift.safetensors"
_LEAST_ADDED = 0.1  # of a group's texts would go unmarked without it
_MANY, _LARGE_SHARE = 6, 0.1


class Survey(NamedTuple):
    """What a sample of a file shows before any row is labelled, as plain values."""

    groups: Groups = ()
    is_strange: bool = False  # it has a group, or many texts that are unfamiliar by themselves


@dataclass(frozen=True)
class DriftReference:
    """Summaries of a project's vectors, lengths, languages and labels."""

    familiarity: Familiarity
    extent: Extent
    profile: Profile

    @classmethod
    def of(
        cls, items: Sequence[Item], vectors: Floats, labels: Sequence[Collection[str]] = ()
    ) -> "DriftReference | None":
        """From distinct texts, with the labeller's own `labels` for each. None if they are few."""
        step = 1 + len(items) // (MOST_TEXTS + 1)
        items, vectors, labels = items[::step], vectors[::step], labels[::step]
        if not (familiarity := Familiarity.of(vectors)):
            return None
        profile = Profile.of(list(map(SampledText, items, labels or [()] * len(items))))
        profile.counts["unfamiliar"] = {"": round(OUTLYING * len(items))}
        return cls(familiarity, Extent.of(familiarity, vectors), profile)

    def survey(self, rows: Sequence[Floats]) -> Survey:
        """Of distinct texts. A row's mark hangs on the other rows only where that gains much."""
        vectors = np.reshape(rows, (-1, len(self.familiarity.mean)))
        groups, familiarity = find_groups(self.familiarity, self.extent, vectors), self.familiarity
        centred, is_usual = familiarity.centred(vectors), familiarity(vectors) == 1
        needed = (one for one in groups if is_usual[centred @ one > 1].mean() >= _LEAST_ADDED)
        is_strange = bool(groups or (~is_usual).sum() >= max(_MANY, _LARGE_SHARE * len(rows)))
        return Survey([one.tolist() for one in needed], is_strange)

    def files(self) -> dict[str, bytes]:
        arrays = self.familiarity._asdict() | self.extent._asdict()
        arrays = {name: np.ascontiguousarray(one) for name, one in arrays.items()}
        return {FILE: tensors.save(arrays, {"profile": self.profile.model_dump_json()})}

    @classmethod
    def read(cls, folder: Path) -> "DriftReference | None":
        """None if the folder has none. Raises ValueError if it is damaged."""
        if not (folder / FILE).is_file():
            return None
        try:
            with safe_open(folder / FILE, "numpy") as file:
                return cls(
                    Familiarity(*map(file.get_tensor, Familiarity._fields)),
                    Extent(*map(file.get_tensor, Extent._fields)),
                    Profile.model_validate_json(file.metadata()["profile"]),
                )
        except (KeyError, SafetensorError, TypeError, ValueError):
            raise ValueError(f"its {FILE} is damaged") from None
