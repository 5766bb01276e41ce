from hypothesis import given
from hypothesis import strategies as st

from adaicl_core.tasks import Label, SingleChoice
from adaicl_core.types import Example

TASK = SingleChoice((Label("yes", "it follows"), Label("no")), ("Premise", "Claim"), "Is it so?")
NEAR, FAR = Example(("near", "one"), 0), Example(("far", "two"), 1)


def test_a_prompt_holds_the_fields_the_question_and_the_described_options():
    assert TASK.prompt(("A", "B"), [], len, 500) == (
        "Premise: A\nClaim: B\nIs it so?\nOPTIONS:\n- yes: it follows\n- no\n",
        0,
    )


def test_a_lone_field_needs_no_caption():
    task = SingleChoice(TASK.labels, ("Review",), "Is it so?")
    assert task.prompt(("A",), [], len, 500)[0].startswith("A\nIs it so?\n")


def test_the_nearest_example_comes_last():
    prompt, used = TASK.prompt(("A", "B"), [NEAR, FAR], len, 500)
    assert used == 2
    assert prompt.index("far") < prompt.index("Answer: no") < prompt.index("near")
    assert prompt.index("near") < prompt.index("Answer: yes") < prompt.index("Premise: A")


def test_the_farthest_example_is_dropped_first():
    full, _ = TASK.prompt(("A", "B"), [NEAR, FAR], len, 500)
    prompt, used = TASK.prompt(("A", "B"), [NEAR, FAR], len, len(full) - 1)
    assert (used, "near" in prompt, "far" in prompt) == (1, True, False)


def test_a_long_field_is_cut_and_a_short_one_kept():
    prompt, _ = TASK.prompt(("x" * 5000, "short claim"), [], len, 200)
    assert len(prompt) == 200
    assert "Claim: short claim\n" in prompt


def test_descriptions_and_then_options_give_way_to_the_text():
    assert "- yes\n" in TASK.prompt(("A", "B"), [], len, 80)[0]
    assert "OPTIONS" not in TASK.prompt(("A", "B"), [], len, 50)[0]


@given(st.tuples(st.text(min_size=1, max_size=400), st.text(max_size=400)), st.integers(50, 400))
def test_any_prompt_fits_and_keeps_the_question(item, budget):
    prompt, _ = TASK.prompt(item, [NEAR, FAR], len, budget)
    assert len(prompt) <= budget
    assert "Is it so?" in prompt.rpartition("Answer: ")[2]
