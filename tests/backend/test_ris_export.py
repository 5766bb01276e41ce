"""A project goes out as RIS, and decisions come in from references."""

from dataclasses import replace

from adaicl_backend.bibliography.paper import RECORDS, Paper
from adaicl_backend.importing import decisions as reasons
from adaicl_backend.importing.plan import NO_PAPER
from adaicl_backend.labeling import parse_config
from adaicl_backend.results.labels import Labels
from adaicl_backend.results.ris import ris_lines
from adaicl_backend.screening.choices import ReviewChoices
from adaicl_backend.screening.form import config_for, imported_result, task_data
from adaicl_backend.studio.records import Task
from adaicl_backend.tables.labelled import load_dataset
from adaicl_backend.tables.references import read_references
from adaicl_core.progress import silent
from tests.backend.harness import OPTIONS, Project, exported
from tests.backend.references import ABSTRACT, reference, saved
from tests.backend.test_dashboard import OWN_PAGE, served
from tests.backend.test_import import plan_of, project_of

REVIEW = config_for([], ["Off topic"])
PLAIN = (
    '<View><Text name="title" value="$title"/><Text name="abstract" value="$abstract"/>'
    '<Choices name="kind" toName="title">{}</Choices></View>'
).format
RECORDS_READ = [
    reference(TI=f"Walking in region {n}", DO=f"10.1000/{n}", ZZ="Kept") for n in range(5)
]
TASKS = [
    task_data(Paper((replace(one, file="a.ris"),)), ReviewChoices(), set()) for one in RECORDS_READ
]


def project_with(folder, rows, config):
    project = Project(folder, [], config=config)
    project.sync([Task(id=number, data=data) for number, data in enumerate(rows)])
    return project


def decide(project, task, who, choice, reason="", **more):
    result = [
        {k: v for k, v in one.items() if k != "meta"} for one in imported_result(choice, reason, "")
    ]
    project.answer(task, result=result, completed_by=who, **more)


def as_ris(project, path):
    labels = Labels(project.work().session)
    path.write_bytes(b"".join(ris_lines(labels, labels.each(silent))))
    return read_references(path).references


def test_a_review_is_written_with_each_screeners_decision_and_reads_back(tmp_path):
    project = project_with(tmp_path, TASKS, REVIEW)
    decide(project, 0, 1, "include")
    decide(project, 1, 1, "exclude", "Off topic")
    for task in (2, 3):
        decide(project, task, 1, "include")
        decide(project, task, 2, "exclude")
    decide(project, 3, 3, "include", ground_truth=True)
    written = as_ris(project, path := tmp_path / "out.ris")
    for back, read in zip(written, RECORDS_READ, strict=True):
        assert back.fields[: len(read.fields)] == read.fields
    assert [one.values("N1")[0].removeprefix("ASReview_") for one in written] == [
        *("relevant", "irrelevant", "not_seen", "relevant", "not_seen")
    ]
    assert written[1].values("N1")[1] == (
        'RAYYAN-INCLUSION: {"user 1"=>"Excluded"} | RAYYAN-EXCLUSION-REASONS: Off topic'
    )
    assert written[1].values("KW") == ["AdaICL label: exclude", "AdaICL reason: Off topic"]
    assert [one.choice for one in written[2].screening.decisions] == ["include", "exclude"]
    assert [one.marked("status") for one in written[2::2]] == ["in conflict", "not screened"]
    assert written[4].marked("suggestion") in ("include", "exclude")
    (config := tmp_path / "config.xml").write_text(REVIEW)
    assert load_dataset(path, config=config).pool.labels == {0: 0, 1: 1, 3: 0}
    assert not {RECORDS, "adaicl_shown"} & exported(project)[0].keys()


