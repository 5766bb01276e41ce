"""What commands show while they work. It all goes to standard error, beside their result."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar

import rich.progress
from rich.console import Console

from adaicl_core.progress import Progress

Step = TypeVar("Step")


def tell(line: str) -> None:
    print(line, file=sys.stderr, flush=True)


@contextmanager
def progress_bars() -> Iterator[Progress]:
    """Bars on the terminal, which go when their work is done."""
    console = Console(stderr=True)
    with rich.progress.Progress(
        console=console, transient=True, disable=not console.is_terminal, redirect_stdout=False
    ) as bars:

        def track(steps: Sequence[Step], description: str, /) -> Iterator[Step]:
            bar = bars.add_task(description, total=len(steps))
            try:
                for step in steps:
                    yield step
                    bars.advance(bar)
            finally:
                bars.remove_task(bar)

        yield track
