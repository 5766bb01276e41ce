"""What a small model learns from, what it gives, and how that becomes an answer."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel
from scipy.special import expit, softmax
from tokenizers import Encoding, Tokenizer

from adaicl_core.types import Floats, Item, Prediction

INPUTS = "input_ids", "token_type_ids", "attention_mask"
_MATCHING_STEPS = np.linspace(0.5, 0.02, 60)


class Lessons(NamedTuple):
    """Texts, with what is known of each. The tables have a column for each label."""

    items: list[Item]
    probabilities: Floats
    chosen: NDArray[np.bool_]  # the answer, which need not be the likeliest
    is_labelled: NDArray[np.bool_]  # by people

    def only(self, rows: NDArray[np.bool_]) -> "Lessons":
        items = [self.items[row] for row in np.flatnonzero(rows)]
        return Lessons(items, self.probabilities[rows], self.chosen[rows], self.is_labelled[rows])


class Outputs(NamedTuple):
    """A row for each text."""

    logits: Floats
    features: Floats  # the mean of its tokens' states, which shows whether a text is familiar


class Rule(BaseModel):
    """The answer is the label with the largest logit, or with several, all that are above 0."""

    allows_several: bool
    most: int | None = None  # labels in one answer
    offsets: list[float] = []  # the part of each logit that favours a rare class

    def chosen(self, logits: Floats) -> NDArray[np.bool_]:
        ranks = (-logits).argsort(axis=1, kind="stable").argsort(axis=1)
        if not self.allows_several:
            return np.asarray(ranks == 0)
        return (logits > 0) & (ranks < (self.most or logits.shape[1]))

    def margins(self, logits: Floats) -> Floats:
        """How far each text's logits are from giving another answer."""
        if self.allows_several:
            return np.asarray(np.abs(logits).min(axis=1))
        return np.asarray(np.diff(np.sort(logits, axis=1))[:, -1])

    def predictions(self, logits: Floats) -> list[Prediction]:
        """Their probabilities are without the offsets, so that they favour no class."""
        plain, found = logits - self.offsets, []
        probabilities = expit(plain) if self.allows_several else softmax(plain, axis=1)
        for chosen, row in zip(self.chosen(logits), probabilities, strict=True):
            labels = tuple(np.flatnonzero(chosen).tolist())
            confidence = float(row[chosen].mean() if labels else np.prod(1 - row))
            found.append(Prediction(labels if self.allows_several else labels[0], confidence, row))
        return found

    def shifts_to_match(self, logits: Floats, counts: Floats) -> Floats:
        """What to add to each label's logit, so that it is chosen about that often."""
        shifts = np.zeros(len(counts))
        for step in _MATCHING_STEPS:
            found = self.chosen(logits + shifts).sum(axis=0)
            shifts += step * np.log((counts + 1) / (found + 1)).clip(-1, 1)
        return shifts


def encoded(tokenizer: Tokenizer, items: Sequence[Item]) -> list[Encoding]:
    """Several fields are read as a pair, so that a long first one leaves room for the others."""
    pairs = ((first, "\n".join(filter(None, rest))) for first, *rest in items)
    found: list[Encoding] = tokenizer.encode_batch([one if one[1] else one[0] for one in pairs])
    return found


def inputs_of(rows: Sequence[Encoding]) -> NDArray[np.int64]:
    """A padded table for each of `INPUTS`."""
    tables = np.zeros((len(INPUTS), len(rows), max(map(len, rows))), dtype=np.int64)
    for at, row in enumerate(rows):
        tables[:, at, : len(row)] = row.ids, row.type_ids, row.attention_mask
    return tables
