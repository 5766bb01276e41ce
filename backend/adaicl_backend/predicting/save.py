"""A project's learners as the files of a saved labeller."""

from adaicl_backend.errors import AdaICLError
from adaicl_backend.predicting.notes import KEY, ProjectNotes
from adaicl_backend.project.session import Session
from adaicl_backend.results.labels import Labels
from adaicl_backend.results.verdicts import Given
from adaicl_backend.runtime.models import device_for
from adaicl_backend.tables.layout import Layout
from adaicl_core.review.reliance import loss_without
from adaicl_core.saved import Files, ModelNames, Saved, SavedQuestion
from adaicl_core.saved.card import card, quoted, texts_held
from adaicl_core.text.fingerprint import fingerprint


def labeller_files(session: Session) -> tuple[Files, str]:
    """Also gives what to tell the user."""
    labels, questions, readers = Labels(session), [], []
    if labels.study.withholds:
        raise AdaICLError(" ".join(["No labeller is saved.", *labels.results.cautions]))
    for labeling, predictor in zip(session.form.labelings, labels.predictors, strict=True):
        if not predictor:
            raise AdaICLError("The project has no text to learn from. Import its tasks first.")
        control = labeling.control
        questions.append(SavedQuestion.of(control.name, control.label_names, predictor))
        readers.append(predictor.bulk)
    settings = session.services.settings
    models = ModelNames(
        embedder=settings.embedder,
        model=settings.model,
        encoder=settings.encoder,
        precision=device_for(settings).precision,
        is_served=bool(settings.model_url),
    )
    layout = Layout.of(session.form.config, session.form)
    study, predictor = labels.study, labels.predictors[0]
    assert predictor
    losses = {
        name: loss_without(name, predictor, study.records, study.review)
        for name, source in study.answer_sources.items()
        if source.said
    }
    notes = ProjectNotes(
        layout=layout,
        answered=_answered(labels),
        columns=[name for name in session.columns.in_use if name in losses],
        renamed=dict(session.form.driver.renamed),
        losses=losses,
    )
    remarks = [notes.reliance(name, quoted(name)) for name in losses]
    saved = Saved(models, questions, {KEY: notes.model_dump()})
    files = saved.files(card(saved, readers, labels.results, remarks))
    return files, labels.with_notes(" ".join([texts_held(saved), *remarks]))


def _answered(labels: Labels) -> dict[str, Given]:
    """Of tasks that share a text, the one that a person answered last speaks for it."""
    every = [snapshot.study.replies for snapshot in reversed(labels.snapshots)]
    tasks = [task for one in every for task in (*one.by_model, *one.unresolved)]
    tasks += [task for one in every for task in one.labels]
    item_of = labels.snapshots[0].texts.item_of
    return {fingerprint(item): labels.given(task) for task in tasks if (item := item_of.get(task))}
