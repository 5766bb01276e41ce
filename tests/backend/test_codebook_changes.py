"""Classes are changed on the codebook page, also with a kill at every step."""

import random
import threading
from contextlib import suppress
from copy import copy
from itertools import count

import lxml.html
import pytest

from adaicl_backend.cli.disconnect import disconnect
from adaicl_backend.codebook.change import standing
from adaicl_backend.codebook.changer import Changer, held_answers
from adaicl_backend.codebook.log import ChangeLog
from adaicl_backend.codebook.proposals import Proposer, TypedClass
from adaicl_backend.errors import AdaICLError
from tests.backend.fake_studio import Live
from tests.backend.harness import config
from tests.backend.server import Server, choices
from tests.fakes import TOPICS, texts

MERGE = {"kind": "merge", "class": ["money", "food"], "name": "living"}
SPLIT = {"kind": "split", "class": "food", "name": ["fruit", "food"], "description": ["", ""]}
RENAME = {"kind": "rename", "class": "food", "name": "meals"}
ADD, UNDO = {"kind": "add", "name": "health"}, {"kind": "undo"}
WRITES = "update_extra_params", "update_project", "update_result"
WRITES += "delete_annotation", "restore_annotation"


def region(*labels, control="topic"):
    value = {"choices": list(labels)}
    return {"from_name": control, "to_name": "text", "type": "choices", "value": value}


class Changing(Server):
    def restart(self):
        super().restart().project.wait_for_sync = self.sync
        return self

    def send_form(self, route, form):
        data, headers = {"control": "topic"} | form, {"Origin": "http://localhost"}
        reply = self.client.post(f"/projects/1/codebook/{route}", data=data, headers=headers)
        for thread in threading.enumerate():
            if thread.name == "export-1":
                thread.join()
        return reply

    def preview(self, form):
        reply = self.send_form("preview", form)
        assert reply.status_code == 200, reply.text
        return lxml.html.fromstring(reply.text).get_element_by_id("preview")

    def begin(self, form):
        sent = {}
        for field in self.preview(form).xpath(".//form//*[@name]"):
            sent.setdefault(field.get("name"), []).append(field.get("value"))
        assert self.send_form("change", sent).status_code == 303

    def change(self, *forms):
        for form in forms:
            self.begin(form)
            assert (message := self.part("job")).startswith("Done"), message
            self.work()
        return self

    def finish(self):
        self.send_form("finish", {})
        return self.work()

    def part(self, name):
        page = lxml.html.fromstring(self.client.get("/projects/1/codebook").text)
        found = page.get_element_by_id(name, None)
        return "" if found is None else " ".join(found.text_content().split())

    def held(self):
        """All that Label Studio has, but for ids and times."""
        ours = {"id", "updated_at", "updated_by"}
        answers = sorted(str(one.model_dump(exclude=ours)) for one in self.studio.annotations)
        return self.studio.info.label_config, self.studio.connection.extra_params or {}, answers

    def given(self, task):
        own = (one for one in self.studio.annotations if one.task == task)
        return [[one["value"]["choices"] for one in annotation.result] for annotation in own]

    def replies(self):
        """What the figures are made from."""
        records = self.project.session.study.records
        return records.names, list(records.replies.every)


def audited(folder):
    server = Changing(folder, texts(60), answers=[(task,) for task in range(1, 13)])
    for task in list(server.audits()):
        server.answer(task)
    return server


def test_a_rename_changes_no_figure(tmp_path):
    server = audited(tmp_path)
    server.answer(59, lead_time=None, parent_prediction=999, result=[region("food")])
    before, (_, replies), rows = server.figures(), server.replies(), server.export()
    after = server.change(RENAME).figures()
    assert server.replies() == (("sport", "money", "meals"), renamed_codebooks(replies))
    assert after["methods"] == before["methods"]
    assert (after["methods"]["by_model"], after["audited"]) == (1, 10)
    assert after["cautions"] == after["warnings"] == []
    assert server.given(3) == [[["meals"]]]
    sources = [[row["source"] for row in one.values()] for one in (rows, server.export())]
    assert sources[0] == sources[1]


