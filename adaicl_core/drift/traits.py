"""Count what two samples of texts are like, and tell the differences from chance."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from typing import Literal, NamedTuple

import numpy as np
from pydantic import BaseModel, PositiveInt
from scipy.stats import fisher_exact

from adaicl_core.text.language import language_of
from adaicl_core.types import Item

Kind = Literal["unfamiliar", "shorter", "longer", "language", "label"]

_TAIL = 0.1  # of the project's texts count as short, and as many as long
_FALSE_ALARMS = 0.01  # half for the unfamiliar texts, and half for all other traits together
# With enough texts any difference is significant, so it must also be as large as both of these.
_LEAST_GAP, _LEAST_EFFECT = 0.05, 0.25  # a share, and Cohen's h


class SampledText(NamedTuple):
    """A text, with what the labeller made of it."""

    item: Item
    labels: Collection[str] = ()
    is_unfamiliar: bool = False


class Difference(NamedTuple):
    """A trait that a file's texts have more or less often than the project's."""

    kind: Kind
    value: str  # the length in characters, the language's code, or the label
    in_file: float
    in_project: float


class Profile(BaseModel):
    """How many of a project's texts have each trait."""

    texts: PositiveInt
    lengths: tuple[int, int]  # between which most lie
    counts: dict[Kind, dict[str, int]]

    @classmethod
    def of(cls, texts: Sequence[SampledText]) -> "Profile":
        short, long = np.quantile([_length(one.item) for one in texts], [_TAIL, 1 - _TAIL])
        profile = cls(texts=len(texts), lengths=(round(short), round(long)), counts={})
        for (kind, value), count in profile._counted(texts).items():
            profile.counts.setdefault(kind, {})[value] = count
        return profile

    def differences(self, texts: Sequence[SampledText]) -> list[Difference]:
        """The largest first. `texts` are distinct, and a random part of their file."""
        own = Counter({(k, v): n for k, each in self.counts.items() for v, n in each.items()})
        counts, found = self._counted(texts), dict[Difference, float]()
        traits = [one for one in sorted(own | counts) if one[0] in self.counts or one[0] != "label"]
        for trait in traits if texts else ():
            one = Difference(*trait, counts[trait] / len(texts), own[trait] / self.texts)
            gap, effect = one.in_file - one.in_project, _effect(one.in_file, one.in_project)
            # Fewer strange, short or long texts than usual are no cause for alarm.
            is_large = (abs(gap) if one.kind in ("label", "language") else gap) >= _LEAST_GAP
            if is_large and effect >= _LEAST_EFFECT:
                table = (
                    [counts[trait], own[trait]],
                    [len(texts) - counts[trait], self.texts - own[trait]],
                )
                tests = 1 if one.kind == "unfamiliar" else len(traits)
                if fisher_exact(table).pvalue < _FALSE_ALARMS / 2 / tests:
                    found[one] = effect
        return sorted(found, key=found.__getitem__, reverse=True)

    def _counted(self, texts: Sequence[SampledText]) -> Counter[tuple[Kind, str]]:
        return Counter(trait for one in texts for trait in self._traits(one))

    def _traits(self, text: SampledText) -> Iterator[tuple[Kind, str]]:
        (short, long), length = self.lengths, _length(text.item)
        if text.is_unfamiliar:
            yield "unfamiliar", ""
        if length < short:
            yield "shorter", str(short)
        if length > long:
            yield "longer", str(long)
        if language := language_of(text.item):
            yield "language", language
        for label in text.labels:
            yield "label", label


def _length(item: Item) -> int:
    return sum(map(len, item))


def _effect(share: float, other: float) -> float:
    return float(2 * abs(np.arcsin(share**0.5) - np.arcsin(other**0.5)))
