"""From a formula and the tasks' columns to a regression's matrix."""

from datetime import date

import numpy as np
import pandas as pd
import pytest
from formulaic import model_matrix

from adaicl_backend.analysis.covariates import Covariates, column_names
from adaicl_backend.analysis.formula import mentions, parse_formula
from adaicl_backend.errors import AdaICLError
from adaicl_backend.labeling import Guidance, parse_config
from tests.backend.harness import config
from tests.backend.server import choices

LABELING = parse_config(config(choices("Hawkish", "Not sure", "a ~ b")), Guidance()).driver
COLUMNS = {
    "year": [2000 + at * at % 13 for at in range(24)],
    "speaker": ["Powell", "Yellen", "Bernanke"] * 8,
    "words": [1.5 + at for at in range(24)],
}


def regression(text, is_logistic=False, **columns):
    columns = columns or COLUMNS
    rows = dict(enumerate(dict(zip(columns, row)) for row in zip(*columns.values())))  # noqa: B905
    formula = parse_formula(text, LABELING, column_names(rows))
    return Covariates(formula, rows).regression(formula.outcome, is_logistic)


def matrix(text, **columns):
    found = regression(text, **columns)
    return dict(zip(found.terms, found.matrix[found.cells].T.tolist(), strict=True))


@pytest.mark.parametrize(
    "right",
    [
        "1",
        "year + C(speaker)",
        "speaker * year",
        "0 + C(speaker)",
        "C(speaker):year - 1",
        "(year + words):speaker + speaker",
        "I(year - 2000) + I((year - 2000) ** 2) + log(words)",
        "C(year) + I(-words / 10)",
    ],
)
def test_the_terms_are_those_of_other_tools(right):
    expected = model_matrix(right, pd.DataFrame(COLUMNS))
    assert matrix(f"Hawkish ~ {right}") == expected.astype(float).to_dict("list")


@pytest.mark.parametrize(
    "group", ["'yellen'", "Yellen", 'Treatment("Yellen")', "Treatment(reference='Yellen')"]
)
def test_any_group_can_be_the_one_that_the_others_are_compared_with(group):
    terms = regression(f"Hawkish ~ C(speaker, {group})").terms
    assert terms == ("Intercept", "C(speaker)[T.Bernanke]", "C(speaker)[T.Powell]")


@pytest.mark.parametrize(
    ("text", "outcome", "column"),
    [
        ("not SURE~Year of Speech", 1, "year of speech"),
        ("`Not sure` ~ `year of speech`", 1, "year of speech"),
        ("`a ~ b` ~ 'size (cm)'", 2, "size (cm)"),
        ("'Hawkish' ~ pub-year", 0, "pub-year"),
        ("Hawkish ~ data.year", 0, "data.year"),
        ("Hawkish ~ class", 0, "class"),
        ("Hawkish ~ 年份", 0, "年份"),
        ("Hawkish ~ `1`", 0, "1"),
        ("Hawkish ~ log", 0, "log"),
        ("Hawkish ~ v1", 0, "v1"),
    ],
)
def test_names_may_hold_any_sign(text, outcome, column):
    found = regression(text, **{"year": [1, 1, 2], column: [3, 4, 5]})
    assert (found.outcome, found.terms) == (outcome, ("Intercept", column))
    assert found.matrix[:, 1].tolist() == [3, 4, 5]
    assert mentions(text, column)


@pytest.mark.parametrize(
    "cells",
    [
        ["2019", " 2020 ", 2021.0, "2.022e3"],
        ["2019-01-01", "2020-01", "2021-01-01T01:00:00+01:00", date(2022, 1, 1)],
        ["01.01.2019", "1.1.2020", "01.01.2021", "01.01.2022"],
        ["January 1, 2019", "January 1, 2020", "January 1, 2021", "January 1, 2022"],
    ],
)
def test_years_as_text_and_dates_are_numbers_and_gaps_are_left_out(cells):
    gaps = [None, "", "NA", float("nan")]
    assert matrix("Hawkish ~ x", x=gaps + cells)["x"] == [2019, 2020, 2021, 2022]
    assert regression("Hawkish ~ x", x=gaps + cells).tasks.tolist() == [4, 5, 6, 7]


def test_a_day_over_twelve_tells_which_comes_first():
    for cells in (["02/07/2020", "31/12/2020"], ["07/02/2020", "12/31/2020"]):
        assert matrix("Hawkish ~ x", x=cells)["x"] == pytest.approx([2020.5, 2021 - 1 / 366])


