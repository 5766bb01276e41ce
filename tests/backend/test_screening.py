"""A systematic review: its form, its papers, two screeners, and counts that add up."""

import io
import random

import lxml.html
import pytest

from adaicl_backend.bibliography.paper import Paper
from adaicl_backend.cli import start
from adaicl_backend.cli.openings import review_opening
from adaicl_backend.errors import AdaICLError
from adaicl_backend.instance.folder import Instance
from adaicl_backend.instance.projects import StartedProjects
from adaicl_backend.instance.references import citations, lines_of, read_exports
from adaicl_backend.project.backend import Backend
from adaicl_backend.screening.choices import ReviewChoices
from adaicl_backend.screening.form import SHOWN, task_data
from adaicl_backend.web.routes import create_app
from adaicl_backend.web.start.routes import FirstPage, OpenReview
from adaicl_backend.web.start.sign_in import SignIn
from tests.backend.reviews import PaperStudio, Review, export, record

OURS = {"Origin": "http://localhost"}


def papers(count, relevant=3):
    return [record(n, "sport" if n <= relevant else "food") for n in range(1, count + 1)]


def votes(**decisions):
    listed = ", ".join(f'"{name}"=>"{one}"' for name, one in decisions.items())
    return f"RAYYAN-INCLUSION: {{{listed}}}"


def test_the_models_read_plain_text_and_the_criteria(tmp_path):
    file = export(tmp_path, "a.ris", record(1, "sport"), record(2, AB=""))
    review = Review(tmp_path, file, criteria=["Only trials of <$5"], keywords=["sport"])
    prompts = [one.replace("\u2060", "") for one in review.model.seen]
    assert any("Abstract: We report on sport among" in one for one in prompts)
    assert all("Only trials of <$5" in one and "<mark" not in one for one in prompts)
    assert not any("10.1000" in one or "Off topic" in one for one in prompts)
    status = review.figures()
    assert (status["controls"], status["goal"]["find"]) == (["decision"], "include")
    assert not status["problems"] + status["warnings"]


@pytest.mark.parametrize(
    ("text", "keywords", "marked"),
    [
        ("Randomised, not pseudorandom", ["random*"], ["Randomised"]),
        ("A trial of trials", ["TRIAL"], ["trial"]),
        (
            "Decision-support or decision",
            ["decision", "decision support"],
            ["Decision-support", "decision"],
        ),
        ("x <script> & y (z)", ["script", "amp", "lt", "mark", "(z)", "["], ["script", "(z)"]),
        ("Double blind, or not", ['"double-blind"', "-"], ["Double blind"]),
        ("随机对照试验", ["对照"], ["对照"]),
        ("a" * 60 + "!", ["a*a*a*a*a*a*a*a*a*a*b", "*"], []),
    ],
)
def test_keywords_are_marked_and_the_text_stays_text(tmp_path, text, keywords, marked):
    file = export(tmp_path, "a.ris", record(1, TI=text, AB="", AU="<img src=x>"))
    paper = Paper(tuple(read_exports([file]).references))
    shown = lxml.html.fromstring(task_data(paper, ReviewChoices(keywords=keywords), set())[SHOWN])
    assert [one.text for one in shown.iter("mark")] == marked
    assert (shown.find("h3").text_content(), shown.xpath("//img | //script")) == (text, [])


def test_the_same_files_go_on_and_a_later_export_is_added(tmp_path):
    first = export(tmp_path, "a.ris", *papers(4))
    review = Review(tmp_path, first, first, criteria=["Sport"])
    review.answer(1)
    review.studio.delete_task(4)
    later = export(tmp_path, "b.ris", record(1, "sport"), record(5))
    for _ in range(2):
        review.start(later, first, keywords=["food"])
        assert len(review.projects.listed()) == 1
        assert list(review.studio.texts) == [1, 2, 3, 5]
    flow = review.flow()
    assert [flow[one] for one in ("a.ris", "b.ris", "Duplicate records")] == [4, 2, 1]
    assert (flow["Removed for other reasons"], flow["Reports sought for retrieval"]) == (1, 1)
    assert "<mark>sport" in review.start(first, keywords=["sport"]).studio.texts[2][SHOWN]
    other = review_opening(OpenReview(read_exports([first]), ReviewChoices(criteria=["Food"])))
    assert other(review.projects).id is None


