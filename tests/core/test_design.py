"""Which tasks each audit stands for."""

import numpy as np
import pytest

from adaicl_core.records.goal import Goal
from benchmarks.untidy.people import People
from benchmarks.untidy.world import made_up


def test_an_audit_stands_for_no_copy_of_a_text_that_was_drawn_earlier_in_its_run():
    rng = np.random.default_rng(0)
    people = People(made_up("good", 150, rng), frozenset({"repeats"}), rng)
    people.pursue(Goal(), audit_share=1)
    for _ in range(2):
        people.label(10, audits=10)
    designs = people.study.reviewed().review.designs
    drawn_from = [1 / (one.chance * one.weight) for one in designs.audits]
    assert designs.of().sizes == pytest.approx(drawn_from)
    assert np.diff(drawn_from[:10]).min() < -2