def test_groups_are_named_as_their_values_are():
    cells = [10, "9", 9.0, "NA", "f0[T.1]", True, None]
    assert regression("Hawkish ~ 0 + C(x)", x=cells).terms == tuple(
        f"C(x)[{name}]" for name in ("9", "10", "NA", "f0[T.1]", "true")
    )


@pytest.mark.parametrize(
    ("text", "columns", "message"),
    [
        ("Hawkish", {}, "A formula is a class, ~"),
        ("Dovish ~ year", {}, "no 'Dovish'. The classes are: Hawkish, Not sure"),
        ("Hawkish ~ yaer", {}, "no column 'yaer'. The columns are: year, speaker"),
        ("Hawkish ~", {}, "cannot be read"),
        ("Hawkish ~ year +", {}, "cannot be read"),
        ("Hawkish ~ year words", {}, "cannot be read"),
        ("Hawkish ~ year^2", {}, "cannot be read"),
        ("Hawkish ~ year + (1 | speaker)", {}, "cannot be read"),
        ("Hawkish ~ C(speaker, 'Volcker')", {}, "no 'Volcker'. It has: Bernanke"),
        ("Hawkish ~ year + C(year)", {}, r"'C\(year\)\[T.2012\]' is the same .* or follows"),
        ("Hawkish ~ log(year - 2000)", {}, "no usable number where year is 2000"),
        ("Hawkish ~ I(year ** 9 ** 9 ** 9)", {}, "no usable number"),
        ("Hawkish ~ log(speaker)", {}, "holds 'Powell'"),
        ("Hawkish ~ x", {"x": [2019, 2020, "unknown"]}, r"holds 'unknown'.* C\(x\)"),
        ("Hawkish ~ x", {"x": ["1,5", "2,5", 3]}, "holds '1,5'"),
        ("Hawkish ~ x", {"x": ["03/04/2019", "05/06/2020"]}, "the day or the month"),
        ("Hawkish ~ x", {"x": [None, ""]}, "No task has a value"),
        ("Hawkish ~ x", {"x": [7, 7]}, "'x' is the same for all tasks"),
        ("Hawkish ~ x", {"x": ["a", "a"]}, "'x' is the same for all tasks"),
        ("Hawkish ~ C(x)", {"x": range(5000)}, "5,000 groups"),
        ("Hawkish ~ C(x) + C(y)", {"x": range(99), "y": range(99)}, "limit of 100"),
        ("Hawkish ~ " + "*".join(f"x{at}" for at in range(99)), {}, "limit of 100"),
        ("Hawkish ~ I(" + "-" * 900 + "year)", {}, "cannot be read"),
        ("Hawkish ~ " + "year + " * 200, {}, "length is past the limit"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_fault_is_named(text, columns, message):
    with pytest.raises(AdaICLError, match=message):
        regression(text, **columns)


def test_a_logistic_regression_that_would_take_minutes_is_refused():
    columns = {"x": range(5000), "y": [at % 99 for at in range(5000)]}
    with pytest.raises(AdaICLError, match="100 terms is too slow on 5,000 combinations"):
        regression("Hawkish ~ x + C(y)", is_logistic=True, **columns)


def test_no_formula_name_or_value_runs_as_code(tmp_path):
    code = f"open('{tmp_path / 'ran'}', 'w')"
    for right in (code, f"I({code})", f"{{{code}}}", f"C(year, {code})", "I(year.__class__)"):
        with pytest.raises(AdaICLError):
            regression(f"Hawkish ~ {right}")
    found = regression(f"Hawkish ~ C(`{code}`)", **{code: ["a", f"{{{code}}}"]})
    assert found.terms == ("Intercept", f"C({code})[T.{{{code}}}]")
    assert not list(tmp_path.iterdir())


def test_any_text_gives_a_regression_or_a_message():
    parts = ["year", "speaker", "C(", "I(", "log(", "0", "1", "2", *"+-*:()/^,~`'\"{}[].= %|\n\0"]
    rng, made = np.random.default_rng(0), 0
    for _ in range(600):
        try:
            made += bool(regression("Hawkish ~ " + "".join(rng.choice(parts, rng.integers(1, 7)))))
        except AdaICLError:
            continue
    assert made > 10