def test_a_start_that_is_cut_short_doubles_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr("adaicl_backend.screening.filling._TASKS_AT_ONCE", 2)
    review = Review(tmp_path, first := export(tmp_path, "a.ris", record(9)))
    later = export(tmp_path, "b.ris", *(record(n, N1="ASReview_relevant") for n in (1, 2, 3, 1)))
    sound = review.studio.create_annotation
    review.studio.create_annotation = None
    with pytest.raises(TypeError):
        review.start(first, later)
    review.studio.create_annotation = sound
    flow = review.start(first).flow()
    assert (flow["Records identified"], flow["Reports sought for retrieval"]) == (5, 3)
    assert len(review.studio.annotations) == 3


@pytest.mark.parametrize("takes", [None, False])
def test_decisions_in_the_files_count_as_their_screeners(tmp_path, takes):
    notes = [
        votes(A="Excluded", B="Excluded") + " | RAYYAN-EXCLUSION-REASONS: wrong drug",
        votes(A="Included", B="Excluded"),
        votes(A="Excluded", B="Maybe"),
        "ASReview_relevant",
    ]
    file = export(tmp_path, "a.ris", *(record(n, N1=one) for n, one in enumerate(notes)))
    review = Review(tmp_path, file, screeners=2, takes_decisions=takes)
    rows = list(review.export().values())
    if takes is False:
        assert {row["screening"] for row in rows} == {"not screened"}
        return
    assert [(r["screening"], r["reason"], r["decision.A"], r["decision.B"]) for r in rows] == [
        ("excluded", "wrong drug", "exclude", "exclude"),
        ("in conflict", None, "include", "exclude"),
        ("not screened", None, None, None),
        ("awaiting a second screener", None, None, None),
    ]
    assert list(review.studio.overlap.values()) == [1, 1, 2, 2]
    assert 'value="wrong drug"' in review.studio.info.label_config


def test_known_papers_start_the_ranking_and_held_back_ones_check_it(tmp_path):
    twins = (record(n, TI="Editorial", AB="") for n in (21, 22))
    known = [("https://doi.org/10.1000/1",), ("EDITORIAL.",), ("10.1000/99",), ("10.1000/2",)]
    held = [("the CCCC study of sport in ccccland",), ("10.1000/98",)]
    file = export(tmp_path, "a.ris", *papers(12, relevant=2), *twins)
    review = Review(tmp_path, file, known=known, held_back=held, screeners=2)
    assert [one.task for one in review.studio.annotations] == [1]
    assert [sum(name in one for one in review.said) for name in ("EDITORIAL", "/99", "/98")] == [
        1
    ] * 3
    task, _ = review.serve()
    review.answer(task)
    assert [row[1:] for row in review.table("/report.html", "known-papers")] == [
        ["Starts the ranking", "Yes", "", "Included"],
        ["Starts the ranking", "Ambiguous: 2 papers fit", "", ""],
        ["Starts the ranking", "No", "", ""],
        ["Held back", "Yes", "As paper 1", "Awaiting a second screener"],
        ["Held back", "No", "", ""],
    ]


def test_a_paper_that_is_no_longer_known_is_screened(tmp_path):
    file, first, second = export(tmp_path, "a.ris", *papers(4)), ("10.1000/1",), ("10.1000/2",)
    review = Review(tmp_path, file, screeners=2, known=[first, second, ("10.1000/3",)])
    review.start(file, known=[first, second], held_back=[second])
    assert [one.task for one in review.studio.annotations] == [1]
    assert list(review.studio.overlap.values()) == [1, 2, 2, 2]


def test_one_persons_two_decisions_in_a_file_are_not_two_screeners(tmp_path):
    why = " | RAYYAN-EXCLUSION-REASONS: "
    notes = [(1, votes(A="Included")), (1, votes(A="Excluded"))]
    notes += [(n, votes(A="Excluded") + why + r) for n, r in ((2, "No trial"), (3, "no trial"))]
    review = Review(tmp_path, export(tmp_path, "a.ris", *(record(n, N1=one) for n, one in notes)))
    assert review.table("/review", "agreement-of-screeners") is None
    assert "Settle 1 conflict" in review.page("").get_element_by_id("conflicts").text_content()
    assert review.flow()["No trial"] == 2


