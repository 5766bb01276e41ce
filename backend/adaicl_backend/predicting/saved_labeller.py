"""Label rows with what `adaicl save` or `Labeller.save` wrote."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from pydantic import ValidationError

from adaicl_backend.errors import AdaICLError
from adaicl_backend.labeling import Form
from adaicl_backend.labeling.opinions import parser_for
from adaicl_backend.predicting.notes import KEY, ProjectNotes
from adaicl_backend.predicting.row_labeller import Chunk, Options, RowOutcome
from adaicl_backend.results.table import added_columns, cells
from adaicl_backend.results.verdicts import Given, Verdict, predictions, verdicts
from adaicl_backend.runtime.models import cap_notice, configured, quiet_downloads
from adaicl_backend.settings import Settings
from adaicl_backend.tables.layout import Layout
from adaicl_backend.tables.text import reading
from adaicl_core.learning.learner import Learner
from adaicl_core.learning.predictor import Predictor
from adaicl_core.learning.student import why_no_student
from adaicl_core.models.model_set import ModelSet
from adaicl_core.saved import Saved, SavedError, SavedQuestion, read_folder
from adaicl_core.saved.models import opened, precision_here
from adaicl_core.sources.answers import AnswerSource
from adaicl_core.sources.cache import MemoryCache
from adaicl_core.sources.reader import Reader
from adaicl_core.text.fingerprint import fingerprint
from adaicl_core.types import NO_PREDICTION, Item

# A student leaves the models few rows, so its chunks are larger, to fill their batches.
_STEPS_A_CHUNK, _FAST_STEPS_A_CHUNK = 2, 16


class SavedLabeller:
    """Gives a row the answers and the columns that its project's export would."""

    def __init__(self, folder: Path, settings: Settings, options: Options) -> None:
        self._folder, self._settings, self._options = folder, settings, options
        with self._refusing(), reading(folder):
            self._saved = Saved.of(read_folder(folder))
            notes = _project_notes(self._saved)
            self._form = _form(notes.layout, self._saved.questions)
            if self._saved.models.is_served and not settings.model_url:
                model = self._saved.models.model
                raise SavedError(f"it needs '{model}' on a model server. Set ADAICL_MODEL_URL")
        self.layout, self._answered = notes.layout, notes.answered
        self.added = added_columns(self._form)
        self.chunk_rows = min(self._chunk_rows(one.learner) for one in self._saved.questions)
        self.is_served = self._saved.models.is_served
        self.notes = [cap_notice(settings)] if self.is_served else []
        self.opinions = {column: notes.losses[column] for column in notes.columns}
        self.notes += [notes.reliance(one, one) for one in notes.losses if one not in notes.columns]
        renamed = replace(self._form.driver, renamed=tuple(notes.renamed.items()))
        self._parsers = {column: parser_for(renamed) for column in notes.columns}
        for question in self._saved.questions if options.is_fast else ():
            if reason := why_no_student(question.learner):
                self.notes.append(f"'{question.name}' is no faster: {reason}.")
        self._cache, self._predictors = MemoryCache(), list[Predictor]()

    def load(self) -> None:
        names, settings = self._saved.models, self._settings
        own = names.model_dump(include={"embedder", "model", "encoder"})
        is_chosen = settings.precision != "auto"
        own["precision"] = settings.precision if is_chosen else precision_here(names.precision)
        own["model_url"] = settings.model_url if names.is_served else None
        models = ModelSet(*configured(settings.model_copy(update=own)))
        quiet_downloads()
        for labeling, kept in zip(self._form.labelings, self._saved.questions, strict=True):
            with self._refusing():
                predictor = opened(kept, Reader(labeling.question, models, self._cache))
            is_fast = self._is_fast(kept.learner)
            self._predictors.append(predictor.with_student() if is_fast else predictor)

    def label(self, chunk: Chunk) -> list[RowOutcome]:
        items, (driver, *others) = chunk.items, self._predictors
        sources = [
            AnswerSource.parsed(name, zip(items, own, strict=True), self._parsers[name])
            for name, own in chunk.answers.items()
        ]
        given = {item: self._given(item) for item in items}
        found, faults = [], dict[Item | None, str]()
        for at, predictor in enumerate([driver.with_answers(*sources), *others]):
            asked = [i for i, one in given.items() if i and not one.verdicts[at].is_from_people]
            suggested, failed = predictions(self._form.labelings[at], predictor, asked)
            found.append(suggested)
            faults.update(failed.items())
        self._cache.clear()
        outcomes = []
        for item in items:  # equal texts share an answer, but each has it in its own ids
            answered = given[item]
            own = [one.get(item or (), NO_PREDICTION) for one in found]
            row = verdicts(self._form, item, answered, own, self._options.least_confidence)
            added = cells(self._form, item, row, answered)
            unanswered = [source.name for source in sources if item and item not in source.said]
            fault, is_from_student = faults.get(item), own[0].is_from_student
            outcomes.append(RowOutcome(added, bool(item), fault, is_from_student, unanswered))
        return outcomes

    def _is_fast(self, learner: Learner) -> bool:
        return self._options.is_fast and not why_no_student(learner)

    def _chunk_rows(self, learner: Learner) -> int:
        steps = _FAST_STEPS_A_CHUNK if self._is_fast(learner) else _STEPS_A_CHUNK
        return steps * learner.pool.question.limits.step

    def _given(self, item: Item | None) -> Given:
        labelings = self._form.labelings
        if not (item and (given := self._answered.get(fingerprint(item)))):
            return Given([Verdict()] * len(labelings))
        pairs = zip(labelings, given.verdicts, strict=True)
        return given._replace(
            verdicts=[
                one._replace(answer=labeling.question.answer_from(one.answer))
                if one.source
                else one
                for labeling, one in pairs
            ]
        )

    @contextmanager
    def _refusing(self) -> Iterator[None]:
        try:
            yield
        except SavedError as error:
            raise AdaICLError(f"{self._folder} cannot be used: {error}.") from None


def _project_notes(saved: Saved) -> ProjectNotes:
    """A notebook's labeller has no project. It reads the columns text, text2 and so on."""
    if KEY in saved.notes:
        try:
            return ProjectNotes.model_validate(saved.notes[KEY])
        except ValidationError as error:
            raise SavedError(f"it is damaged: {error.errors()[0]['msg']}") from None
    learner, names = saved.questions[0].learner, saved.questions[0].label_names
    columns = ["text", *(f"text{n}" for n in range(2, len(learner.pool.items[0]) + 1))]
    answered = {
        fingerprint(item): Given([Verdict(label, "human", 1.0)], annotators=1)
        for item, label in learner.labels.items()
    }
    return ProjectNotes(layout=Layout.for_labels(columns, names), answered=answered)


def _form(layout: Layout, questions: Sequence[SavedQuestion]) -> Form:
    """The controls that were saved, each asked in the words that its readings were made with."""
    form = layout.form
    by_name = {one.control.name: one for one in form.labelings} | {questions[0].name: form.driver}
    if gone := next((one.name for one in questions if one.name not in by_name), None):
        raise SavedError(f"it is damaged: its labeling config has no control '{gone}'")
    labelings = (
        replace(by_name[one.name], question=one.learner.pool.question) for one in questions
    )
    return replace(form, labelings=tuple(labelings))
