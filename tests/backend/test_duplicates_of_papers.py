"""Which records are one paper, which are two, and which are left to the user."""

import random
from dataclasses import replace
from itertools import permutations

import pytest

from adaicl_backend.bibliography.lookup import PaperIndex
from adaicl_backend.bibliography.merging import merge
from adaicl_backend.bibliography.paper import Paper, databases_in
from tests.backend.references import ABSTRACT, IN_PRINT, TITLE, reference

DOI = {"DO": "10.1000/walk(20)1"}
MEETING = {"M3": "Conference Abstract"}
ON_WOMEN = TITLE.replace("men", "women")
SPELLINGS_OF_LEE = ("Lee J", "LEE JH", "J.H. LEE", "Jo Lee", "Lee J, Other B", "Lee H; Other B")
POSTER = {"T2": "Journal of Walking", "VL": "12 Suppl 1", "SP": "S40"} | DOI


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ({}, {"TI": TITLE.upper() + ".", "AU": "AUTHOR A"}),
        ({}, {"AB": ABSTRACT + " © 2020 The Publisher. All rights reserved."}),
        ({}, {"TI": f"{TITLE}. Copyright © 2020 The Publisher"}),
        ({}, {"AB": None}),
        ({}, {"AB": ABSTRACT[:85] + "..."}),
        ({}, {"AB": "[No abstract available]"}),
        ({}, {"TI": f"[{TITLE}]. [Review] [52 refs] [German]"}),
        ({}, {"TI": "<i>Brisk</i>-walking for depression in older men - a randomized trial"}),
        ({"AU": "Äuthor-Öther, A."}, {"AU": "Other A.B."}),
        ({"AU": None, "PY": None}, {"AU": None, "PY": None}),
        ({"TI": "步行对老年抑郁症的影响"}, {"TI": "步行对老年抑郁症的影响。", "AB": None}),
        (DOI, {"DO": "https://doi.org/10.1000/WALK%2820%291.", "PY": "2019", "AU": None}),
        (DOI, {"UR": "http://dx.doi.org/10.1000/walk(20)1", "TI": "Gehen bei Depression"}),
        (DOI, {"DO": "doi:10.1000/walk(20)1", "TI": None, "AB": None}),
        ({"AN": "0123456", "DB": "PubMed"}, {"N1": "PMID: 123456", "PY": "2021"}),
        (
            {"C2": "123456", "DB": "Scopus"},
            {"UR": "https://pubmed.ncbi.nlm.nih.gov/123456/", "PY": None, "AB": None},
        ),
        (IN_PRINT, {"T2": "J Walk", "VL": "12", "SP": "101-9", "TI": f"{TITLE}. Walk Study Group"}),
        (IN_PRINT, IN_PRINT | {"PY": "2019", "AU": "The Walk Study Group"}),
        (POSTER, POSTER | {"AB": None}),
        *(({"AU": "Lee, Jo Hun", "AB": None}, {"AU": one}) for one in SPELLINGS_OF_LEE),
        ({"AU": "Müller, A.", "AB": None}, {"AU": "Mueller A"}),
        ({"TI": f"{TITLE}, ER+/HER2-"}, {"TI": f"{TITLE}, ER+/HER2"}),
    ],
)
def test_records_of_one_paper_are_merged(first, second):
    both = reference(**first), reference(**second)
    assert merge(both) == ([Paper(both)], [])