def test_lists_come_from_flags_or_from_files(tmp_path):
    (lines := tmp_path / "known.txt").write_text("10.1000/1\n\nA title, with a comma\n")
    assert citations(
        [str(lines), "10.1000/a.txt", str(export(tmp_path, "k.ris", record(2, TI="T")))]
    ) == [*[("10.1000/1",), ("A title, with a comma",), ("10.1000/a.txt",), ("10.1000/2", "T")]]
    assert lines_of(["~no one " * 100]) == [("~no one " * 100).strip()]
    with pytest.raises(AdaICLError, match="There is no file"):
        lines_of(["criteria.txt"])


def test_nothing_gives_a_first_decision_away(tmp_path):
    """Two projects differ in one decision that awaits its second screener, and look the same."""

    def shown(label):
        (folder := tmp_path / label).mkdir()
        file = export(folder, "a.ris", *papers(8))
        review = Review(
            folder, file, screeners=2, known=[("10.1000/1",)], held_back=[("10.1000/2",)]
        )
        for person in (1, 2):
            review.answer(8, person=person)
        assert review.serve()[1]
        review.answer(task := review.in_hand[0], label, reason="Other" * (label == "exclude"))
        assert not review.suggestion(task)
        status = review.figures()
        assert not review.page("/queue").xpath(f"//svg//a[contains(@href, 'tasks/{task}')]")
        assert str(task) not in [row[0] for row in review.table("/review", "labels-to-review")]
        assert str(task) not in [row[0] for row in review.table("/tasks/8", "nearest-examples")]
        pages = "", "/papers", "/codebook", f"/tasks/{task}"
        figures = [status[one] for one in ("advice", "found", "found_curve", "shares", "agreement")]
        return figures, [review.page(one).text_content() for one in pages]

    assert shown("include") == shown("exclude")


def test_blind_screeners_meet_no_suggestion(tmp_path):
    review = Review(tmp_path, export(tmp_path, "a.ris", *papers(4)), blind=True)
    review.figures()
    assert not review.serve()[1]
    assert {row[2] for row in review.table("/queue", "queue")} == {""}
    assert not review.page("/tasks/2").xpath("//*[@id='suggestion']")


def test_a_conflict_is_listed_until_it_is_settled_and_the_agreement_stays(tmp_path):
    review = Review(tmp_path, export(tmp_path, "a.ris", *papers(5, relevant=1)), screeners=2)
    for task in range(1, 5):
        review.answer(task, reason="Other" * (task > 1))
    review.answer(1, person=2)
    review.answer(2, "include", person=2)
    review.answer(3, person=2, reason="Off topic")
    review.skip(4, person=2)
    agreed = [["a@example.com and b@example.com", "3", "0.6667", "0.4"]]
    assert review.table("/review", "agreement-of-screeners") == agreed
    assert [row[0] for row in review.table("/review", "disputes")] == ["2"]
    other = review.page("/review").xpath("//button[starts-with(., 'include')]/@value")[0]
    review.press("/review", "exclude: Other")
    with pytest.raises(AssertionError, match="changed meanwhile"):
        review.post("/projects/1/settle", data={"annotation": other})
    assert review.table("/review", "disputes") is None
    assert review.table("/report.html", "agreement-of-screeners") == agreed
    both = review.page("/report.html").get_element_by_id("both").text
    assert "Of the 4 papers screened, 3 had two screeners. They differed on 1" in both
    assert [review.flow("/report.html")[one] for one in ("Off topic", "Other")] == [1, 1]
    row = review.export()[2]
    assert (row["label"], row["decision.b@example.com"]) == ("exclude", "include")
    review.press("/review", "Undo")
    assert review.flow()["In conflict"] == 1
    review.press("/review", "Serve 1 skipped")
    assert not any(one.was_cancelled for one in review.studio.annotations)


def test_a_stop_waits_for_the_second_screener(tmp_path):
    file = export(tmp_path, "a.ris", *papers(40, relevant=8))
    review, served = Review(tmp_path, file, screeners=2, known=[("10.1000/1",)]), []
    review.choose(job="find", find="include", recall=60)
    while "has read enough" not in review.status.advice.reason:
        assert (review.status.advice.action, review.status.found) == ("go on", 1)
        served.append(review.serve()[0])
        review.answer(served[-1])
    for task in served[1:]:
        review.write(task, person=2)
    waiting = review.sync().work().status
    assert (waiting.advice.action, waiting.found) == ("go on", 7)
    review.answer(served[0], person=2)
    assert (review.status.advice.action, review.status.found) == ("stop", 8)
    assert review.status.recall.low > waiting.recall.low
    assert review.flow()["Not screened, as the stopping rule was met"] == 39 - len(served) > 0


