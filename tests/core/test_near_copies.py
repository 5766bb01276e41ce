import pytest

from adaicl_core import Labeller
from adaicl_core.text.near_copies import CopyIndex
from tests.fakes import TOPICS, FakeEmbedder, FakeModel, texts

SHORT = "The strap snapped on day 2."
LONG = (
    "Reminders for hand washing were put up in twelve wards of a teaching hospital. A randomised "
    "trial over nine months found that typical nurses followed them, that the effect lasted after "
    "the posters came down, and that infections fell by 4 percent in the wards that had them."
)
COPIES = [
    (SHORT, "THE STRAP SNAPPED ON DAY 2"),
    (SHORT, "RE: Fwd: The strap  snapped, on day 2!!"),
    ("Caf\u00e9 closed", "Cafe\u0301 closed."),
    ("包裹丢了。", "包裹丢了"),
    (LONG, LONG.replace("randomised", "randomized")),
    (LONG, LONG.replace("hand washing", "handwashing")),
    (LONG, "BACKGROUND: " + LONG.replace("A random", "RESULTS: A random")),
    (LONG + " Colour mattered.", LONG + " Color mattered."),
]
OTHERS = [
    (SHORT, "The strap never snapped on day 2."),
    (SHORT, "The strap snapped on day 20."),
    (SHORT, "The strap snapped on day 2?"),
    ("Small and worth the money.", "Small and not worth the money."),
    ("remove this", "TODO: remove this"),
    ("It fell to 1.5", "It fell to -1.5"),
    ("Thanks :)", "Thanks :("),
    ("!!!", "..."),
    (LONG, LONG.replace("followed", "nicht followed")),
    (LONG, LONG.replace("typical", "atypical")),
    (LONG, LONG.replace("fell", "rose")),
    (LONG, LONG.replace("4 percent", "9 percent")),
    (LONG, LONG + " Not so."),
    (LONG, LONG + " Overturned on appeal."),
    (LONG, "Allegedly, " + LONG),
    (LONG, "RETRACTED: " + LONG),
    (LONG + " The employer won.", LONG + " The employee won."),
]


@pytest.mark.parametrize(("one", "other"), COPIES + OTHERS)
def test_only_a_difference_that_keeps_the_sense_makes_a_copy(one, other):
    expected = (one, other) in COPIES
    assert bool(CopyIndex([(one,)]).copies_of((other,))) == expected
    assert bool(CopyIndex([(other,)]).copies_of((one,))) == expected


def test_pairs_that_share_one_field_are_no_copies():
    index = CopyIndex([(LONG, "It worked."), (LONG, "It failed.")])
    assert index.copies_of((LONG, "it worked")) == [(LONG, "It worked.")]


@pytest.mark.parametrize("copies", [2, 4])
def test_near_copies_cost_one_label_and_share_its_answer(copies):
    alike = ["food was cold", "Food was cold!", "RE: food was cold", "FOOD WAS COLD."][:copies]
    pool = [*alike, "food was not cold", *texts(12)]
    labeller = Labeller(pool, TOPICS, model=FakeModel(), embedder=FakeEmbedder())
    assert sorted(labeller.next_batch(99)[-copies + 1 :]) == list(range(1, copies))

    for position in range(copies + 1, len(pool)):
        labeller.teach(position, pool[position].split()[0])
    labeller.teach(1, "money")
    assert labeller.next_batch(1) == [copies]
    found = labeller.predict([*alike, "food, was cold", "food was not cold"])
    assert [one.label for one in found] == ["money"] * (copies + 1) + ["food"]
    labeller.forget(1)
    assert labeller.predict(alike[:1])[0].label == "food"
