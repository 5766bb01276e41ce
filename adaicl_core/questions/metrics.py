"""Precision, recall and F1, for answers that are made of classes."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean
from typing import NamedTuple

from adaicl_core.types import Answer


class ClassScore(NamedTuple):
    """How one class was guessed. A share with nothing to divide by is 0."""

    precision: float
    recall: float
    f1: float
    support: int  # how often it is in the truth


def class_scores(
    names: Sequence[str], right: Iterable[int], guessed: Iterable[int], true: Iterable[int]
) -> dict[str, ClassScore]:
    """From the class of each right guess, each guess and each truth, for the classes that occur."""
    hits, guesses, truths = (Counter(names[at] for at in part) for part in (right, guessed, true))
    return {
        name: ClassScore(
            hits[name] / max(guesses[name], 1),
            hits[name] / max(truths[name], 1),
            2 * hits[name] / (guesses[name] + truths[name]),
            truths[name],
        )
        for name in names
        if guesses[name] or truths[name]
    }


def macro_f1(classes: Mapping[str, ClassScore]) -> float | None:
    return fmean(score.f1 for score in classes.values()) if classes else None


def micro_f1(guessed: Sequence[Answer | None], truth: Sequence[Answer]) -> float:
    """For answers that are collections."""
    right, guesses, truths = map(len, members(guessed, truth))
    return 2 * right / (guesses + truths) if guesses + truths else 1.0


def members(
    guessed: Sequence[Answer | None], truth: Sequence[Answer]
) -> tuple[list[Answer], list[Answer], list[Answer]]:
    """Of answers that are collections: the right members, all guessed ones and all true ones."""
    pairs = list(zip((guess or () for guess in guessed), truth, strict=True))
    return (
        [member for guess, right in pairs for member in guess if member in right],
        [member for guess, _ in pairs for member in guess],
        [member for right in truth for member in right],
    )
