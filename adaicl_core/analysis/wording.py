"""Coefficients as the terminal and the pages both write them."""

import math

from adaicl_core.analysis.regression import Coefficient

_DIGITS = 3


def written(one: Coefficient, *more: float | None) -> list[str]:
    """The value, its ends and any further values, to the places that the interval's width asks."""
    size = max((abs(number) for number in one if number is not None), default=0)
    width = 0 if one.low is None or one.high is None else one.high - one.low
    places = _DIGITS - 1 - math.floor(math.log10(width if width > 1e-6 * size else size or 1))
    words = ["not finite", "-∞", "∞", *["not finite"] * len(more)]
    return [
        word if number is None else f"{number:z.{max(places, 0)}f}"
        for number, word in zip((*one, *more), words, strict=True)
    ]
