import threading

import pytest

from adaicl_core.models.checkpoints import at_checkpoints, checkpoint
from adaicl_core.sources.pipeline import pipelined


def test_the_next_step_is_prepared_and_the_last_stored_while_one_runs():
    prepared, stored = ([threading.Event() for _ in range(3)] for _ in range(2))

    def run(step):
        assert threading.current_thread() is threading.main_thread()
        assert step != 1 or (prepared[2].wait(10) and stored[0].wait(10))

    def noting(events):
        return lambda step: events[step].set() or step

    assert list(pipelined(range(3), noting(prepared), run, noting(stored))) == [0, 1, 2]


def test_what_ran_before_a_failure_is_stored():
    stored = []
    with pytest.raises(ZeroDivisionError):
        list(pipelined([2, 1, 0], int, lambda step: 1 / step, stored.append))
    assert stored == [2, 1]


def test_preparing_a_step_pauses_where_the_caller_would():
    paused = []
    with at_checkpoints(lambda: paused.append(True)):
        list(pipelined(range(3), lambda step: checkpoint(), repr, repr))
    assert len(paused) == 3