def test_any_tasks_with_titles_are_written_and_keep_their_own_labels(tmp_path):
    rows = [{"title": f"Note {n}", "abstract": "On food", "shelf": n} for n in range(3)]
    project = project_with(tmp_path, rows, PLAIN(OPTIONS))
    project.answer(0, 2)
    project.answer(1, 0)
    first, *_ = as_ris(project, path := tmp_path / "out.ris")
    assert (first.title, first.screening.decisions) == ("Note 0", ())
    assert "shelf: 0" in first.values("N1")[0]
    (config := tmp_path / "config.xml").write_text(PLAIN(OPTIONS))
    assert load_dataset(path, config=config).pool.labels == {0: 2, 1: 0}


def test_all_titles_of_a_file_are_under_one_tag(tmp_path):
    other = Paper((reference(TI=None, AB=None, T1="Bus routes", N2="On buses"),))
    rows = [task_data(other, ReviewChoices(), set()), TASKS[0]]
    alone, mixed = (
        as_ris(project_with(tmp_path, one, REVIEW), tmp_path / "a.ris")[0]
        for one in (rows[:1], rows)
    )
    assert alone.values("TI", "AB") == []
    assert mixed.values("TI", "AB") == mixed.values("T1", "N2") == ["Bus routes", "On buses"]


def test_the_dashboard_offers_ris_only_for_papers(tmp_path):
    asked = {"data": {"format": "ris"}, "headers": OWN_PAGE}
    client = served(project_with(tmp_path, TASKS, REVIEW))
    assert 'value="ris"' in client.get("/projects/1/export").text
    assert client.post("/projects/1/download", **asked).text.count("ER  - ") == len(TASKS)
    client = served(Project(tmp_path, ["One text", "Another"]))
    assert 'value="ris"' not in client.get("/projects/1/export").text
    assert "RIS is for references" in client.post("/projects/1/download", **asked).text


def test_an_import_into_a_review_has_each_screener_and_adds_no_paper(tmp_path):
    project = project_of(TASKS, parse_config(REVIEW), task2=imported_result("include", "", "A"))
    project.tasks[1].annotations[0].import_id = 1
    votes = 'RAYYAN-INCLUSION: {"A"=>"Excluded", "B"=>"Included"} | RAYYAN-EXCLUSION-REASONS: Old'
    path = saved(
        tmp_path / "rayyan.ris",
        reference(TI="WALKING IN REGION 0.", AB=None, N1=votes),
        reference(TI="Walking in region 1", N1='RAYYAN-INCLUSION: {"A"=>"Excluded"}'),
        reference(TI="Walking in region 2"),
        reference(TI="Walking in region 3", DO="10.1000/other", N1=votes),
    )
    plan = plan_of(project, path)
    assert {task: [one["result"] for one in new] for task, new in plan.decisions.items()} == {
        1: [imported_result("exclude", "Old", "A"), imported_result("include", "", "B")]
    }
    assert (plan.tasks, set(plan.left)) == ([], {reasons.DECIDED, reasons.UNDECIDED, NO_PAPER})
    (path := tmp_path / "own.csv").write_text("title,abstract,label\nNew,Words,include")
    assert list(plan_of(project, path).left) == [NO_PAPER]


def test_an_import_into_another_project_finds_a_paper_in_other_words(tmp_path):
    form = parse_config(PLAIN('<Choice value="yes"/><Choice value="no"/>'))
    project = project_of([{"title": "Walking in region 0", "abstract": ABSTRACT}], form)
    path = saved(
        tmp_path / "asreview.ris",
        reference(TI="WALKING IN REGION 0", AB=f"{ABSTRACT} © 2020", N1="ASReview_irrelevant"),
        new := reference(TI="Walking in region 1", N1="ASReview_relevant"),
    )
    plan = plan_of(project, path)
    assert plan.annotations == {1: form.result({"kind": 1}, ("", ""))}
    [added] = plan.tasks
    assert Paper.of_task(added["data"]).references[0].fields == new.fields
    assert "decision" not in added["data"]
