"""Skips, ties, deletions and a changed config, through a server's routes."""

from unittest.mock import patch

import pytest

from adaicl_backend.errors import AdaICLError
from adaicl_backend.predicting.save import labeller_files
from adaicl_backend.results import upload
from adaicl_backend.results.labels import Labels
from adaicl_core.models import Role
from adaicl_core.progress import silent
from adaicl_core.review.reviewing import Review
from adaicl_core.selection import DEFAULT_STRATEGY
from tests.backend.server import Server, choices
from tests.backend.test_goals import SKEWED
from tests.fakes import TOPICS, texts
from tests.released import data_folder, recorded

SEARCH = {"find": "food", "recall_target": 0.7}


def audited(server, runs, label=lambda task: None):
    """Answered with no webhook for each, which is quicker."""
    drawn = server.project.session.audits.draw(10 * runs)
    tasks = [server.write(task, label(task)).task for task in drawn]
    server.send("ANNOTATIONS_CREATED")
    return tasks


def screen(server, count):
    return [server.answer(server.serve()[0]).task for _ in range(count)]


def test_skipped_hits_are_listed_and_count_against_the_target_until_they_are_answered(tmp_path):
    server = Server(tmp_path, SKEWED[:100], SEARCH)
    skipped = sorted(server.skip(server.serve()[0]).task for _ in range(2))
    screen(server, 80)
    found = server.figures()
    assert (found["found"], found["undecided"]) == (3, skipped)
    assert (found["advice"]["action"], found["recall"]["low"] <= 3 / 5) == ("go on", True)
    for task in skipped:
        server.answer(task)
    found = server.figures()
    assert (found["found"], found["undecided"], found["advice"]["action"]) == (5, [], "stop")


def test_recall_is_not_complete_while_a_skipped_text_may_be_a_hit(tmp_path):
    server = Server(tmp_path, SKEWED[:30], SEARCH)
    server.skip(server.serve()[0])
    screen(server, 29)
    assert server.figures()["recall"]["low"] == 1 / 2


def test_a_tie_is_no_label_and_keeps_a_search_going(tmp_path):
    server = Server(tmp_path, SKEWED[:20], {"find": "food"})
    hit = screen(server, 20)[0]
    assert server.figures()["advice"]["action"] == "stop"
    server.answer(hit, "sport", person=2)
    server.answer(hit, "sport", person=2)  # nobody counts twice
    found, row = server.figures(), server.export()[hit]
    assert (found["advice"]["action"], found["undecided"]) == ("go on", [hit])
    assert (row["label"], row["source"], row["disputed"]) == (None, None, True)
    assert (SKEWED[hit - 1],) not in server.project.session.study.learner.labels
    server.answer(hit, "food", person=3)
    assert (server.figures()["advice"]["action"], server.export()[hit]["label"]) == ("stop", "food")


def test_a_search_stops_as_soon_when_label_studio_asks_for_no_suggestion(tmp_path):
    asking, blind = (Server(tmp_path / name, SKEWED[:60], SEARCH) for name in "ab")
    assert [blind.answer(blind.head).task for _ in range(50)] == screen(asking, 50)
    found = blind.figures()
    assert (found["advice"]["action"], found["recall"]) == ("stop", asking.figures()["recall"])


def test_a_search_keeps_its_progress_when_its_class_is_renamed(tmp_path):
    server = Server(tmp_path, SKEWED[:30], SEARCH)
    screen(server, 25)
    before = server.figures()["recall"]["low"]
    server.configure(choices("sport", "money", "meals"), **SEARCH, renamed={"food": "meals"})
    assert server.figures()["recall"]["low"] == before > 2 / 7


def test_skipped_audits_widen_the_intervals_and_are_asked_for(tmp_path):
    server = Server(tmp_path, texts(120))
    audited(server, 2)
    skipped = sorted(server.skip(task).task for task in server.audits())
    wide = server.figures()
    assert (wide["undecided"], wide["audited"]) == (skipped, 30)
    assert "beginning with 10 audits" in " ".join(wide["warnings"])
    assert wide["estimate"]["low"] < 2 / 3
    for task in skipped:
        server.answer(task)
    narrow = server.figures()
    assert (narrow["undecided"], narrow["estimate"]["low"] > 0.8) == ([], True)
    for name in TOPICS:
        before, after = (one["shares"][name] for one in (wide, narrow))
        assert before["high"] - before["low"] > 1.5 * (after["high"] - after["low"])