def renamed_codebooks(replies):
    names, fields = ("sport", "money", "meals"), ("codebook", "first_codebook")
    return [one._replace(**{f: getattr(one, f) and names for f in fields}) for one in replies]


def test_a_merge_keeps_every_label_and_audit(tmp_path):
    after = (server := audited(tmp_path)).change(MERGE).figures()
    assert (after["labelled"], after["audited"], after["cautions"]) == (22, 10, [])
    assert after["shares"]["living"]["low"] <= 2 / 3 <= after["shares"]["living"]["high"]
    assert server.given(2) == server.given(3) == [[["living"]]]


def test_a_rewrite_does_not_pass_an_old_answer_off_as_knowing_a_later_class(tmp_path):
    server = audited(tmp_path).change(ADD, RENAME)
    assert server.figures()["methods"]["outdated"] == 22
    third = server.studio.annotations[2]
    server.studio.update_result(third.id, third.result, lead_time=9)
    assert server.sync().figures()["methods"]["outdated"] == 21


def test_a_split_serves_just_its_answers_again_with_the_audits_first(tmp_path):
    server = audited(tmp_path)
    audits = list(server.project.session.study.records.audits)
    touched = {one.task for one in server.studio.annotations if one.task % 3 == 0}
    own_audits, before = touched.intersection(audits), server.figures()
    assert own_audits
    text = " ".join(server.preview(SPLIT).text_content().split())
    assert f"{len(touched)} answers will be reopened, beginning with {len(own_audits)} a" in text

    during = server.change(SPLIT).figures()
    assert (during["labelled"], during["audited"]) == (22 - len(touched), 10)
    assert (during["misfits"], during["problems"], len(during["cautions"])) == (0, [], 1)
    assert f"reopened {len(touched)} texts" in during["cautions"][0]
    assert during["shares"]["fruit"]["high"] >= 1 / 3 <= during["shares"]["food"]["high"]
    assert (during["advice"]["step"], during["advice"]["more_labels"]) == ("label", len(touched))
    assert f"no label for {len(touched)} tasks" in server.client.get("/projects/1/export").text
    records = server.project.session.study.records
    assert {records.possible(task) for task in touched} == {(frozenset(), frozenset({2, 3}))}

    served = []
    for _ in touched:
        task, prefill = server.serve()
        assert prefill == []
        served.append(server.answer(task, "fruit").task)
    assert (set(served), set(served[: len(own_audits)])) == (touched, own_audits)
    after = server.figures()
    assert (after["labelled"], after["audited"], after["cautions"]) == (22, 10, [])
    assert sorted(map(str, after["methods"]["served"])) == sorted(
        map(str, before["methods"]["served"])
    )
    assert server.project.session.study.replies.left_at == records.replies.left_at


def test_disconnect_does_not_leave_the_only_copy_of_an_answer_behind(tmp_path):
    server = Changing(tmp_path, texts(6), answers=[(1,), (3,), (6,)]).change(SPLIT)
    studio, store = server.studio, server.services.store
    studio.delete_connection = lambda _: setattr(studio, "connection", None)
    server.answer(3, "fruit")
    with pytest.raises(AdaICLError, match="taken 1 answer out"):
        disconnect(studio, store, 1, force=False)
    assert studio.connection
    disconnect(studio, store, 1, force=True)
    (held,) = held_answers(studio, server.project.session.journal, 1)
    assert (studio.connection, held.task, held.result[0]["value"]) == (
        None,
        6,
        {"choices": ["food"]},
    )


def with_two_controls(folder):
    server = Changing(folder, texts(12))
    server.configure(
        choices(*TOPICS, attributes='choice="multiple"'), choices("calm", "angry", name="tone")
    )
    server.answer(3, person=7, result=[region("money", "food"), region("calm", control="tone")])
    server.answer(1, result=[region("sport"), region("angry", control="tone")])
    return server


