"""Tables in text files: their encoding, their header and their quotes."""

import pytest
from typer.testing import CliRunner

from adaicl_backend.cli import app_for
from adaicl_backend.errors import AdaICLError
from adaicl_backend.tables.header import Wanted
from adaicl_backend.tables.options import FileOptions
from adaicl_backend.tables.table_file import TableFile

WESTERN = ["It\u2019s broken", "Paid £20 for it", "Die Lieferung kam zu spät"]


@pytest.fixture
def read(tmp_path):
    def read(content, name="a.csv", column="text", encoded="utf-8", **options):
        (tmp_path / name).write_bytes(content.encode(encoded))
        file = TableFile(tmp_path / name, Wanted([column]), FileOptions(**options))
        return [record.data for record in file.whole()]

    return read


def numbered(texts):
    return [{"id": str(number), "text": text} for number, text in enumerate(texts)]


def table(texts, separator=","):
    rows = [("id", "text"), *enumerate(texts)]
    return "".join(f"{number}{separator}{text}\r\n" for number, text in rows)


@pytest.mark.parametrize(
    ("encoded", "texts"),
    [
        ("cp1252", WESTERN),
        ("cp1252", WESTERN[:1]),
        ("cp1252", ["Plain words " * 20] * 400 + WESTERN),
        ("cp1251", ["Посылка пришла поздно и сломанной"]),
        ("cp932", ["荷物が遅れて届きました。壊れています"]),
        ("utf-16", WESTERN),
        ("utf-16-le", WESTERN),
        ("utf-8-sig", WESTERN),
    ],
    ids=lambda value: value if isinstance(value, str) else len(value),
)
def test_each_encoding_that_excel_saves_gives_the_texts(read, encoded, texts):
    assert read(table(texts), encoded=encoded) == numbered(texts)
    assert read(table(texts, "\t"), "a.txt", encoded=encoded) == numbered(texts)


@pytest.mark.parametrize(
    ("content", "rows"),
    [
        ("id,via\n1,mail\n2,text", [{"id": "1", "via": "mail"}, {"id": "2", "via": "text"}]),
        (",via\n,mail\n,text", None),
        ("Comment\nFine, I think\ntext", [{"Comment": "Fine, I think"}, {"Comment": "text"}]),
        ("text\nHello, text\ntext", [{"text": "Hello, text"}, {"text": "text"}]),
        ('text,"score\n(1-5)"\na,3', [{"text": "a", "score\n(1-5)": "3"}]),
        ('id,text\r\n0, a\r\n1,"b\r\nc "', numbered([" a", "b\r\nc "])),
        ('id, text\n0, "a, b"', numbered(["a, b"])),
        ("Text\nid,text\n0,a\n1,b", numbered("ab")),
        ("sep=;\nid;text\n0;a, b", numbered(["a, b"])),
        ("Made on,4 May\n\nid,text\n0,a\nid,text\n1,b", numbered("ab")),
        ("1,It came late,bad\n2,Fine,good", None),
        ("It came late,bad\nIt never came at all,bad", None),
        ("It came late\nFine", None),
    ],
)
def test_a_row_of_data_is_never_taken_for_the_header(read, content, rows):
    if rows:
        assert read(content) == rows
    else:
        with pytest.raises(AdaICLError, match="--header-row"):
            read(content)


def test_the_user_can_name_the_header_or_say_that_there_is_none(read):
    assert read("1;a, b\n2;c", header_row=0)[0] == {"column_1": "1", "column_2": "a, b"}
    assert read("May,June\n2023,2024\na,b", header_row=2) == [{"2023": "a", "2024": "b"}]


@pytest.mark.parametrize("ids", ["", '"{""ImportId"":""a""}",b,"{""ImportId"":""c""}"\n'])
def test_the_further_header_rows_of_a_survey_are_no_answers(read, ids):
    content = f"StartDate,ResponseId,Q1\nStart Date,Response ID,How was it?\n{ids}2025,R_1,Fine"
    assert [row["Q1"] for row in read(content, column="Q1")] == ["Fine"]


def test_between_tabs_a_quote_may_be_part_of_the_text(read):
    texts = ['"Open and never closed', "plain", 'a screen of 12"']
    assert read(table(['"Best" shop', *texts], "\t")) == numbered(['"Best" shop', *texts])
    assert read(table(['"a ""b""\nc"'], "\t")) == numbered(['a "b"\nc'])
    with pytest.raises(AdaICLError, match=r"line 2 .* --no-quotes"):
        read(table(texts, "\t"))
    assert read(table(texts, "\t"), quotes=False) == numbered(texts)
    assert len(read(table(texts, "\t"), quotes=True)) == 1


def test_a_txt_file_holds_a_text_a_line_unless_it_is_a_table(read):
    prose = ['"Fine", I think', "Late, again", "Well, no"]
    assert read("\n".join(prose), "a.txt") == [{"text": text} for text in prose]
    assert read("id;body\n1;a", "a.txt") == [{"id": "1", "body": "a"}]
    assert read('{"text": "a"}', "a.txt") == [{"text": "a"}]
    with pytest.raises(AdaICLError, match=r"--header-row 0.*--separator none"):
        read("1\ta\n2\tb", "a.txt")
    assert read("1\ta\n2\tb", "a.txt", separator="")[0] == {"text": "1\ta"}


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.json", '{"count": 2, "rows": [{"text": "a"}, {"text": "b"}]}', "rows in 'rows'"),
        ("a.json", '{"text": {"0": "a", "1": "b"}}', "rows in 'text'"),
    ],
)
def test_a_file_that_is_no_table_is_refused(read, name, content, cause):
    with pytest.raises(AdaICLError, match=cause):
        read(content, name)


def test_the_flags_reach_the_reader_and_a_guessed_encoding_is_told(tmp_path):
    def sample(*flags):
        command = ["sample", str(tmp_path / "a.csv"), "--size", "9", "--out", str(out), *flags]
        return CliRunner().invoke(app_for(command), command, catch_exceptions=False).output

    out = tmp_path / "out.jsonl"
    (tmp_path / "a.csv").write_bytes('"Café"\tb'.encode("mac-roman"))
    sample("--encoding", "mac-roman", "--separator", "tab", "--header-row", "0", "--no-quotes")
    assert out.read_text("utf-8") == '{"column_1": "\\"Café\\"", "column_2": "b"}\n'
    (tmp_path / "a.csv").write_bytes(table(WESTERN).encode("cp1252"))
    assert "as cp1252, which gives 'It\u2019s'" in sample()
