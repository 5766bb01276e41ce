"""The exports of databases and screening tools, wherever a file goes in."""

import csv
import json

import pytest

from adaicl_backend.bibliography.decisions import PaperScreening, ScreenerDecision
from adaicl_backend.bibliography.notes import notes_for, screening_in
from adaicl_backend.bibliography.paper import RECORDS, Paper
from adaicl_backend.bibliography.reference import Reference
from adaicl_backend.bibliography.tagged import read_tagged
from adaicl_backend.bibliography.writing import ris_record
from adaicl_backend.cli.sample import run as sample
from adaicl_backend.errors import AdaICLError
from adaicl_backend.tables.labelled import load_dataset
from adaicl_backend.tables.references import holds_references, read_references
from tests.backend.references import ABSTRACT, IN_PRINT, TITLE, reference, saved

RIS = f"""Provider: A database

1.
TY  - JOUR
A1  - Author, A.
T1  - {TITLE}
Y1  - 2020/04/03/
AB  - {ABSTRACT[:74]}
AB  - {ABSTRACT[75:]}
KW  - walking
mood
JF  - Journal of Walking
VL  - 12
SP  - 101-109
ZZ  - Ünknown
PB  -
DO  - https://doi.org/10.1000/WALK
C5  - 123456
DB  - Embase
"""
PUBMED = f"""
PMID- 123456
OWN - NLM
VI  - 12
DP  - 2020 Apr 3
TI  - {TITLE[:13]}
      {TITLE[14:]}
PG  - 101-109
LID - S0000(20)1 [pii]
LID - 10.1000/walk [doi]
AB  - {ABSTRACT}
FAU - Author, A.
AU  - Author A
JT  - Journal of Walking
"""
WOS = {"PT": "J", "AU": "Author, A.; Other, B.", "TI": TITLE, "SO": "Journal of Walking"}
WOS |= {"AB": ABSTRACT, "PY": "2020", "VL": "12", "SI": "SI", "BP": "101", "EP": "109"}
WOS |= {"DI": "10.1000/walk", "PM": "123456", "UT": "WOS:0001", "FX": '"Walk" fund'}
SCOPUS = {"Authors": "Author, A.; Other, B.", "Title": TITLE, "Year": "2020", "Volume": "12"}
SCOPUS |= {"Source title": "Journal of Walking", "Page start": "101", "Page end": "109"}
SCOPUS |= {"DOI": "10.1000/walk", "Abstract": ABSTRACT, "PubMed ID": "123456", "EID": "2-s2.0-1"}
VOTES = 'RAYYAN-INCLUSION: {{"A"=>"{}", "B"=>"{}"}}'.format


def table(*rows):
    lines = [rows[0], *(row.values() for row in rows)]
    return "".join(",".join('"' + c.replace('"', '""') + '"' for c in one) + "\n" for one in lines)


def read_back(text):
    [(*_, fields)] = read_tagged(text.split("\r\n"))
    return Reference("ris", fields)


def config(tmp_path, *choices):
    (path := tmp_path / "config.xml").write_text(
        '<View><Text name="title" value="$title"/><Text name="abstract" value="$abstract"/>'
        f'<Choices name="decision" toName="title">{"".join(f"<Choice {c}/>" for c in choices)}'
        "</Choices></View>"
    )
    return path


FILES = {
    "embase.txt": (RIS, "utf-8-sig", "Embase"),
    "embase.ris": (RIS.replace("\n", "\r") + "ER  -", "utf-16", "Embase"),
    "a.nbib": (PUBMED, "utf-8", "PubMed"),
    "savedrecs.txt": (
        "\t".join(WOS) + "\n" + "\t".join(WOS.values()) + "\t\n",
        "utf-16",
        "Web of Science",
    ),
    "savedrecs.ciw": (
        "FN A database\nVR 1.0\n"
        + "".join(f"{tag} {cell}\n".replace("; ", "\n   ") for tag, cell in WOS.items())
        + "ER\n\nEF",
        "utf-8",
        "Web of Science",
    ),
    "scopus.csv": (table(SCOPUS), "utf-8-sig", "Scopus"),
}