def test_the_flow_adds_up_whatever_happens(tmp_path):
    rng = random.Random(0)
    files = export(tmp_path, "a.ris", *papers(16)), export(tmp_path, "b.ris", *papers(5))
    review = Review(tmp_path, *files, screeners=2)
    review.studio.import_tasks(1, [{"data": {"title": "By hand", "abstract": ""}}])
    for _ in range(6):
        for task in rng.sample(list(review.studio.texts), 7):
            label = rng.choice(["include", "exclude", "exclude", "no such label"])
            how = {"was_cancelled": rng.random() < 0.2, "ground_truth": rng.random() < 0.1}
            review.write(task, label, rng.choice([1, 2]), rng.choice(["", "Other", "<&>"]), **how)
        review.studio.delete_task(rng.choice(list(review.studio.texts)[:-1]))
        flow = review.sync().work().flow()
        stages = [row["screening"] for row in review.export().values()]
        assert flow["Records identified"] == 22
        assert flow["Not screened yet"] == stages.count("not screened")
        assert flow["Reports sought for retrieval"] == stages.count("included")


def test_uploaded_exports_become_a_review_or_join_one(tmp_path):
    review = Review(tmp_path, export(tmp_path, "a.ris", *papers(2)))
    backend = Backend(review.services)
    app = create_app(backend)
    app.register_blueprint(FirstPage(backend, review.projects, SignIn(None)).blueprint())
    client = app.test_client()
    files = [(io.BytesIO("".join(papers(count)).encode()), "same.ris") for count in (3, 4)]
    reply = client.post("/start/upload", data={"file": files}, headers=OURS, follow_redirects=True)
    assert "The 7 records are 4 papers" in reply.text
    adding, new, _ = lxml.html.fromstring(reply.text).forms
    typed = {"criteria": str(tmp_path / "a.ris"), "keywords": "a; b", "two": "on"}
    for _ in range(2):
        client.post(new.action, data=dict(new.form_values()) | typed, headers=OURS)
    made, earlier = review.projects.listed()
    choices = made.review.choices
    assert (choices.criteria, choices.keywords) == ([typed["criteria"]], ["a", "b"])
    client.post(adding.action, data=dict(adding.form_values(), review=earlier.key), headers=OURS)
    review.projects.make(review.projects.get(earlier.key), review.services.store, lambda s, _: s)
    assert len(review.studio.texts) == 4


@pytest.mark.parametrize(
    ("names", "flags", "kind"),
    [
        (["a.ris"], {"labels": "Include,exclude", "find": "include"}, "review"),
        (["a.ris"], {"text": ["title"], "labels": "yes,no"}, "table"),
        (["plain.csv"], {"text": ["title"], "labels": "include,exclude"}, "table"),
        (["plain.csv"], {"criteria": ["Sport"]}, "review"),
        (["a.ris", "plain.csv"], {"count": True}, "its own form and job"),
        ([], {"screeners": 2}, "Give the FILE"),
    ],
)
def test_the_flags_say_whether_it_is_a_review(tmp_path, monkeypatch, names, flags, kind):
    export(tmp_path, "a.ris", *papers(2))
    export(tmp_path, "plain.csv", "title,abstract\nOne paper,On sport\nAnother,On food\n")
    projects, made = StartedProjects(Instance(tmp_path), PaperStudio([])), []
    monkeypatch.setattr(start, "run_instance", lambda *given: made.append(given[4](projects)))
    try:
        start.run([tmp_path / name for name in names], no_browser=True, **flags)
        found = "review" if made[0].review else "table"
    except AdaICLError as error:
        found = str(error)
    assert kind in found if " " in kind else kind == found


def test_a_review_keeps_its_counts_when_a_label_is_renamed(tmp_path):
    review = Review(tmp_path, export(tmp_path, "a.ris", *papers(3, relevant=1)))
    config = review.studio.info.label_config.replace('"include"', '"keep"')
    review.answer(1)
    review.answer(2, reason="Other")
    review.studio.update_project(1, {"label_config": config.replace('"exclude"', '"drop"')})
    review._params["renamed"] = {"include": "keep", "exclude": "drop"}
    flow = review.restart().flow()
    assert (flow["Reports sought for retrieval"], flow["Other"]) == (1, 1)