def test_a_skipped_audit_still_gets_no_suggestion_so_that_its_answer_will_count(tmp_path):
    server = Server(tmp_path, texts(30))
    task = server.skip(next(server.audits())).task
    assert server.suggested(task) is None
    assert 'id="suggestion"' not in server.client.get(f"/projects/1/tasks/{task}").text
    written, server.studio.model_versions = [], lambda project_id: []
    server.studio.import_predictions = lambda _, rows: written.extend(rows) or len(rows)
    upload.write_suggestions(server.studio, 1, Labels(server.project.session), silent)
    assert (len(written), task in [row["task"] for row in written]) == (20, False)


def test_what_is_served_while_a_new_config_is_fetched_is_not_forgotten(tmp_path):
    server = Server(tmp_path, texts(30))
    session, listed, drawn = server.project.session, server.studio.tasks, []

    def tasks(*arguments):
        server.studio.tasks = listed
        session.mark_served(1)
        drawn.extend(session.audits.draw(1))
        return listed(*arguments)

    server.studio.tasks = tasks
    server.configure(choices(*TOPICS, "gossip"))
    assert (server.status.audits, server.project.session.study.in_hand) == (drawn, (1,))


def test_an_answer_says_nothing_of_a_later_class_also_after_a_restart(tmp_path):
    def today(task):
        """The new class takes half of the texts on sport."""
        return "gossip" if task % 6 == 1 else None

    server = Server(tmp_path, texts(120))
    old = audited(server, 3)
    server.configure(choices(*TOPICS, "gossip"))
    for _ in range(2):
        found = server.figures()
        assert (found["shares"], found["estimate"], found["undecided"]) == (None, None, sorted(old))
        assert "30 texts before 'gossip' could be chosen" in " ".join(found["warnings"])
        server.restart()
    audited(server, 3, today)
    found = server.figures()
    assert found["audited"] == 30
    assert found["shares"]["gossip"]["low"] < 1 / 6 < found["shares"]["gossip"]["high"]


def test_a_renamed_class_is_no_new_one_and_no_answer_is_replaced_meanwhile(tmp_path):
    server = Server(tmp_path, texts(60))
    on_sport = [task for task in audited(server, 2) if task % 3 == 1]
    before = server.figures()["shares"]["sport"]

    def exported():
        rows = server.export()
        return {(rows[task]["label"], rows[task]["source"]) for task in on_sport}

    server.configure(choices("games", "money", "food"))
    assert exported() == {(None, None)}
    server.configure(choices("games", "money", "food"), renamed={"sport": "games"})
    assert exported() == {("games", "human")}
    found = server.restart().figures()
    assert (found["audited"], found["warnings"], found["undecided"]) == (20, [], [])
    assert found["shares"]["games"] == pytest.approx(before, abs=0.05)


@pytest.mark.parametrize(
    "control",
    [
        choices(*TOPICS, name="later", attributes='choice="multiple"'),
        '<Labels name="later" toName="text"><Label value="word"/></Labels>',
    ],
    ids=["multiple choice", "spans"],
)
def test_older_tasks_are_unanswered_for_a_new_control(tmp_path, control):
    server = Server(tmp_path, texts(12))
    old = screen(server, 4)
    server.configure(choices(*TOPICS), control)
    (new,) = screen(server, 1)
    rows = server.restart().export()
    assert [task for task, row in rows.items() if row["later.source"] == "human"] == [new]
    assert {rows[task]["source"] for task in old} == {"human"}
    assert len(server.project.session.controls[1].snapshot.study.learner.labels) == 1


def test_no_skipped_task_is_accepted_even_if_no_other_is_left(tmp_path):
    server = Server(tmp_path, texts(150))
    skipped = [server.skip(task).task for task in (1, 2, 3)]
    done = audited(server, 6)
    accepted = {task for task, row in server.export(error=20).items() if row["source"] == "model"}
    assert accepted
    assert accepted.isdisjoint(skipped)
    for task in server.studio.texts.keys() - {*done, *skipped}:
        server.write(task)
    server.send("ANNOTATIONS_CREATED")
    assert [task for task, row in server.export(error=20).items() if not row["label"]] == skipped