@pytest.mark.parametrize("name", FILES)
def test_each_database_gives_the_same_paper_and_is_written_whole(tmp_path, name):
    content, encoding, database = FILES[name]
    (path := tmp_path / name).write_bytes(content.encode(encoding))
    [read] = read_references(path).references
    assert holds_references(path)
    assert read.database == database
    written = read_back(ris_record(Paper((read,)), PaperScreening(), {}))
    for one in (read, written):
        assert (one.title, one.abstract, one.authors[0]) == (TITLE, ABSTRACT, "Author, A.")
        assert (one.year, one.journal, one.volume) == ("2020", "Journal of Walking", "12")
        assert (one.pages, one.doi, one.pmid) == ("101-109", "10.1000/walk", "123456")
    if read.format == "ris":
        assert written.fields == (*read.fields, ("N1", "ASReview_not_seen"))
        assert {("KW", "walking\nmood"), ("ZZ", "Ünknown"), ("PB", "")} <= set(written.fields)
    text = " ".join(value for _, value in written.fields)
    assert all(word in text for _, value in read.fields for word in value.replace(";", "").split())

    sample([path], 1, out := tmp_path / "sample.csv", field=["title", "abstract"])
    [row] = csv.DictReader(out.open(encoding="utf-8"))
    assert {name.lower(): cell for name, cell in row.items()}["title"] == TITLE
    assert RECORDS not in row


def test_pubmeds_table_is_not_cut_at_its_semicolons(tmp_path):
    row = {"PMID": "1", "Title": TITLE, "Citation": "J Walk. 2020;12:101", "Journal/Book": "J Walk"}
    (path := tmp_path / "a.csv").write_text(table(*[row] * 5).replace('"', ""))
    first, *_ = read_references(path).references
    assert (first.title, first.pmid, first.database) == (TITLE, "1", "PubMed")


def test_a_sample_for_label_studio_keeps_the_whole_records(tmp_path):
    sample([saved(tmp_path / "a.ris", one := reference(ZZ="Kept"))], 1, tmp_path / "a.json")
    [task] = json.loads((tmp_path / "a.json").read_text())
    assert Paper.of_task(task).references[0].fields == one.fields


def test_records_with_no_end_and_joined_files_are_all_read(tmp_path):
    (path := tmp_path / "a.ris").write_text(f"{RIS}{RIS[25:]}ER  - \n\ufeff{RIS[25:]}", "utf-8")
    references = read_references(path).references
    assert [one.title for one in references] == [TITLE] * 3
    assert len({one.key for one in references}) == 3


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", "id,text\n1,Some words", "no column of titles"),
        ("a.txt", "Some words\nMore words", "no plain header that names title"),
        ("a.ris", "<html>Please sign in</html>", "holds no record"),
        ("a.nbib", "", "holds no record"),
    ],
)
def test_a_file_without_references_is_refused(tmp_path, name, content, cause):
    (path := tmp_path / name).write_text(content)
    with pytest.raises(AdaICLError, match=cause):
        read_references(path)


def test_a_library_of_several_databases_goes_by_its_files_name(tmp_path):
    path = saved(tmp_path / "all.ris", reference(DB="Scopus"), reference(DB="Embase"))
    assert {one.database for one in read_references(path).references} == {"all.ris"}


def decided_files(tmp_path):
    """In each, the first paper is included and the second excluded. The others have no label."""
    titles = [f"Walking in region {number}" for number in range(4)]
    marks = ["<p>ASReview_relevant</p>", "ASReview_irrelevant", "ASReview_not_seen", None]
    yield saved(
        tmp_path / "a.txt", *(reference(TI=t, N1=m) for t, m in zip(titles, marks, strict=True))
    )
    votes = [("Included",) * 2, ("Excluded",) * 2, ("Included", "Excluded"), ("Maybe",) * 2]
    notes = [f"Cited by: 1 | {VOTES(*one)} | RAYYAN-LABELS: a" for one in votes]
    yield saved(
        tmp_path / "b.ris", *(reference(TI=t, N1=n) for t, n in zip(titles, notes, strict=True))
    )
    for column, cells in {"notes": notes, "asreview_label": ["1.0", "0.0", "", "-1"]}.items():
        rows = [{"title": t, "abstract": "", column: c} for t, c in zip(titles, cells, strict=True)]
        (path := tmp_path / f"{column}.csv").write_text(table(*rows))
        yield path


@pytest.mark.parametrize(
    "choices",
    [
        ('value="include"', 'value="exclude"'),
        ('value="Relevant"', 'value="Other"'),
        ('value="keep" alias="1"', 'value="drop" alias="0"', 'value="ask"'),
    ],
)
def test_decisions_are_the_labels_in_the_configs_words(tmp_path, choices):
    for path in decided_files(tmp_path):
        dataset = load_dataset(path, config=config(tmp_path, *choices))
        assert dataset.pool.labels == {0: 0, 1: 1}, path


