"""References as people really save them give what the clean file gives."""

import csv
import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from adaicl_backend.bibliography.decisions import PaperScreening, ScreenerDecision
from adaicl_backend.bibliography.paper import Paper
from adaicl_backend.bibliography.tagged import ris_text
from adaicl_backend.bibliography.writing import ris_record
from adaicl_backend.tables.header import Wanted
from adaicl_backend.tables.references import holds_references, read_references
from adaicl_backend.tables.table_file import TableFile
from tests.backend.references import ABSTRACT, IN_PRINT, TITLE, reference
from tests.backend.test_reference_files import PUBMED, SCOPUS, VOTES, WOS, read_back

WRAPPED = f"{ABSTRACT} Tumours were\nER - negative in the café."
CLEAN = [
    reference(AB=WRAPPED, KW=["a", "b"], **IN_PRINT),
    reference(TI='Bus routes, "near", far', N1="ASReview_relevant"),
]
LINES = (("".join(f"{t}  - {v}\n" for t, v in one.fields) + "ER  - \n") for one in CLEAN)
RIS = "".join(LINES)


def tags_as(form):
    return re.sub(r"(?m)^(\w\w)  - ", lambda found: form(found[1]), RIS)


SAVED = {
    "windows.RIS": RIS.replace("\n", "\r\n").encode("cp1252"),
    "misnamed.csv": RIS,
    "history.txt": '1 "walking".ti. (12)\n' * 100 + RIS,
    "one_space.ris": tags_as("{} - ".format),
    "some_with_one_space.ris": RIS.replace("TI  -", "TI -"),
    "no_space_after.ris": tags_as("{}  -".format),
    "tabs.txt": tags_as("{}\t- ".format),
    "pasted.txt": tags_as("  {}\xa0 - ".format),
    "small_letters.ris": tags_as(lambda tag: f"{tag.lower()}  - "),
    "numbered_with_no_ends.ris": RIS.replace("ER  - \nTY", "\n2.\nTY").removesuffix("ER  - \n"),
    "empty_records.ris": RIS + "TY  - JOUR\nER  - \nEF  -",
    "joined.ris": RIS.replace("ER  - \nTY", "ER  - \ufeffTY"),
}


@pytest.mark.parametrize("name", SAVED)
def test_ris_however_it_was_saved(tmp_path, name):
    content = SAVED[name]
    (path := tmp_path / name).write_bytes(content.encode() if type(content) is str else content)
    assert holds_references(path)
    assert [one.fields for one in read_references(path).references] == [o.fields for o in CLEAN]


@pytest.mark.parametrize(
    "content",
    [
        PUBMED.replace("AB  -", "OAB -"),
        f"PT J\nTI {TITLE}\nAB {ABSTRACT}\nER",  # cut from a longer file
        f'pt\tti\tab\tfx\tut\nJ\t{TITLE}\t{ABSTRACT}\t"Walk" fund\tWOS:1\t\n',
    ],
)
def test_less_usual_records(tmp_path, content):
    (path := tmp_path / "a.txt").write_text(content)
    [one] = read_references(path).references
    assert (one.title, one.abstract) == (TITLE, ABSTRACT)


def test_files_of_several_formats_that_were_joined(tmp_path):
    (path := tmp_path / "all.txt").write_text(RIS + PUBMED * 2 + RIS, "utf-8")
    read = read_references(path).references
    assert [one.format for one in read] == ["ris", "ris", "pubmed", "pubmed", "ris", "ris"]
    assert [one.title for one in read[2:5]] == [TITLE] * 3


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", 'id,text\n1,"See\nTY  - JOUR\nTI  - A"\n2,Other'),
        ("a.tsv", 'id\ttext\n1\t"See\nTY  - JOUR\nTI  - A"\n2\tOther'),
        ("a.txt", "ty - thanks\nNo problem"),
    ],
)
def test_texts_that_look_like_ris_stay_texts(tmp_path, name, content):
    (path := tmp_path / name).write_text(content)
    assert [bool(one.data["text"]) for one in TableFile(path, Wanted(["text"])).whole()] == [1, 1]


RAYYAN = {"key": "rayyan-1", "title": TITLE, "authors": "Author, A. and Other, B."}
RAYYAN |= {"abstract": ABSTRACT, "notes": VOTES("Included", "Included")}
ASREVIEW = {"record_id": "0", "title": TITLE, "abstract": ABSTRACT, "included": "1"}
ASREVIEW |= {"authors": "['Author, A.', 'Other, B.']"}


OLD_SCOPUS = SCOPUS | {"Authors": "Author, A., Other, B."}


@pytest.mark.parametrize("row", [WOS, SCOPUS, OLD_SCOPUS, RAYYAN, ASREVIEW])
@pytest.mark.parametrize(
    ("separator", "case", "above"), [(";", str.upper, "Search of May\n\n"), ("\t", str.lower, "")]
)
def test_tables_however_they_were_saved(tmp_path, row, separator, case, above):
    with (path := tmp_path / "a.csv").open("w", encoding="utf-16", newline="") as file:
        file.write(above)
        csv.writer(file, delimiter=separator).writerows([map(case, row), [], *[row.values()] * 2])
    assert holds_references(path)
    _, one = read_references(path).references
    assert (one.title, one.abstract, one.authors) == (TITLE, ABSTRACT, ("Author, A.", "Other, B."))
    assert one.screening.outcome == ("include" if row in (RAYYAN, ASREVIEW) else None)


PIECES = ["\n", "\u2028", "\x85", "\f", "\ufeff", " ", "ER  - ", "ER -", "TY  - BOOK", "AU - ", "a"]


@given(st.lists(st.sampled_from(PIECES), max_size=8).map("".join))
def test_no_text_ends_a_record_or_adds_a_field(text):
    said = PaperScreening((ScreenerDecision("exclude", f"A{text}", (f"B{text}C",)),))
    written = ris_record(Paper((reference(TI=f"D{text}E"),)), said, {"reason": text})
    tags = [line[:2] for line in written.splitlines() if re.match(r"\ufeff*\w\w  ?-", line)]
    assert [tag for tag in tags if tag not in ("N1", "KW")] == ["TY", "AU", "TI", "AB", "PY", "ER"]
    assert read_back(written).screening == said


def test_a_line_like_a_tag_comes_back_as_it_was():
    fields = reference(AB=WRAPPED, N1="A\nER  -\u2028TY  - B\n AU - C").fields
    assert read_back(ris_text(fields)).fields == fields


def test_a_record_without_a_type_is_given_one():
    assert ris_text((("TI", "A"),)).startswith("TY  - GEN\r\nTI  - A")


def test_an_export_that_is_read_and_written_again_stays_the_same():
    votes = ScreenerDecision("exclude", "A", ("Old, or odd",)), ScreenerDecision("include", "B")
    said, keywords = PaperScreening(votes, "exclude"), {"label": "exclude"}
    first = ris_record(
        Paper((*CLEAN[:1], reference(N1="ASReview_relevant", ZZ="1"))), said, keywords
    )
    again = Paper.of_task(json.loads(json.dumps(Paper((read_back(first),)).task_data())))
    second = ris_record(again, again.screening, keywords)
    assert again.screening == said
    assert sorted(second.splitlines()) == sorted(first.splitlines())
