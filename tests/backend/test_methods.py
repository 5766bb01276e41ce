"""After any events, the methods paragraph says what happened, and a model passes for no person."""

import random
import re
from collections import Counter
from typing import NamedTuple

import pytest

from adaicl_core.selection import DEFAULT_STRATEGY
from tests.backend.server import Server, choices
from tests.fakes import TOPICS, texts

TASKS = 40
# The sentences that name the software and the statistics.
ABOUT_TOOLS = (
    r"The figures are from AdaICL .*?\)\.",
    r"Its suggestions come from the labels and from the embedder fake-embedder and the language "
    r"model fake-model\.",
    r"Every figure takes people's labels to be right\.",
)
ON_AUDITS = (
    r"Of (\d+) audits? drawn .*? rest on (\d+) that .*? without its label\."
    r"( Shares count .*? bootstrap\.)?"
)


class Deed(NamedTuple):
    annotation: object
    task: int
    who: str  # a person's name, "import" or "model"
    label: str | None  # None for a skip
    saw: bool
    classes: int


def n(count, noun):
    return f"{count} {noun}{'s' * (count != 1)}"


class Team:
    """Does things to a project, and keeps its own tally of them."""

    def __init__(self, folder, seed):
        self.server, self.rng = Server(folder, texts(TASKS)), random.Random(seed)
        self.names, self.sought, self.deeds = list(TOPICS), None, []
        self.ways, self.audits, self.suggested = {}, set(), {}

    def serve(self):
        task, self.suggested[task] = self.server.serve()
        self._note_way(task)

    def answer(self):
        task = self._in_hand()
        self._do(task, "ann", saw=bool(self.suggested[task]))

    def answer_blind(self):
        """With Label Studio's pre-labelling off, so that /predict is not called."""
        self._note_way(task := self.server.head)
        self._do(task, "bob")

    def answer_a_task_of_ones_own(self):
        self._do(self.server.studio.queue()[-1], "ann")

    def skip(self):
        task = self._in_hand()
        self._note(self.server.skip(task, person="ann"), "ann", None)

    def answer_again(self):
        if self.deeds:
            self._do(self.rng.choice(self.deeds).task, self.rng.choice(["ann", "bob", "cy"]))

    def import_a_label(self):
        self._do(self.rng.randint(1, TASKS), "import", import_id=1, lead_time=None)

    def accept_in_bulk(self):
        for task in self.rng.sample(range(1, TASKS + 1), 2):
            copy = self.server.write(task, "food", "ann", parent_prediction=10**6, lead_time=None)
            self._note(copy, "model", "food")
        self.server.send("ANNOTATIONS_CREATED")

    def delete(self):
        if self.deeds:
            self.server.delete(self.deeds.pop(self.rng.randrange(len(self.deeds))).annotation)

    def add_a_class(self):
        self.names.append(f"class {len(self.names)}")
        self.server.configure(choices(*self.names))

    def change_the_goal(self):
        job = self.rng.choice(["label", "find", "find", "count"])
        self.sought = self.rng.choice(TOPICS) if job == "find" else None
        self.server.choose(job=job, find=self.sought)

    def draw_an_audit(self):
        self.audits.update(self.server.project.session.audits.draw(2))
        self.server.send("PROJECT_UPDATED")

    def restart(self):
        self.server.restart()

    def _in_hand(self):
        if not self.server.in_hand:
            self.serve()
        return self.server.in_hand[0]

    def _note_way(self, task):
        self.ways[task] = f"The strategy {DEFAULT_STRATEGY} chose {{}} of those."
        if self.sought:
            search = f"A search for “{self.sought}”"
            self.ways[task] = search + " served {} of those, the likeliest first."

    def _do(self, task, who, saw=False, **fields):
        label, origin = self.rng.choice(self.names), "prediction" if saw else "manual"
        self._note(
            self.server.answer(task, label, person=who, origin=origin, **fields), who, label, saw
        )

    def _note(self, annotation, who, label, saw=False):
        self.deeds.append(Deed(annotation, annotation.task, who, label, saw, len(self.names)))

    def standing(self):
        """Each person's latest answer, by task."""
        latest = {
            (one.task, one.who): one for one in self.deeds if one.label and one.who != "model"
        }
        tasks = {task for task, _ in latest}
        return {task: [one for one in latest.values() if one.task == task] for task in tasks}

    def labels(self):
        votes = {t: Counter(one.label for one in own) for t, own in self.standing().items()}
        best = {t: [a for a in own if own[a] == max(own.values())] for t, own in votes.items()}
        return {task: own[0] for task, own in best.items() if len(own) == 1}

    def sentences(self):
        standing, labels = self.standing(), self.labels()
        every = [one for own in standing.values() for one in own]
        own = [one for one in every if one.who != "import"]
        answers, people = Counter(one.task for one in own), {one.who for one in own}
        yield f"The project holds {TASKS} tasks."
        if own:
            twice = f", of which {sum(c > 1 for c in answers.values())} had two or more of them"
            who, what = n(len(people), "annotator"), n(len(answers), "task")
            yield f"In Label Studio, {who} answered {what}{twice * (len(people) > 1)}."
            ways = self.ways | dict.fromkeys(self.audits, "A random draw chose {} of those.")
            chosen = "Annotators opened {} of those themselves, or while AdaICL was not running."
            for way, count in Counter(ways.get(task, chosen) for task in answers).items():
                yield way.format(count)
            shown = n(len({one.task for one in own if one.saw}), "task")
            yield f"An answer began from a suggestion on {shown}."
        submitted = {one.task for one in self.deeds if one.label}
        counts = {
            "People's labels were imported for {}.": {o.task for o in every if o.who == "import"},
            "Answers differed on {}. The commonest answer counts, and a tie left "
            f"{len(standing) - len(labels)} with no label.": [
                task for task, given in standing.items() if len({one.label for one in given}) > 1
            ],
            "People skipped, and nobody answered, {}.": {one.task for one in self.deeds}
            - submitted,
            "A model's answer was accepted in bulk for {}, and counts as no label.": (
                submitted - standing.keys()
            ),
            "The answers to {} are older than a class, and say nothing of it.": (
                standing.keys() - {one.task for one in every if one.classes == len(self.names)}
            ),
        }
        yield from (one.format(n(len(tasks), "task")) for one, tasks in counts.items() if tasks)
        yield f"That gives {n(len(labels), 'label')}."

    def check(self):
        rest = self.server.methods()
        for sentence in self.sentences():
            assert sentence in rest
            rest = rest.replace(sentence, "", 1)
        if found := re.search(ON_AUDITS, rest):
            met = self.audits & {one.task for one in self.deeds if one.who != "model"}
            assert (int(found[1]), 0 < int(found[2]) <= len(met)) == (len(self.audits), True)
        rest, searches = re.subn(r"Recall was bounded .*? confidence\.", "", rest)
        assert searches == bool(self.sought)
        assert not re.sub("|".join([*ABOUT_TOOLS, ON_AUDITS]), "", rest).strip()

        rows, labels = self.server.export(), self.labels()
        assert {t: row["label"] for t, row in rows.items() if row["source"] == "human"} == labels
        assert not any(rows[task]["label"] for task in self.standing().keys() - labels.keys())


EVENTS = [
    *[Team.answer, Team.answer_again] * 3,
    *(Team.serve, Team.skip, Team.answer_blind, Team.answer_a_task_of_ones_own),
    *(Team.import_a_label, Team.accept_in_bulk, Team.delete, Team.add_a_class),
    *(Team.change_the_goal, Team.draw_an_audit, Team.restart),
]


@pytest.mark.parametrize("seed", range(8))
def test_every_sentence_agrees_with_what_was_done(tmp_path, seed):
    team = Team(tmp_path, seed)
    for _ in range(3):
        for event in team.rng.choices(EVENTS, k=9):
            event(team)
            team.audits.update(
                team.server.project.session.audits.pending()
            )  # a count draws its own
        team.check()
