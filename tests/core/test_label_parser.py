import numpy as np
import pytest

from adaicl_core.sources.answers import AnswerSource
from adaicl_core.text.label_parser import LabelParser

TONES = ["Polite", "Neutral", "Impolite"]


def chosen(names, answer, **options):
    found = LabelParser(names, **options)(answer)
    return None if found is None else [names[at] for at in np.flatnonzero(found)]


@pytest.mark.parametrize(
    ("answer", "label"),
    [
        ("POLITE", "Polite"),
        (" impolite.\n", "Impolite"),
        ("NEUTRAL - It is neither polite nor impolite.", "Neutral"),
        ("Neutral: it has polite words, and impolite ones.", "Neutral"),
        ("**Impolite**\n\nA polite request would say please.", "Impolite"),
        ("B) Neutral, with a polite ending", "Neutral"),
        ("Sure! This request seems rather polite to me.", "Polite"),
        ("Polite words aside, the answer is impolite.", "Impolite"),
        ("It is not polite. I would call it neutral.", "Neutral"),
        ('{"reason": "impolite words are absent", "label": "Polite"}', "Polite"),
        ("<think>Polite? Impolite?</think>neutral", "Neutral"),
        ("Options: polite, neutral or impolite.\nAnswer: **Neutral**", "Neutral"),
        ({"polite": 1e-05, "neutral": 0.9}, "Neutral"),
        ([{"label": "POLITE", "score": 0.7}, {"label": "NEUTRAL", "score": 0.2}], "Polite"),
        ("Polite: no\nImpolite: yes", "Impolite"),
        ("Neutral (polite: 2, impolite: 1)", "Neutral"),
        (f"<think>{'Hmm. ' * 500}</think>Neutral. {'So. ' * 600}", "Neutral"),
        ("RATHER POLITE - It says please and thank you.", "Polite"),
        ("TONE - neutral", "Neutral"),
        ("Hmm. " * 5000 + "Label: polite", "Polite"),
    ],
    ids=lambda one: str(one)[:30],
)
def test_the_label_is_found_in_chatter(answer, label):
    assert chosen(TONES, answer) == [label]


@pytest.mark.parametrize(
    "answer",
    [
        *(None, "", " ", float("nan"), "I cannot help with that.", "Politeness", "not polite"),
        *("Polite or neutral", "Neutral/Polite", "<think>It is polite, but"),
        *("Polite: no", "polite: 50%, neutral: 50%"),
        "SARCASTIC - It only looks polite at first.",
        "Polite words meet an impolite tone",
    ],
)
def test_an_unclear_answer_is_not_guessed(answer):
    assert chosen(TONES, answer) is None


@pytest.mark.parametrize(
    ("names", "answer", "label"),
    [
        (["spam", "not spam"], "This is NOT_SPAM!", ["not spam"]),
        (["positive", "very positive"], "Very positive.", ["very positive"]),
        (["yes", "no"], "No, it does not.", ["no"]),
        (["yes", "no"], "I have no idea", None),
        (["1", "2", "5"], 2.0, ["2"]),
        (["0", "1"], "1.0", ["1"]),
        (["0.5", "1.0"], 1, ["1.0"]),
        (["0", "1"], -1, None),
        (["-1", "1"], "-1, I think", ["-1"]),
        (["1", "2", "5"], "2.5", None),
        (["true", "false"], True, ["true"]),
        (["C", "C++"], "It is c++.", ["C++"]),
        (["体育", "财经"], "这是体育新闻", ["体育"]),
        (["us", "US"], "us", ["us"]),
    ],
)
def test_awkward_names(names, answer, label):
    assert chosen(names, answer) == label


@pytest.mark.parametrize(
    ("answer", "labels"),
    [
        ("Polite, neutral", ["Polite", "Neutral"]),
        (["neutral", "impolite"], ["Neutral", "Impolite"]),
        ("- polite\n- neutral\nImpolite does not fit.", ["Polite", "Neutral"]),
        ('{"polite": false, "neutral": true, "impolite": true}', ["Neutral", "Impolite"]),
        ("Polite: 80%, neutral: 10%", ["Polite"]),
        ("None of these.", []),
        ([], []),
    ],
)
def test_several_labels(answer, labels):
    assert chosen(TONES, answer, allows_several=True) == labels


def test_an_earlier_name_counts():
    assert chosen(TONES, "RUDE!", aliases={"rude": 2}) == ["Impolite"]


def test_a_column_tells_unreadable_from_empty_and_joins_repeats():
    cells = [(("a",), "polite"), (("a",), "neutral"), (("a",), "?"), (("b",), "?"), (("c",), "")]
    source = AnswerSource.parsed("bot", cells, LabelParser(TONES))
    assert {item: list(one) for item, one in source.said.items()} == {("a",): [0.5, 0.5, 0]}
    assert source.unreadable == {("b",)}
