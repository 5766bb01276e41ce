"""Numbers and names as the advice and the pages both write them."""

import math
from collections.abc import Iterable


def counted(count: int, noun: str = "") -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}" if noun else f"{count:,}"


def percent(share: float) -> str:
    """Near 0% and 100%, a whole number would hide what matters."""
    return f"{share:.1%}" if 0 < share < 0.095 or 0.99 < share < 0.9995 else f"{share:.0%}"


def exact_percent(share: float) -> str:
    """A rate or a target, as it was chosen."""
    return f"{100 * share:g}%"


def quoted(names: Iterable[str]) -> str:
    *others, last = (f"“{name}”" for name in names)
    return f"{', '.join(others)} and {last}" if others else last


def roughly(count: float) -> int:
    """A forecast, rounded up so that it does not look exact."""
    step = 5 if count <= 100 else 10 ** (len(str(int(count))) - 2)
    return int(step * max(math.ceil(count / step), 1))