@pytest.mark.parametrize(
    ("first", "second", "reason"),
    [
        (DOI, DOI | {"TI": f"Erratum: {TITLE}"}, "erratum"),
        ({}, {"TI": f"{TITLE} [Erratum]"}, "erratum"),
        (IN_PRINT, IN_PRINT | {"TI": f"{TITLE} - Reply"}, "reply"),
        ({}, {"M3": "Published Erratum"}, "erratum"),
        (IN_PRINT, MEETING, "conference"),
        (IN_PRINT, MEETING | {"VL": "12"}, "conference"),
        ({}, {"TY": "THES"}, "thesis"),
        (DOI | {"TI": f"{TITLE}. Part I"}, DOI | {"TI": f"{TITLE}. Part II"}, "number"),
        (IN_PRINT, IN_PRINT | {"TI": f"{TITLE} [Part 2]"}, "number"),
        ({}, {"PY": "2021"}, "years"),
        (POSTER, POSTER | {"TI": ON_WOMEN}, "titles differ"),
        (DOI, DOI | {"TI": "School bus routes", "AB": None}, "titles differ"),
        (DOI, {"DO": "10.1000/other"}, "DOIs"),
        ({"N1": "PMID: 1"}, {"N1": "PMID: 1", "TI": "School bus routes", "AB": None}, "titles"),
        ({}, {"AB": ABSTRACT.replace("60", "45")}, "abstracts"),
        ({}, {"AU": "Other, B."}, "authors"),
        ({"AU": "Anna Author"}, {"AU": "Anna Other"}, "authors"),
        ({"AU": "LEE J"}, {"AU": "KIM J"}, "authors"),
        ({"AU": "Author A, Third C"}, {"AU": "Other A, Third C"}, "authors"),
        ({"AU": "Zhang, A."}, {"AU": "Zheng, A."}, "authors"),
        ({"AB": None}, {"AU": "Author, B."}, "authors"),
        (POSTER | {"TI": f"{TITLE}, HER2+"}, POSTER | {"TI": f"{TITLE}, HER2-"}, "sign"),
        ({}, {"AU": None, "AB": None}, "author is missing"),
        ({}, {"PY": None, "AB": None}, "year is missing"),
        ({"TI": "Editorial", "AB": None}, {"TI": "Editorial", "AB": None}, "such a title"),
        (
            {"VL": "1", "IS": "1", "TI": "Notes from the chief editor"},
            {"VL": "1", "IS": "2", "TI": "Notes from the chief editor"},
            "issues",
        ),
    ],
)
def test_records_that_may_be_two_papers_are_shown_and_not_merged(first, second, reason):
    papers, [pair] = merge([reference(**first), reference(**second)])
    assert len(papers) == 2
    assert reason in pair.reason


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ({}, {"TI": ON_WOMEN}),
        (
            {"TI": "Validating the Mood Scale© in men"},
            {"TI": "Validating the Mood Scale© in women"},
        ),
        ({}, {"TI": f"{TITLE} (vol 12, pg 101, 2020)"}),
        ({"TI": f"{TITLE}: part one"}, {"TI": f"{TITLE}: part two"}),
        ({"TI": "Walking 1.5 km a day"}, {"TI": "Walking 15 km a day"}),
        (IN_PRINT, {"T2": "Mood", "VL": "3", "SP": "S7", "PY": "2018"}),
        ({"TI": None, "AB": None}, {"TI": None, "AB": None}),
        ({"TI": "Editorial"}, {"TI": "Editorial", "AU": "Other, B."}),
        ({"AN": "123456"}, {"AN": "123456", "TI": "School bus routes"}),
    ],
)
def test_different_papers_are_not_asked_about(first, second):
    papers, doubtful = merge([reference(**first), reference(**second)])
    assert (len(papers), doubtful) == (2, [])


def test_a_supplements_doi_ties_nothing_together():
    topics = ["Bus routes", "Enamel erosion", "Battery ageing", "Bee colonies", "River floods"]
    posters = [reference(TI=f"{one} in Europe", AB=None, **DOI) for one in topics]
    papers, doubtful = merge([*posters, posters[2]])
    assert ([len(one.references) for one in papers], doubtful) == ([1, 1, 2, 1, 1], [])


