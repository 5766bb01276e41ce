"""Keep a device busy: the host prepares the next step and stores the last while one runs."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import copy_context
from typing import TypeVar

Step = TypeVar("Step")
Prepared = TypeVar("Prepared")
Done = TypeVar("Done")


def pipelined(
    steps: Sequence[Step],
    prepare: Callable[[Step], Prepared],
    run: Callable[[Prepared], object],
    store: Callable[[Prepared], Done],
) -> Iterator[Done]:
    """What `store` gives for each step. `run` is called on this thread."""
    if not steps:
        return
    prepared = prepare(steps[0])
    storing: Future[Done] | None = None
    with ThreadPoolExecutor(1, "host") as host:
        for following in steps[1:]:
            preparing = host.submit(copy_context().run, prepare, following)  # so it can be paused
            run(prepared)
            stored, storing = storing, host.submit(store, prepared)
            if stored:
                yield stored.result()
            prepared = preparing.result()
        run(prepared)
    last = store(prepared)
    if storing:
        yield storing.result()
    yield last