def test_an_export_with_an_error_rate_keeps_the_copies_of_a_labelled_text(tmp_path):
    server = Server(tmp_path, [*texts(150), *texts(1)])
    server.answer(1, "food")
    audited(server, 6)
    assert server.export(error=20)[151]["label"] == "food"


def test_an_error_rate_is_refused_while_it_cannot_be_checked(tmp_path):
    server = Server(tmp_path, texts(400), working_set=200)
    pool = server.project.session.study.pool
    server.skip(next(task for task, text in server.studio.texts.items() if (text,) not in pool))
    server.services.models.ready.discard(Role.LANGUAGE_MODEL)
    with pytest.raises(AdaICLError, match="cannot be checked"):
        Labels(server.project.session, max_error=0.1)


def test_acceptance_gives_up_no_rare_class(tmp_path):
    """The models take the rare class's texts for the sport that they mention."""
    rare = [f"sport and food note {number}" for number in range(8)]
    server = Server(tmp_path, [*(text for text in texts(300) if "food" not in text), *rare])
    is_rare = {task for task, text in server.studio.texts.items() if text in rare}
    audited(server, 7, lambda task: "food" if task in is_rare else None)
    rows = server.export(error=20)
    assert sum(row["source"] == "model" for row in rows.values()) > 50
    assert sum(rows[task]["label"] == "sport" for task in is_rare) <= len(rare) / 2


def test_the_methods_tell_what_was_done_and_not_what_is_chosen_now(tmp_path):
    server = Server(tmp_path, texts(150), {"max_error": 0.2})
    first, *_ = screen(server, 3)
    server.answer(first, person=2)
    server.answer(server.head, import_id=1, person=3)
    audited(server, 6)
    assert "for an error of at most 20%" in server.methods()
    server.choose(job="count")
    said = server.methods()
    assert "2 annotators answered 63 tasks, of which 1 had two or more of them." in said
    assert f"The strategy {DEFAULT_STRATEGY} chose 3 of those." in said
    assert "A random draw chose 60 of those." in said
    assert "from a suggestion on 0 tasks. People's labels were imported for 1 task." in said
    assert "error" not in said


def test_audits_go_on_after_labels_are_deleted(tmp_path):
    server = Server(tmp_path, texts(120))
    given = [server.write(task) for task in range(1, 81)]
    server.send("ANNOTATIONS_CREATED")
    (first,) = server.status.audits
    server.answer(first)
    server.delete(*given[:50])
    screen(server, 10)
    assert server.figures()["audited"] >= 3


def test_how_the_answers_of_an_older_store_came_up_is_not_made_up(tmp_path):
    then, folder = recorded("b0b8289", "project"), data_folder("b0b8289", tmp_path)
    answers = [(task, TOPICS[label]) for task, label in then["answers"]]
    server = Server(folder, then["texts"], answers=answers, audit_share=0)
    said = server.methods()
    assert "How 80 of those came up was not recorded." in said
    assert "A random draw chose 20 of those." in said
    assert f"The codebook was not recorded for the answers to {len(answers)} tasks" in said
    assert ("strategy" in said, "themselves" in said) == (False, False)


def test_suggestions_that_are_worse_than_none_are_not_shown_exported_or_saved(tmp_path):
    server = Server(tmp_path, texts(150))
    audited(server, 1)
    assert server.figures()["cautions"] == []
    with patch.object(Review, "is_worse_than_none", True):
        assert "worse than always" in server.figures()["cautions"][0]
        assert not server.serve()[1]
        assert {row["source"] for row in server.export().values() if row["label"]} == {"human"}
        with pytest.raises(AdaICLError, match="No labeller is saved"):
            labeller_files(server.project.session)


def test_a_count_serves_only_audits_also_after_a_skip_and_to_a_colleague(tmp_path):
    server = Server(tmp_path, texts(60), {"count": True})
    served = [server.serve(), server.serve()]
    for _ in range(4):
        server.skip(server.in_hand[0])
        served.append(server.serve())
        server.answer(server.in_hand[0], person=2)
        served.append(server.serve())
    drawn = server.project.session.snapshot.study.records.audits
    assert all(task in drawn and not suggestion for task, suggestion in served)
    assert all(0 < one.chance < 1 for one in drawn.values())
