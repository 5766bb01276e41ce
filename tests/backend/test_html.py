"""What is read from a web page. `tests/e2e/test_kinds.py` holds its spans against the editor."""

import re

import pytest

from adaicl_backend.labeling import parse_config
from adaicl_backend.labeling.html_text import Page, visible_text
from adaicl_core.types import Span
from tests.backend.harness import config
from tests.kinds import options
from tests.pages import PAGES

FORM = parse_config(
    config(
        '<HyperText name="page" value="$page"/>',
        f'<HyperTextLabels name="answer" toName="page">{options("a", "Label")}</HyperTextLabels>',
    )
)


@pytest.mark.parametrize("page", PAGES.values(), ids=PAGES)
def test_words_stay_apart_and_unseen_text_is_not_read(page):
    for text in (Page(page).text, Page(page, is_inline=True).text, visible_text(page)):
        assert re.search(r"\bMaria Lopez\b.*\bLondon\b", text, re.DOTALL)
        assert not re.search(r"[a-z][A-Z]|Subscribe|Enable|late|Old", text)


@pytest.mark.parametrize(
    ("name", "path", "is_counted"),
    [
        ("notice", "/p[1]/text()[1]", True),
        ("news", "/main[1]/article[1]/p[1]/b[1]/text()[1]", False),
        ("mail", "/p[5]/text()[2]", True),
    ],
)
def test_a_span_has_the_editors_path_and_no_count_that_we_cannot_know(name, path, is_counted):
    control, (item, _) = FORM.driver.control, FORM.read_item({"page": PAGES[name]})
    start = item[1].index("Maria Lopez")
    (value,) = control.values(spans := (Span(start, start + 11, 0),), item)
    assert (value["start"], "globalOffsets" in value) == (path, is_counted)
    assert control.answer([value], item) == spans


def test_a_span_that_the_editor_might_shift_is_not_suggested_but_is_read():
    page = "<p>Hi<noscript>On</noscript><p>Oslo 😀 Oslo, again"
    item, _ = FORM.read_item({"page": page})
    spans = tuple(Span(*found.span(), 0) for found in re.finditer("Oslo", item[1]))
    first, second = FORM.result({"answer": spans}, item)
    assert FORM.fitting([first, second], {"page": page}) == [first]
    for start in (7, 8):  # the editor may count the emoji once or twice
        value = second["value"] | {"startOffset": start, "endOffset": start + 4}
        assert FORM.driver.control.answer([value], item) == spans[1:]


@pytest.mark.parametrize(
    "opening", [f'<img src="{"A" * 2_000_000}">', "<div>" * 300], ids=["long", "deep"]
)
def test_the_text_after_a_large_picture_or_many_open_tags_is_read(opening):
    assert Page(opening + "Oslo").text == visible_text(opening + "Oslo") == "Oslo"
