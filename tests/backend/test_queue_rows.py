from hypothesis import given
from hypothesis import strategies as st

from adaicl_backend.project.learning.ranking import TaskOrder
from adaicl_backend.project.queue.plan import HEAD, in_order, plan_writes

RESERVE = 20


def ranking(best, spare=(), skipped=(), answered=(), in_hand=()):
    closed = {*skipped, *answered}
    return TaskOrder(list(best), list(spare), set(skipped), closed, set(in_hand), RESERVE, 0, None)


def written(scores, wanted):
    plan = plan_writes(scores, wanted)
    return scores | dict(plan.urgent + plan.later)


@given(st.lists(st.permutations(range(40)), min_size=1, max_size=8))
def test_after_any_rankings_the_head_is_exact_and_the_reserve_full(orders):
    scores, answered = {}, []
    for order in orders:
        wanted = ranking([task for task in order if task not in answered], answered=answered)
        urgent = scores | dict(plan_writes(scores, wanted).urgent)
        assert in_order(urgent, answered)[0] == wanted.best[0]
        scores = written(scores, wanted)
        queue = in_order(scores, answered)
        assert queue[:HEAD] == wanted.best[:HEAD]
        assert len(queue) >= RESERVE
        assert all(0 <= score <= 1 for score in scores.values())
        assert plan_writes(scores, wanted) == ([], [], 0)
        answered.append(queue[0])


def test_a_label_that_leaves_the_order_alone_keeps_nobody_waiting():
    scores = written({}, ranking(range(40)))
    assert plan_writes(scores, ranking(range(1, 40), answered=[0])).urgent == []


def test_a_new_best_task_costs_one_write():
    scores = written({}, ranking(range(40)))
    plan = plan_writes(scores, ranking([39, *range(39)]))
    assert [write.task for write in plan.urgent + plan.later] == [39]


def test_a_lone_annotator_waits_for_one_write_and_one_of_a_team_for_two():
    scores, best = written({}, ranking(range(40))), [39, 38, 37, *range(1, 37)]
    for in_hand, urgent in (([], [39]), ([0], [39, 38])):
        plan = plan_writes(scores, ranking(best, in_hand=in_hand))
        assert [write.task for write in plan.urgent] == urgent


def test_a_short_reserve_is_owed_more_rows_than_the_team_can_use_up():
    scores = dict(list(written({}, ranking(range(40))).items())[:12])
    plan = plan_writes(scores, ranking(range(3, 40), in_hand=range(3)))
    assert len({write.task for write in plan.later[: plan.owed]} - scores.keys()) == 5


def test_the_first_writes_serve_five_annotators():
    assert len(plan_writes({}, ranking(range(40))).urgent) >= 5


def test_a_skipped_task_goes_last_at_once():
    scores = written({}, ranking(range(40)))
    scores |= dict(plan_writes(scores, ranking(range(1, 40), skipped=[0])).urgent)
    assert in_order(scores, closed=())[-1] == 0


def test_locked_tasks_do_not_count_towards_the_reserve():
    scores = written({}, ranking(range(40)))
    scores = written(scores, ranking(range(10, 40), in_hand=range(10)))
    assert len(in_order(scores, closed=range(10))) == RESERVE


def test_copies_fill_the_reserve_behind_every_useful_task():
    scores = written({}, ranking([7, 8], spare=range(10, 99)))
    assert in_order(scores, ())[:3] == [7, 8, 10]
    assert len(scores) == RESERVE