def test_without_a_config_only_the_title_and_the_abstract_are_read(tmp_path):
    for path in list(decided_files(tmp_path))[:2]:
        dataset = load_dataset(path)
        assert dataset.pool.items[0] == ("Walking in region 0", ABSTRACT)
        assert dataset.layout.form.driver.class_names == ["exclude", "include"]
    assert "maybe or a conflict for 2 records" in dataset.notes[0]
    with pytest.raises(AdaICLError, match="has no decision"):
        load_dataset(saved(tmp_path / "none.ris", reference()))


@pytest.mark.parametrize(
    "screening",
    [
        PaperScreening(),
        PaperScreening((ScreenerDecision("include"),)),
        PaperScreening((ScreenerDecision("maybe", 'Å "B" | {C}'),)),
        PaperScreening(
            (ScreenerDecision("exclude", "A", ("Old, or | odd",)), ScreenerDecision("exclude", "B"))
        ),
        PaperScreening(
            (ScreenerDecision("exclude", "A", ("Off topic",)), ScreenerDecision("include", "B"))
        ),
        PaperScreening(
            (ScreenerDecision("exclude", "A"), ScreenerDecision("include", "B")), "include"
        ),
    ],
)
def test_our_notes_give_back_what_was_decided(screening):
    assert screening_in(notes_for(screening)) == screening


@pytest.mark.parametrize(
    ("notes", "outcome"),
    [
        (["ASReview_relevant", VOTES("Excluded", "Excluded")], None),
        (["ASReview_relevant", "ASReview_irrelevant"], None),
        (["ASReview_not_seen", "ASReview_relevant"], "include"),
        (["ASReview_relevant", VOTES("Maybe", "Maybe")], "include"),
        (['RAYYAN-INCLUSION: {"A"=>false}'], "exclude"),
    ],
)
def test_all_notes_of_a_record_count(notes, outcome):
    assert screening_in(notes).outcome == outcome


def test_a_decision_replaces_the_earlier_one_and_no_other_note():
    earlier = f"{VOTES('Excluded', 'Maybe')} | RAYYAN-EXCLUSION-REASONS: old"
    note = f"Cited by: 1 | {earlier} | RAYYAN-LABELS: a"
    paper = Paper((reference(N1=[note, "ASReview_irrelevant"], KW="mood\nAdaICL label: exclude"),))
    assert read_back(ris_record(paper, PaperScreening(), {})).values("N1") == [
        note,
        "ASReview_irrelevant",
    ]
    now = PaperScreening((ScreenerDecision("include", "C"),))
    written = read_back(ris_record(paper, now, {"label": "include"}))
    assert written.screening == now
    assert written.values("N1")[0] == "Cited by: 1 | RAYYAN-LABELS: a"
    assert written.values("N1")[-1].startswith("Earlier decisions\nA: exclude, old\nB: maybe")
    assert written.values("KW") == ["mood", "AdaICL label: include"]


def test_a_merged_paper_is_one_record_that_loses_nothing():
    first = Reference(
        "ris",
        reference(AB=None, TI=TITLE.upper(), AN="7", KW="mood", **IN_PRINT).fields,
        "s.ris",
        "Scopus",
    )
    second = reference(KW="walking")
    written = read_back(ris_record(Paper((first, second)), PaperScreening(), {}))
    assert written.fields[: len(second.fields)] == second.fields
    assert (written.values("TI", "AU"), written.pages) == ([TITLE, "Author, A."], "101-109")
    assert written.values("KW") == ["walking", "mood"]
    assert {"Also found in Scopus, s.ris", f"TI: {TITLE.upper()}", "AN: 7"} <= set(
        written.values("N1")[0].splitlines()
    )


def test_a_cell_cannot_end_a_record_or_add_a_field():
    cells = (
        ("title", "A\nER  - \nTY  - BOOK"),
        ("notes", "B\r\nER  - \nTI  - C"),
        ("x", "D\nAU  - E"),
    )
    written = read_back(
        ris_record(Paper((Reference("table", cells),)), PaperScreening(), {"label": "F\nAU  - G"})
    )
    assert [tag for tag, _ in written.fields] == ["TY", "TI", "N1", "N1", "N1", "KW"]