@pytest.mark.parametrize(
    "three",
    [
        (DOI, {}, {"DO": "10.1000/other"}),
        ({}, {"AB": None}, {"AB": ABSTRACT.replace("60", "45")}),
        ({"AU": "Author-Other, A."}, {}, {"AU": "Author-Third, A."}),
        ({"AB": None}, {"AU": "Author", "AB": None}, {"AU": "Author, B.", "AB": None}),
        [DOI | {"TI": TITLE + end, "AB": None} for end in (". Design", "", ". Results")],
    ],
)
def test_a_record_that_fits_two_papers_does_not_join_them(three):
    for records in permutations(reference(**one) for one in three):
        papers, [pair] = merge(records)
        assert sorted(len(one.references) for one in papers) == [1, 2]
        assert pair[:2] == (0, 1)


@pytest.mark.parametrize(
    "spelt",
    [
        "DOI: 10.1000 / Walk-1 [doi]",
        "10.1000/walk\u20131\u200b",
        "https://doi-org.library.example/10.1000%2Fwalk-1?via=list#results",
        "(https://publisher.example/doi/10.1000/walk-1/full).",
        "doi.org/10.1000/walk-1/",
    ],
)
def test_a_doi_in_any_spelling(spelt):
    assert reference(DO=spelt).doi == "10.1000/walk-1"


@pytest.mark.parametrize(
    "spelt",
    [
        "PMID: 123.",
        "PMID:123 [Indexed for MEDLINE]",
        "PubMed PMID: 123; PMCID: PMC456",
        "https://pubmed-ncbi-nlm-nih-gov.library.example/123/#abstract",
        "http://www.ncbi.nlm.nih.gov/pubmed/123",
        "pubmed.gov/123",
        "Extra: PMID: 123 PMCID: PMC456",
    ],
)
def test_a_pmid_in_any_spelling(spelt):
    assert reference(N1=spelt).pmid == "123"


def test_the_order_of_the_records_does_not_matter_and_none_is_lost():
    rng, records = random.Random(0), []
    for number in range(60):
        own = {"TI": f"Walking trial in region {number}", "AB": None}
        records += [reference(**own, ID=f"{number}.{copy}") for copy in range(1 + number % 3)]
    rng.shuffle(records)
    papers, _ = merge(records)
    assert sorted(len(one.references) for one in papers) == sorted([1, 2, 3] * 20)
    assert all(len({record.title for record in one.references}) == 1 for one in papers)


def test_a_later_file_adds_to_known_papers_and_never_merges_them():
    first, other = replace(reference(**DOI), file="a"), reference(TI="School bus routes")
    known = [Paper((first,)), Paper((replace(first, file="b"),))]
    later = replace(reference(**DOI, AB=None), file="c")
    papers, [pair] = merge([first, other, later], known)
    assert [one.references for one in papers] == [(first, later), known[1].references, (other,)]
    assert pair[:2] == (0, 1)
    assert papers[0].key == known[0].key != known[1].key


def test_a_task_holds_every_record_and_shows_the_best_of_them():
    first = replace(reference(TI=TITLE.upper(), AB=ABSTRACT[:40]), database="One; two")
    second = replace(reference(**DOI, N1="ASReview_relevant"), database="Scopus")
    data = Paper((first, second)).task_data()
    assert (data["title"], data["abstract"], data["doi"]) == (TITLE, ABSTRACT, DOI["DO"])
    assert Paper.of_task(data) == Paper((first, second))
    assert databases_in(data) == ["One, two", "Scopus"]
    assert [Paper.of_task(one) for one in ({"text": "a"}, {"adaicl_records": "[1]"}, None)] == [
        None
    ] * 3


def test_a_paper_is_found_by_any_of_its_names():
    papers = [reference(TI="1984"), reference(**DOI, N1="PMID: 77"), reference(PY="2010")]
    index = PaperIndex([Paper((one,)) for one in papers])
    assert index.find("https://doi.org/10.1000/WALK(20)1") == index.find("pmid 77") == [1]
    assert (index.find(TITLE.upper()), index.find("1984")) == ([1, 2], [0])
    assert index.find(ON_WOMEN) == index.find("") == []
    assert index.matching(reference(PY="2010", AB=None)) == [2]
