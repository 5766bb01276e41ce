import io
from datetime import date

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from adaicl_backend.commands.sample import sample
from adaicl_backend.errors import AdaICLError
from adaicl_backend.tables.columns import columns_of
from adaicl_backend.tables.corpus import Corpus
from adaicl_backend.tables.labelled import load_dataset
from adaicl_backend.tables.records import Wanted
from adaicl_backend.tables.source import Source
from adaicl_backend.tables.writing import FORMATS, write

TEXT = Wanted(["text"])
HEADER, ROWS = ["text", "label"], [["Fine, I think", 1], ["Café; closed", -1], ["So so", 0]]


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
    return [record.data for record in Source(path, TEXT).whole()]


def learnt(path):
    dataset = load_dataset(path, None, None)
    return dataset.pool, dataset.question.answers


@pytest.fixture
def clean(tmp_path):
    (path := tmp_path / "clean.csv").write_text(
        'text,label\n"Fine, I think",1\nCafé; closed,-1\nSo so,0\n', encoding="utf-8"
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
        {"Data": [HEADER, ["Fine, I think", 1.0], ["Café; closed", "-1"], ROWS[2]]},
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


@pytest.mark.parametrize("kind", ["xlsx", "parquet", "json", "jsonl"])
def test_text_comes_back_as_it_was_written(tmp_path, kind):
    texts = ["=1+1", "#N/A", "007", "1e3", "TRUE", "a\x1bb", "_x001B_", "é😀", " two\r\nlines "]
    rows = [{"text": text, "=n": number} for number, text in enumerate(texts)]
    assert read(written(tmp_path / f"a.{kind}", rows)) == rows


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
def test_a_sample_is_a_part_of_the_rows_in_their_order(tmp_path, kind):
    rows = [{"text": f"text {number:03}"} for number in range(100)]
    corpus, out = written(tmp_path / "all.parquet", rows), tmp_path / f"part.{kind}"
    assert "Wrote 10 of 100 rows" in sample([corpus], 10, out, 0, ())
    assert [row for row in rows if row in read(out)] == read(out)
    assert "Wrote 100 of 100 rows" in sample([corpus], 500, out, 0, ())


def test_every_row_is_as_likely_to_be_drawn(tmp_path):
    corpus = written(tmp_path / "all.jsonl", [{"text": text} for text in "abcd"])
    drawn = ""
    for seed in range(200):
        sample([corpus], 2, out := tmp_path / "part.jsonl", seed, ())
        drawn += "".join(row["text"] for row in read(out))
    assert [drawn.count(text) for text in "abcd"] == pytest.approx([100] * 4, abs=20)
    with pytest.raises(AdaICLError, match="would replace"):
        sample([corpus], 2, corpus, 0, ())
