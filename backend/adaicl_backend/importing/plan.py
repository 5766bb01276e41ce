"""Decide what an import will do, before anything is written."""

import unicodedata
from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from adaicl_backend.bibliography.lookup import PaperIndex
from adaicl_backend.bibliography.paper import SHOWN
from adaicl_backend.errors import AdaICLError
from adaicl_backend.importing.labels import Offered
from adaicl_backend.json_type import Json
from adaicl_backend.project.sync.annotations import Answers
from adaicl_backend.project.sync.fetch import Fetched
from adaicl_backend.project.sync.tasks import Texts
from adaicl_backend.strings import folded
from adaicl_backend.tables.cells import answer_in
from adaicl_backend.tables.conventions import spelled
from adaicl_backend.tables.layout import Layout
from adaicl_backend.tables.reference_rows import paper_in
from adaicl_core.types import Answer, Item

# Why a row changes nothing.
SAME = "are in the project already"
OTHER_ANSWER = "differ from a person's answer, which stays"
CONFLICTING = "disagree with another row about the same task"
FROM_MODEL = "have the source model or accepted, so no person gave their label"
NO_LABEL = "have no label, or annotators who are tied"
NO_TEXT = "have no text, and match no task that has one"
NO_PAPER = "match no paper. To add them to the review, give the file to adaicl start"


@dataclass
class ImportPlan:
    """What an import will write, and the rows that it will leave out."""

    annotations: dict[int, list[Json]] = field(default_factory=dict)  # a result, by task
    decisions: dict[int, list[Json]] = field(default_factory=dict)  # in a review, one a screener
    tasks: list[Json] = field(default_factory=list)  # new, each with its annotation
    left: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))  # by reason
    unanswered: set[str] = field(default_factory=set)  # controls whose silence means "none"


def is_review(project: Fetched) -> bool:
    return any(isinstance(task.data, dict) and SHOWN in task.data for task in project.tasks)