def test_with_several_labels_a_merge_keeps_the_rest_of_the_answer(tmp_path):
    server = with_two_controls(tmp_path)
    before = server.held()
    assert server.change(MERGE).given(3) == [[["living"], ["calm"]]]
    assert server.studio.annotations[0].completed_by == 7
    assert server.change(UNDO).held()[::2] == before[::2]


def test_a_reopened_task_comes_with_the_rest_of_its_answer_which_is_no_suggestion(tmp_path):
    server = with_two_controls(tmp_path).change(SPLIT)
    assert server.project.session.controls[1].snapshot.study.replies.labels == {3: 0, 1: 1}
    assert server.serve() == (3, [region("money"), region("calm", control="tone")])
    server.answer(3, result=[region("money", "fruit") | {"origin": "prediction-changed"}])
    assert server.figures()["methods"]["with_suggestion"] == 0


def test_a_split_of_another_control_reopens_its_task_and_keeps_the_label(tmp_path):
    split = SPLIT | {"control": "tone", "class": "calm", "name": ["flat", "glad"]}
    server = with_two_controls(tmp_path).change(split)
    assert server.status.labelled == 2
    assert server.serve() == (3, [region("money", "food")])


def test_a_split_is_refused_if_the_rest_of_an_answer_could_not_come_back(tmp_path):
    server = with_two_controls(tmp_path)
    server.studio.update_project(1, {"show_collab_predictions": False})
    before = server.held()
    server.begin(SPLIT)
    assert ("prelabel" in server.part("job"), server.held()) == (True, before)


def test_a_split_does_not_settle_a_tie(tmp_path):
    server = Changing(tmp_path, texts(9), answers=[(3, "food"), (3, "sport", 2)]).change(SPLIT)
    assert (server.status.labelled, server.given(3)) == (0, [[["sport"]]])
    assert "add an answer: 3." in server.part("reopened")


def test_the_goal_the_search_and_the_params_follow(tmp_path):
    params = {"descriptions": {"food": "what we eat", "sport": "games"}, "find": "food"}
    server = Changing(tmp_path, texts(30), params)
    server.choose(job="find", find="food", recall="80")
    served = [server.answer(server.serve()[0]).task for _ in range(3)]
    study = server.change(RENAME).project.session.study
    assert (study.goal.find, study.goal.recall_target) == ("meals", 0.8)
    assert len(study.records.screened("meals", 0)) == len(served)
    assert [one.description for one in study.records.question.labels] == [
        "games",
        "",
        "what we eat",
    ]
    study = server.change(MERGE | {"class": ["money", "meals"]}).project.session.study
    assert (study.goal.find, study.records.screened("living", 0)) == ("living", [])
    assert server.figures()["found"] == len(served)
    server.change(SPLIT | {"class": "living", "name": ["food", "rent"]})
    assert server.studio.connection.extra_params == {"descriptions": {"sport": "games"}}
    study = server.change(UNDO, UNDO, UNDO).project.session.study
    assert (study.goal.find, len(study.records.screened("food", 0))) == ("food", len(served))
    assert params.items() <= server.studio.connection.extra_params.items()
    assert server.status.warnings == []


def test_undoing_a_merge_reopens_what_was_answered_since_and_keeps_later_edits(tmp_path):
    server = Changing(tmp_path, texts(9), answers=[(2,), (3,), (6,)]).change(MERGE)
    server.answer(5, "living")
    server.studio.update_result(server.studio.annotations[2].id, [region("sport")])
    server.change(UNDO)
    assert [server.given(task) for task in (2, 3, 6, 5)] == [
        *([[[name]]] for name in ("money", "food", "sport")),
        [],
    ]
    assert server.head == 5


