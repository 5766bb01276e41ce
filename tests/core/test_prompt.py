from dataclasses import replace

from hypothesis import given
from hypothesis import strategies as st

from adaicl_core.questions import Label, SingleChoice, Wording
from adaicl_core.types import Example

TASK = SingleChoice(
    (Label("yes", "it follows"), Label("no")), wording=Wording(("Premise", "Claim"), "Is it so?")
)
NEAR, FAR = Example(("near", "one"), 0), Example(("far", "two"), 1)


def worded(item, examples, budget, **wording):
    task = replace(TASK, wording=replace(TASK.wording, **wording))
    prompt = task.prompt(item, examples, [0, 1], len, budget)
    return prompt.text, len(prompt.examples)


def test_a_prompt_holds_the_fields_the_question_and_the_described_options():
    assert worded(("A", "B"), [], 500) == (
        "Premise: A\nClaim: B\nIs it so?\nOPTIONS:\n- yes: it follows\n- no\n",
        0,
    )


def test_a_lone_field_needs_no_caption():
    assert worded(("A",), [], 500, fields=("Review",))[0].startswith("A\nIs it so?\n")


def test_the_nearest_example_comes_last():
    prompt, used = worded(("A", "B"), [NEAR, FAR], 500)
    assert used == 2
    assert prompt.index("far") < prompt.index("A: no") < prompt.index("near")
    assert prompt.index("near") < prompt.index("A: yes") < prompt.index("Premise: A")


def test_the_farthest_example_is_dropped_first():
    full, _ = worded(("A", "B"), [NEAR, FAR], 500)
    prompt, used = worded(("A", "B"), [NEAR, FAR], len(full) - 1)
    assert (used, "near" in prompt, "far" in prompt) == (1, True, False)


def test_a_long_field_is_cut_and_a_short_one_kept():
    prompt, _ = worded(("x" * 5000, "short claim"), [], 200)
    assert len(prompt) == 200
    assert "Claim: short claim\n" in prompt


def test_descriptions_and_then_options_give_way_to_the_text():
    assert "- yes\n" in worded(("A", "B"), [], 80)[0]
    assert "OPTIONS" not in worded(("A", "B"), [], 50)[0]


@given(st.tuples(st.text(min_size=1, max_size=400), st.text(max_size=400)), st.integers(50, 400))
def test_any_prompt_fits_and_keeps_the_question(item, budget):
    prompt, _ = worded(item, [NEAR, FAR], budget)
    assert len(prompt) <= budget
    assert "Is it so?" in prompt.rpartition("A: ")[2]


def test_instructions_open_the_prompt_and_get_a_quarter_of_it_at_most():
    prompt, used = worded(("A", "B"), [NEAR], 400, instructions="Be strict. " * 100)
    assert prompt.index("\n\nQ: Premise: near") == 100
    assert used == 1


def test_a_template_lays_out_the_prompt_and_a_users_text_stays_text():
    template = (
        "{% for e in examples %}{{ e.fields[0] }}={{ e.answer | upper }};{% endfor %}"
        "{{ fields[0] }}?{% for o in options %}[{{ o.name }}]{% endfor %}"
    )
    found = worded(("{{ 7 }} <b>", ""), [NEAR, FAR], 400, template=template)
    assert found == ("far=NO;near=YES;{{ 7 }} <b>?[yes][no]", 2)
    assert worded(("A", "B"), [NEAR], 400, template="{{ text }}") == ("Premise: A\nClaim: B", 0)