class Planner:
    """Matches rows to a project's tasks."""

    def __init__(self, project: Fetched) -> None:
        self._form, self._texts = project.form, Texts(project.form, project.tasks)
        self._layout = Layout.of(project.form.config, project.form)
        every = [one for task in project.tasks for one in task.annotations]
        answers = Answers(project.form.driver, self._texts, every, project.queue_rows)
        self._labels, blanks = answers.replies.labels, set(answers.blanks)
        self._answered = {
            one.task
            for one in every
            if not (one.was_cancelled or one.is_accepted or one.id in blanks)
        }
        self._is_review = is_review(project)
        self._items = list(self._texts.item_of.values())
        self._by_text = defaultdict[Hashable, list[int]](list)
        for item, tasks in self._texts.tasks_of.items():
            self._by_text[_text_key(item)] += tasks

    def by_task(self, rows: Sequence[Offered]) -> ImportPlan:
        """For one row of each task, in their order."""
        plan = ImportPlan()
        for task, row in zip(self._texts.item_of, rows, strict=True):
            self._add(plan, [row], [task])
        return plan

    def by_text(self, source: object, rows: Sequence[Offered], are_references: bool) -> ImportPlan:
        columns = dict.fromkeys(name for row in rows for name in row.data)
        self._layout.check(source, columns, ". To match rows by an id, give --id-column.")
        plan, groups = ImportPlan(), defaultdict[Hashable, list[Offered]](list)
        for row in rows:
            key = self._key_of_text(row)
            if are_references and key not in self._by_text:
                key = self._key_of_paper(row) or key
            groups[key].append(row)
        for key, group in groups.items():
            self._add(plan, group, self._by_text.get(key, []))
        return plan

    def by_id(self, source: object, rows: Sequence[Offered], column: str) -> ImportPlan:
        """A row with no id goes by its text."""
        columns = dict.fromkeys(name for row in rows for name in row.data)
        if folded(column) not in map(folded, columns):
            raise AdaICLError(f"{source} has no column '{column}' (it has: {', '.join(columns)})")
        by_id = self._tasks_by_id(column)
        plan, groups = ImportPlan(), defaultdict[Hashable, list[Offered]](list)
        for row in rows:
            groups[_id_in(row.data, column) or self._key_of_text(row)].append(row)
        for key, group in groups.items():
            tasks = by_id.get(key) or self._by_text.get(key, [])
            for row in group:
                self._check_same_text(row, tasks, column)
            self._add(plan, group, tasks)
        return plan

    def has_text_of(self, task: Json) -> bool:
        """Whether a task that is about to be added is in the project already."""
        item = self._layout.item(task["data"])
        return bool(item and _text_key(item) in self._by_text)

    def _tasks_by_id(self, column: str) -> dict[Hashable, list[int]]:
        """By the field of that name. A task that has no field "id" goes by Label Studio's."""
        by_id = defaultdict[Hashable, list[int]](list)
        for task, data in self._texts.data.items():
            own = _id_in(data, column) if isinstance(data, dict) else None
            if key := own or (str(task) if folded(column) == "id" else None):
                by_id[key].append(task)
        if self._texts.data and not by_id:
            raise AdaICLError(
                f"The project's tasks have no field '{column}'. Name one that they have, or leave "
                "out --id-column to match rows by their text."
            )
        return by_id

    def _check_same_text(self, row: Offered, tasks: list[int], column: str) -> None:
        """Ids from elsewhere can equal the project's by chance, which would mislabel every task."""
        keys = {_text_key(item) for task in tasks if (item := self._texts.item_of[task])}
        if len(keys) > 1:
            raise AdaICLError(
                f"{row.place} has the {column} of both task {tasks[0]} and task {tasks[-1]}. "
                "Name a column that tells the tasks apart."
            )
        if keys and (own := self._key_of_text(row)) and own not in keys:
            raise AdaICLError(
                f"{row.place} has the {column} of task {tasks[0]}, and another text. Leave out "
                "--id-column to match rows by their text. If the ids are right, remove the "
                "text's column from the file."
            )

    def _add(self, plan: ImportPlan, rows: Sequence[Offered], tasks: Sequence[int]) -> None:
        """These rows are all about the same tasks, or about the same new one."""
        driver, usable = self._form.driver.control.name, []
        for row in rows:
            item = self._texts.item_of[tasks[0]] if tasks else self._layout.item(row.data)
            answers = self._answers(row, item) if item else {}
            if item and driver in answers:
                usable.append((row, item, answers))
            else:
                reason = FROM_MODEL if row.is_from_model else NO_LABEL if item else NO_TEXT
                plan.left[reason].append(row.place)
        if not usable:
            return
        row, item, answers = usable[0]
        places = [row.place for row, *_ in usable]
        answered = [task for task in tasks if task in self._answered]
        if any(other != answers for *_, other in usable):
            plan.left[CONFLICTING] += places
        elif any(self._labels.get(task) != answers[driver] for task in answered):
            plan.left[OTHER_ANSWER] += places
        elif self._is_review and not tasks:
            plan.left[NO_PAPER] += places
        elif tasks and len(answered) == len(tasks):
            plan.left[SAME] += places
        else:
            self._write(plan, row, item, tasks)

    def _write(self, plan: ImportPlan, row: Offered, item: Item, tasks: Sequence[int]) -> None:
        if not tasks:
            # Label Studio keeps the id as `import_id`. Unless told, it makes this ground truth.
            marks = {"id": len(plan.tasks) + 1, "ground_truth": False}
            annotation = {"result": self._result(plan, row, item)} | marks
            data = row.data | self._layout.variables(row.data)
            for shown in self._form.fields:
                data = shown.for_editor(data)
            plan.tasks.append({"data": data, "annotations": [annotation]})
        for task in tasks:
            if task not in self._answered and (own := self._texts.item_of[task]):
                plan.annotations[task] = self._result(plan, row, own)

    def _result(self, plan: ImportPlan, row: Offered, item: Item) -> list[Json]:
        answers = self._answers(row, item)
        result = self._form.result(answers, item)
        for labeling in self._form.labelings:
            name = labeling.control.name
            if name not in answers and labeling.answer(result, item) is not None:
                plan.unanswered.add(name)
        return result

    def _answers(self, row: Offered, item: Item) -> dict[str, Answer]:
        if (own := self._layout.item(row.data)) and own == item:
            item = own  # the same texts, with the ids that the row's label refers to
        found = (
            (name, answer_in(row.rows[name], labeling, item))
            for labeling in self._form.labelings
            if (name := labeling.control.name) in row.rows
        )
        return {name: answer for name, answer in found if answer is not None}

    def _key_of_paper(self, row: Offered) -> Hashable:
        """That of the task which has the same paper, as another database words it."""
        found = self._papers.matching(paper_in(row.data).references[0])
        keys = {_text_key(item) for at in found if (item := self._items[at])}
        return keys.pop() if len(keys) == 1 else None

    @cached_property
    def _papers(self) -> PaperIndex:
        data = map(self._texts.data.get, self._texts.item_of)
        return PaperIndex([paper_in(one if isinstance(one, dict) else {}) for one in data])

    def _key_of_text(self, row: Offered) -> Hashable:
        return _text_key(item) if (item := self._layout.item(row.data)) else None


def _text_key(item: Item) -> tuple[str, ...]:
    """Without what saving a file may change: spaces, the Unicode form, a guarding apostrophe."""
    return tuple(" ".join(unicodedata.normalize("NFC", text).lstrip("'").split()) for text in item)


def _id_in(data: Json, column: str) -> str | None:
    cell = next((cell for name, cell in data.items() if folded(name) == folded(column)), None)
    return spelled(cell).lstrip("'") or None