def test_undoing_a_split_keeps_the_newer_answer(tmp_path):
    server = Changing(tmp_path, texts(9), answers=[(3, "food", 4), (6, "food", 5)]).change(SPLIT)
    server.answer(3, "fruit", person=2)
    found = server.change(UNDO).studio.annotations
    assert [(one.task, one.completed_by) for one in found] == [(3, 2), (6, 5)]
    assert server.given(3) == server.given(6) == [[["food"]]]
    server.delete(*found)
    assert server.sync().replies()[1] == []


def test_an_editor_that_still_has_the_old_classes_loses_nothing(tmp_path):
    server = Changing(tmp_path, texts(9)).change(MERGE)
    server.answer(3, "food")
    assert (server.status.labelled, server.status.warnings) == (1, [])
    assert "1 answer still in the old classes" in server.part("unfinished")
    assert server.finish().given(3) == [[["living"]]]
    assert not server.part("unfinished")


@pytest.mark.parametrize("form", [MERGE, SPLIT], ids=["merge", "split"])
def test_an_edit_during_the_change_is_never_overwritten(tmp_path, form):
    server = Changing(tmp_path, texts(9), answers=[(3,), (6,)])
    studio, read = server.studio, server.studio.annotation

    def edited_just_before(number):
        studio.annotation = read
        studio.update_result(number, [region("sport")], lead_time=5)
        return read(number)

    studio.annotation = edited_just_before
    assert server.change(form).given(3) == [[["sport"]]]
    assert server.change(UNDO).given(3) == [[["sport"]]]


def test_a_preview_that_is_out_of_date_changes_nothing(tmp_path):
    server = Changing(tmp_path, texts(9), answers=[(3,)])
    seen = server.preview(MERGE).xpath(".//button/@value")
    server.studio.update_project(1, {"label_config": config(choices(*TOPICS, "art"))})
    before = server.held()
    assert "has changed since" in server.send_form("change", MERGE | {"seen": seen}).text
    assert server.held() == before


def test_a_change_starts_from_the_config_as_it_is_and_shows_before_the_texts_are_read(tmp_path):
    server = Changing(tmp_path, texts(9))
    styled = server.studio.info.label_config.replace("<View>", '<View style="color: red">')
    server.studio.update_project(1, {"label_config": styled})
    server.begin({"kind": "describe", "class": "food", "description": "what we eat"})
    assert "what we eat" in server.part("classes")
    server.change(RENAME)
    assert server.held()[0] == styled.replace('"food"', '"meals" hint="what we eat"')


class Listing(Changing):
    """It only lists the project, which is quick and enough for the records."""

    def restart(self):
        self.services.right_of_way.give_way = lambda unless=None: None
        return Live.restart(self).sync()


class KilledError(Exception):
    pass


def made(server, propose=None, killed_at=None):
    """Finish the change, or a new one. A step is a write to Label Studio or to the log."""
    session, steps = server.project.session, count()

    def guarded(write):
        def call(*arguments):
            if next(steps) == killed_at:
                raise KilledError
            return write(*arguments)

        return call

    studio, journal = copy(server.studio), copy(session.journal)
    studio.project, journal.set_note = server.studio.project, guarded(journal.set_note)
    vars(studio).update({name: guarded(getattr(server.studio, name)) for name in WRITES})
    changer = Changer(studio, journal, 1, server.sync)
    with suppress(KilledError):
        if propose:
            proposer = Proposer(
                studio.project(1).label_config, session.settings, session.form.driver
            )
            changer.begin(propose(proposer, ChangeLog.load(journal).changes))
        changer.finish()
        return True
    return not server.restart()


def merge(proposer, _):
    return proposer.merge(["money", "food"], TypedClass("living"))


def split(proposer, _):
    return proposer.split("food", [TypedClass("fruit"), TypedClass("food")])


def undo(proposer, changes):
    return proposer.undo(changes[-1])


