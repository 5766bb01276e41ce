"""Label rows with what `adaicl save` or `Labeller.save` wrote."""

from collections import ChainMap
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from pydantic import ValidationError

from adaicl_backend.errors import AdaICLError
from adaicl_backend.labeling import Form
from adaicl_backend.labeling.opinions import parser_for
from adaicl_backend.predicting.notes import KEY, ProjectNotes
from adaicl_backend.predicting.row_labeller import Chunk, Options, RowOutcome, classes_in
from adaicl_backend.results.table import added_columns, cells
from adaicl_backend.results.verdicts import Given, Verdict, predictions, verdicts
from adaicl_backend.runtime.models import cap_notice, configured, quiet_downloads
from adaicl_backend.settings import Settings
from adaicl_backend.tables.layout import Layout
from adaicl_backend.tables.text import reading
from adaicl_core.drift import DriftReference, Survey
from adaicl_core.estimators.familiarity import typical
from adaicl_core.estimators.views import embeddings_of
from adaicl_core.learning.doubting import doubted
from adaicl_core.learning.learner import Learner
from adaicl_core.learning.predictor import Predictor
from adaicl_core.learning.student import why_no_student, with_student
from adaicl_core.models.model_set import ModelSet
from adaicl_core.saved import Saved, SavedError, SavedQuestion, read_folder
from adaicl_core.saved.models import opened, precision_here
from adaicl_core.sources.answers import AnswerSource
from adaicl_core.sources.cache import MemoryCache
from adaicl_core.sources.embedder import EMBEDDING
from adaicl_core.sources.reader import Reader
from adaicl_core.text.fingerprint import fingerprint
from adaicl_core.types import NO_PREDICTION, Floats, Item, Prediction, Reading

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
        self._said = {name: dict[Item, Floats]() for name in notes.columns}  # in the chunk in hand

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
            predictor = replace(predictor, doubts_unfamiliar=False)  # `label` does, with the survey
            if kept is self._saved.questions[0] and self._said:
                predictor = replace(predictor, learner=self._hearing(kept.learner))
            predictor = with_student(predictor) if self._is_fast(kept.learner) else predictor
            if predictor.student:  # it is trained now, so that no request waits for that
                predictor.student(kept.learner.pool.items[:1])
            self._predictors.append(predictor)

    @cached_property
    def reference(self) -> DriftReference | None:
        learner = self._saved.questions[0].learner
        own = {one.item: one for one in typical(list(learner.pool.readings.values()))}
        guesses = learner.guess(own) if self._form.driver.class_names else []
        labels = [classes_in(self._form.driver, guess.label) for guess in guesses]
        return DriftReference.of(list(own), embeddings_of(list(own.values())), labels)

    def vectors(self, items: Sequence[Item]) -> Floats:
        return embeddings_of(list(self._embedded(items).values()))

    def label(self, chunk: Chunk) -> list[RowOutcome]:
        items = chunk.items
        given = {item: self._given(item) for item in items}
        sources = [
            AnswerSource.parsed(name, zip(items, own, strict=True), self._parsers[name])
            for name, own in chunk.answers.items()
        ]
        labelled = self._predictors[0].learner.readings
        for name, said in ((source.name, source.said) for source in sources):
            self._said[name].update((item, said[item]) for item in said if item not in labelled)
        found, faults = [], dict[Item | None, str]()
        try:
            for at in range(len(self._predictors)):
                asked = [i for i, one in given.items() if i and not one.verdicts[at].is_from_people]
                suggested, failed = predictions(
                    self._form.labelings[at], self._predictors[at], asked
                )
                found.append(self._doubted(at, suggested, chunk.survey))
                faults.update(failed.items())
        finally:
            self._cache.clear()
            for said in self._said.values():
                said.clear()
        outcomes, (_, familiarity) = [], found[0]
        can_tell = bool(self._predictors[0].learner.pool.familiarity)
        for item in items:  # equal texts share an answer, but each has it in its own ids
            answered = given[item]
            own = [guesses.get(item or (), NO_PREDICTION) for guesses, _ in found]
            row = verdicts(self._form, item, answered, own, self._options.least_confidence)
            outcome = RowOutcome(
                cells(self._form, item, row, answered),
                has_text=bool(item),
                fault=faults.get(item),
                is_from_student=own[0].is_from_student,
                unanswered=[source.name for source in sources if item and item not in source.said],
                labels=classes_in(
                    self._form.driver, row[0].answer if row[0].source else own[0].label
                ),
            )
            if item and can_tell and item not in faults:
                outcome = outcome._replace(is_unfamiliar=familiarity.get(item, 1) < 1)
            outcomes.append(outcome)
        return outcomes

    def _hearing(self, learner: Learner) -> Learner:
        """It is fitted now, so that no chunk's answers change what it makes of another's."""
        hearing = learner.with_answers(
            replace(one, said=ChainMap(dict(one.said), self._said.get(one.name, {})))
            for one in learner.answer_sources
        )
        _ = hearing.fit
        return hearing

    def _doubted(
        self, at: int, guesses: dict[Item, Prediction], survey: Survey
    ) -> tuple[dict[Item, Prediction], dict[Item, float]]:
        """Also gives the familiarity of the texts that are new to the control at that place."""
        predictor, question = self._predictors[at], self._form.labelings[at].question
        # A student answers only what is familiar to it, so in a usual file that needs no check.
        checked = (i for i, one in guesses.items() if survey.is_strange or not one.is_from_student)
        new = (item for item in checked if item not in predictor.learner.pool)
        trust = predictor.familiarity(self._embedded(new), survey.groups)
        # A folder of format 1 keeps its confidences for as long as the file is of its own kind.
        if self._saved.questions[at].doubts_unfamiliar or survey.is_strange:
            guesses = {i: doubted(one, trust.get(i, 1), question) for i, one in guesses.items()}
        return guesses, trust

    def _embedded(self, items: Iterable[Item]) -> dict[Item, Reading]:
        bulk = self._predictors[0].bulk
        return bulk.read(items, frozenset({EMBEDDING.source}))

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
