"""Which controls and classes there were when an annotation was made."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from typing import NamedTuple

from adaicl_backend.codebook.log import CONFIGS_NOTE
from adaicl_backend.codebook.reading import LogReader
from adaicl_backend.json_type import Json
from adaicl_backend.labeling import Form, Labeling, MisfitError
from adaicl_backend.storage.journal import Journal
from adaicl_backend.studio.records import Task
from adaicl_core.questions import Wording
from adaicl_core.questions.choice import Choice


class Codebook(NamedTuple):
    """One config, as one control of today's sees it."""

    # It holds for the annotations changed after this one was. By Label Studio's own clock.
    after: datetime | None
    classes: tuple[str, ...] | None  # by today's names; None if the control was not there


class Codebooks(NamedTuple):
    """A control's codebooks, oldest first, and the changes that we made between them."""

    each: Sequence[Codebook] = ()
    changes: LogReader = LogReader()


def note_config(journal: Journal, form: Form, tasks: Sequence[Task], is_whole: bool) -> list[Json]:
    """Every config that the project has had since we know it. A new one is recorded.

    Each class is kept as the result that chooses it, so that it is still known after a renaming.
    """
    history: list[Json] = journal.note(CONFIGS_NOTE) or []
    controls: dict[str, list[list[Json]]] = {}
    for control in form.shape:
        question, item = control.question(Wording(), {}), ("",) * len(form.fields)
        controls[control.name] = []
        if isinstance(question, Choice):
            answers = map(question.answer_of, range(len(question.labels)))
            controls[control.name] = [control.result(answer, item) for answer in answers]
    if not history or history[-1]["controls"] != controls:
        times = (one.updated_at for task in tasks for one in task.annotations)
        newest = max(times, default=None)
        history.append({"after": newest and newest.isoformat(), "controls": controls})
        if is_whole:
            journal.set_note(CONFIGS_NOTE, history)
    return history


def codebooks_of(history: Sequence[Json], changes: LogReader, labeling: Labeling) -> Codebooks:
    plain, question = replace(labeling, conditions=()), labeling.question
    names = {labeling.control.name, *(a for a, b in labeling.renamed if b == labeling.control.name)}

    def classes(results: list[list[Json]], config: int) -> tuple[str, ...]:
        found = list[int]()
        if labeling.control.kind == "choices" and results and all(map(_choice_in, results)):
            region = results[0][0]
            known = changes.known(region["from_name"], [*map(_choice_in, results)], config)
            results = [[region | {"value": {"choices": [one]}}] for one in known]
        for result in results:
            with suppress(MisfitError):
                answer = plain.answer(result, ("",) * len(question.wording.fields))
                if isinstance(question, Choice) and answer is not None:
                    found += question.classes_of(answer)
        return tuple(
            labeling.class_names[at] for at in sorted(found) if at < len(labeling.class_names)
        )

    def codebook(number: int, config: Json) -> Codebook:
        own = (results for name, results in config["controls"].items() if name in names)
        after = datetime.fromisoformat(config["after"]) if config["after"] else None
        return Codebook(after, next((classes(results, number) for results in own), None))

    return Codebooks([codebook(*one) for one in enumerate(history)], changes)


def _choice_in(result: list[Json]) -> str:
    return str(result[0]["value"].get("choices", [""])[0]) if result else ""