@pytest.mark.parametrize(("killed", "then"), [("it", None), ("it", undo), (undo, None)])
@pytest.mark.parametrize("change", [merge, split])
def test_a_kill_at_any_step_loses_nothing(tmp_path, change, killed, then):
    params = {"descriptions": {"food": "what we eat"}}

    def started(name):
        server = Listing(tmp_path / name, texts(6))
        server.studio.connection.extra_params = params
        server.write(1)
        server.write(3, person=2, ground_truth=True)
        server.write(6, person=3, lead_time=None, import_id=6)
        return server.sync()

    def meanwhile(server):
        server.studio.update_result(server.studio.annotations[0].id, [region("sport")], lead_time=7)
        server.write(4, person=5)
        return server.sync()

    def read(server):
        """Less the ids, and whether Label Studio has been told."""
        names, replies = server.replies()
        return names, [one._replace(is_reopened=False, number=0) for one in replies]

    before, after = started("before"), started("after")
    made(after, change)
    states, is_undone = [read(before), read(after)], undo in (killed, then)
    expected = meanwhile(before if is_undone else after)
    for step in count(1):
        server = started(str(step))
        if killed is undo:
            made(server, change)
        if made(server, undo if killed is undo else change, step):
            break
        assert read(server) in states
        made(meanwhile(server), then)
        assert server.held()[::2] == expected.held()[::2]
        assert read(server) == read(expected)
        assert server.held()[1].get("descriptions") == expected.held()[1].get("descriptions")
        assert not ChangeLog.load(server.project.session.journal).unfinished
    assert step > 6


def test_the_page_offers_both_ways_on_after_a_kill(tmp_path):
    server = Changing(tmp_path, texts(6), answers=[(3,), (6,)])
    assert not made(server, merge, killed_at=7)
    assert server.part("unfinished").endswith("Finish the change Undo…")
    assert "not finished" in (server.begin(ADD) or server.part("job"))
    assert server.finish().given(6) == [[["living"]]]


def another_codebook(rng, classes, names):
    """A change, and the kinds of text that each class then holds."""
    (one, other), now = rng.sample(sorted(classes), 2), dict(classes)
    kind, own = rng.choice(["rename", "merge", "split", "split", "add"]), sorted(now.pop(one))
    name = rng.choice([one, next(names)])
    if kind == "merge" and len(now) > 1:
        now[name] = {*own, *now.pop(other)}
        return lambda asker, _: asker.merge([one, other], TypedClass(name)), now
    new = next(names)
    if kind == "split":
        now |= {name: set(own[::2]), new: set(own[1::2])}
        return lambda asker, _: asker.split(one, [TypedClass(name), TypedClass(new)]), now
    if kind == "add":
        taken = set(rng.sample(range(12), 3))
        now = {key: held - taken for key, held in classes.items()} | {new: taken}
        return lambda asker, _: asker.add(TypedClass(new)), now
    return lambda asker, _: asker.rename(one, new), now | {new: set(own)}


@pytest.mark.parametrize("seed", range(2))
def test_after_any_changes_no_answer_is_read_as_a_class_that_it_is_not(tmp_path, seed):
    rng, names = random.Random(seed), (f"class {number}" for number in count())
    books = [{name: set(range(at, 12, 3)) for at, name in enumerate(TOPICS)}]
    server = Listing(tmp_path, texts(12))
    answered = {server.write(task).task for task in (1, 2, 3)}

    def truth(task):
        return next(name for name, held in books[-1].items() if task - 1 in held)

    for _ in range(10):
        if len(books) > 1 and rng.random() < 0.4:
            propose = lambda asker, changes: asker.undo(standing(changes)[-1])  # noqa: E731
            books.pop()
        else:
            propose, classes = another_codebook(rng, books[-1], names)
            books.append(classes)
        assert made(server, propose, rng.randint(1, 12)) or made(server)
        task = rng.randint(1, 12)
        if not server.given(task):
            answered.add(server.write(task, truth(task)).task)
        records = server.sync().project.session.study.records
        assert {one.task for one in records.replies.every} == answered
        assert server.status.misfits == server.project.session.snapshot.answers.left_behind == 0
        for task in answered:
            surely, maybe = records.possible(task)
            assert surely <= {records.names.index(truth(task))} <= maybe
