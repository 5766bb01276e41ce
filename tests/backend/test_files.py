import io
import json
import math
import subprocess
import sys
from datetime import UTC, date, datetime
from decimal import Decimal

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from adaicl_backend.cli.sample import run as sample
from adaicl_backend.errors import AdaICLError
from adaicl_backend.tables.columns import as_text, columns_of
from adaicl_backend.tables.corpus import Corpus
from adaicl_backend.tables.header import Wanted
from adaicl_backend.tables.labelled import load_dataset
from adaicl_backend.tables.table_file import TableFile
from adaicl_backend.tables.writing import FORMATS, write
from adaicl_core.whole import written_whole

TEXT = Wanted(["text"])
HEADER, ROWS = ["text", "label"], [["Fine, I think", 1], ["Café; closed", 2], ["So so", 0]]


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def written(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        write(file, path.suffix[1:], columns_of(rows), rows)
    return path


def read(path):
    return [record.data for record in TableFile(path, TEXT).whole()]


def learnt(path):
    dataset = load_dataset(path, None, None)
    return dataset.pool, dataset.question.answers


@pytest.fixture
def clean(tmp_path):
    (path := tmp_path / "clean.csv").write_text(
        'text,label\n"Fine, I think",1\nCafé; closed,2\nSo so,0\n', encoding="utf-8"
    )
    return learnt(path)


@pytest.mark.parametrize(
    "sheets",
    [
        {"Data": [HEADER, *ROWS]},
        {"Data": [["Reviews of May"], [], [" Text", "LABEL "], *ROWS]},
        {"Data": [HEADER, ROWS[0], [], [None, " "], *ROWS[1:], []]},
        {"Data": [[], *([None, *row] for row in [HEADER, *ROWS])]},
        {"Notes": [["Coded in May"]], "Data": [HEADER, *ROWS], "Empty": []},
        {"Data": [HEADER, ["Fine, I think", 1.0], ["Café; closed", "2"], ROWS[2]]},
    ],
    ids=["plain", "title", "empty rows", "margin", "sheets", "numbers"],
)
def test_a_workbook_as_people_save_it_gives_the_clean_rows(tmp_path, clean, sheets):
    assert learnt(workbook(tmp_path / "a.xlsx", **sheets)) == clean


def test_of_two_sheets_with_a_table_the_user_names_one(tmp_path, clean):
    path = workbook(tmp_path / "a.xlsx", May=[HEADER, ["other", 1]], June=[HEADER, *ROWS])
    with pytest.raises(AdaICLError, match=r"several sheets \(May, June\).*a.xlsx#May"):
        learnt(path)
    with pytest.raises(AdaICLError, match=r"no sheet 'July' \(it has: May, June\)"):
        learnt(tmp_path / "a.xlsx#July")
    assert learnt(tmp_path / "a.xlsx#june") == clean


def test_parquet_gives_the_clean_rows(tmp_path, clean):
    texts, labels = zip(*ROWS, strict=True)
    pq.write_table(pa.table({"Text": texts, "label": map(float, labels)}), tmp_path / "a.parquet")
    assert learnt(tmp_path / "a.parquet") == clean


@pytest.mark.parametrize(
    ("name", "cause"),
    [("a.xlsx", "as a workbook"), ("a.parquet", "as Parquet"), ("a.xls", "Save it as xlsx")],
)
def test_a_file_that_is_not_what_its_name_says_is_refused(tmp_path, name, cause):
    (tmp_path / name).write_text("text,label\na,b")
    with pytest.raises(AdaICLError, match=cause):
        learnt(tmp_path / name)


def test_a_label_that_is_merged_downwards_holds_for_each_of_its_rows(tmp_path):
    book = openpyxl.Workbook()
    for row in [["Reviews of May"], HEADER, ["a", "bad"], ["b"], ["c"], ["d", "good"]]:
        book.active.append(row)
    book.active.merge_cells("A1:B1")
    book.active.merge_cells("B3:B4")
    book.save(tmp_path / "a.xlsx")
    assert [row["label"] for row in read(tmp_path / "a.xlsx")] == ["bad", "bad", None, "good"]


PIECES = [*"'\",;|\t\r\n =+-@\\#é😀\x00\x1b\u2028\ufeff", "_x001B_", "text", "#N/A", "007", "1e-05"]
TEXTS = st.lists(st.sampled_from(PIECES) | st.characters(codec="utf-8"), max_size=6).map("".join)
TEXTS = TEXTS.filter(lambda text: text.replace("\ufeff", "").strip())  # empty rows are skipped
VALUES = [TEXTS, st.integers(), st.floats(), st.booleans(), st.dates(date(1901, 1, 1))]
VALUES.append(st.lists(st.floats() | TEXTS, max_size=2))


@st.composite
def tables(draw):
    """A column of text, beside columns of one type or of two."""
    names = draw(st.lists(st.sampled_from(["=n", "a,b", "score\n(1-5)", 'é "x"']), unique=True))
    kinds = st.lists(st.sampled_from(VALUES), min_size=1, max_size=2)
    columns = {name: st.one_of(st.none(), *draw(kinds)) for name in names}
    return draw(st.lists(st.fixed_dictionaries({"text": TEXTS} | columns), min_size=1, max_size=5))


def is_same(cell, original):
    """A format that lacks a type holds the value's text. Excel keeps 15 digits."""
    if isinstance(cell, str | list | None):
        return (as_text(cell) or None) == as_text(original)
    return cell == (pytest.approx(original, rel=1e-15) if type(original) is float else original)


@pytest.mark.parametrize("kind", FORMATS)
@settings(max_examples=40, derandomize=True, deadline=None, database=None)
@given(rows=tables())
@example(rows=[{"text": text} for text in ("text", "'@name", "@name", " a,b\r\nc ", "-1e-05")])
@example(rows=[{"text": "a", "n": 2**60 + 1}, {"text": "b", "n": math.nan}])
@example(rows=[{"text": "a", "n": 2**60 + 1}, {"text": "b", "n": 0.5}])
def test_any_table_comes_back_as_it_was_written(tmp_path_factory, kind, rows):
    back = read(written(tmp_path_factory.getbasetemp() / f"trip.{kind}", rows))
    assert [row.keys() for row in back] == [row.keys() for row in rows]
    for row, original in zip(back, rows, strict=True):
        assert all(is_same(row[name], original[name]) for name in row), row


def test_a_csv_guards_formulas_and_no_numbers(tmp_path):
    path = written(tmp_path / "a.csv", [{"text": text} for text in ("-1e-05", "+.5", "-a", "=1")])
    assert path.read_text().split() == ["text", "-1e-05", "+.5", "'-a", "'=1"]


def test_json_holds_no_number_that_it_has_no_form_for(tmp_path):
    path = written(tmp_path / "a.json", [{"a": -math.inf, "b": {"c": [math.nan, 1]}}])
    assert json.loads(path.read_text()) == [{"a": "-Infinity", "b": {"c": [None, 1]}}]


@pytest.mark.parametrize(
    ("one", "other", "expected"),
    [
        (2**60 + 1, 0.5, [str(2**60 + 1), "0.5"]),
        (Decimal("1.5"), 2, ["1.5", "2"]),
        (date(2024, 1, 2), datetime(2024, 1, 2, 3), [datetime(2024, 1, 2, h) for h in (0, 3)]),
        (datetime(2024, 1, 2, tzinfo=UTC), 1, ["2024-01-02T00:00:00Z", "1"]),
        ({"a": 1}, {"a": "b"}, ['{"a": 1}', '{"a": "b"}']),
    ],
)
def test_files_that_differ_in_a_type_lose_no_value(tmp_path, one, other, expected):
    for name, cell in (("a", one), ("b", other)):
        pq.write_table(pa.table({"text": [name], "n": [cell]}), tmp_path / f"{name}.parquet")
    sample([tmp_path], 2, out := tmp_path / "out.parquet")
    assert [row["n"] for row in read(out)] == expected


def test_a_workbook_holds_text_in_text_cells(tmp_path):
    path = written(tmp_path / "a.xlsx", [{"=a": "=1+1", "b": "#N/A", "c": 10**17, "d": -1}])
    header, row = openpyxl.load_workbook(path).active.rows
    assert [cell.data_type for cell in (*header, *row)] == [*"sssssssn"]


def test_a_text_that_a_workbook_would_cut_is_refused():
    rows = [{"text": "a" * 40_000}]
    with pytest.raises(AdaICLError, match="row 1, 'text' has more than the 32,767"):
        write(io.BytesIO(), "xlsx", columns_of(rows), rows)


def test_a_folder_and_a_pattern_are_one_table_in_the_order_of_the_names(tmp_path):
    written(tmp_path / "year=2024" / "b.parquet", [{"text": "b", "day": date(2024, 1, 2), "n": 1}])
    written(tmp_path / "a.csv", [{"text": "a"}])
    written(tmp_path / "z.jsonl", [{"text": "c", "n": 0.5}])
    (tmp_path / "_SUCCESS").touch()
    (tmp_path / "notes.pdf").touch()
    corpus = Corpus([tmp_path], TEXT)
    assert [(one.data["text"], one.data.get("year")) for one in corpus] == [
        ("a", None),
        ("b", "2024"),
        ("c", None),
    ]
    assert (corpus.columns["day"], corpus.columns["n"]) == (pa.date32(), pa.float64())
    assert "notes.pdf" in corpus.notes[0]
    assert Corpus([tmp_path / "**" / "*.parquet"], TEXT).rows == 1
    with pytest.raises(AdaICLError, match="No file matches"):
        Corpus([tmp_path / "*.tsv"], TEXT)


@pytest.mark.parametrize("kind", FORMATS)
def test_a_sample_is_a_part_of_the_rows_in_their_order(tmp_path, capsys, kind):
    rows = [{"text": f"text {number:03}"} for number in range(100)]
    corpus, out = written(tmp_path / "all.parquet", rows), tmp_path / f"part.{kind}"
    sample([corpus], 10, out)
    assert "Wrote 10 of 100 rows" in capsys.readouterr().out
    assert [row for row in rows if row in read(out)] == read(out)
    sample([corpus], 500, out)
    assert "Wrote 100 of 100 rows" in capsys.readouterr().out


def test_every_row_is_as_likely_to_be_drawn(tmp_path):
    corpus = written(tmp_path / "all.jsonl", [{"text": text} for text in "abcd"])
    drawn = ""
    for seed in range(200):
        sample([corpus], 2, out := tmp_path / "part.jsonl", seed)
        drawn += "".join(row["text"] for row in read(out))
    assert [drawn.count(text) for text in "abcd"] == pytest.approx([100] * 4, abs=20)
    with pytest.raises(AdaICLError, match="would replace"):
        sample([corpus], 2, corpus)


def test_a_sample_is_not_drawn_from_a_part_of_the_rows_unless_the_user_says_so(tmp_path, capsys):
    (path := tmp_path / "a.csv").write_text("id,text\n1,a\n2,b, c\n")
    with pytest.raises(AdaICLError, match=r"1 row.*--allow-bad-rows.*line 3 has more cells"):
        sample([path], 2, tmp_path / "b.csv")
    sample([path], 2, tmp_path / "b.csv", allow_bad_rows=True)
    assert "Wrote 1 of 1" in capsys.readouterr().out


def test_writing_clears_what_a_killed_process_left_and_spares_a_running_one(tmp_path):
    killed = (
        "import os, pathlib, sys; from adaicl_core.whole import written_whole\n"
        "with written_whole(pathlib.Path(sys.argv[1])) as file: file.touch(); os._exit(1)"
    )
    subprocess.run([sys.executable, "-c", killed, tmp_path / "killed"], check=False)
    assert list(tmp_path.glob(".adaicl-*.part/killed"))
    with written_whole(tmp_path / "a") as running:
        running.touch()
        with written_whole(tmp_path / "b") as other:
            other.touch()
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a", "b"]


def test_a_workbook_on_a_full_disk_is_one_line_of_error(tmp_path):
    corpus = written(tmp_path / "a.jsonl", [{"text": f"text {n}"} for n in range(2000)])
    limited = (
        "import resource; from adaicl_backend.cli import main\n"
        "resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096)); main()"
    )
    flags = ["sample", corpus, "--size", "2000", "--out", tmp_path / "b.xlsx"]
    run = subprocess.run([sys.executable, "-Bc", limited, *flags], capture_output=True, text=True)
    (line,) = run.stderr.splitlines()
    assert (run.returncode, "b.xlsx cannot be saved" in line) == (1, True)
    assert list(tmp_path.iterdir()) == [corpus]
