"""A project's learners as the files of a saved labeller."""

from adaicl_backend.errors import AdaICLError
from adaicl_backend.json_type import Json
from adaicl_backend.predicting.notes import KEY, ProjectNotes
from adaicl_backend.project.results import results
from adaicl_backend.project.session import Session
from adaicl_backend.results.labels import Labels
from adaicl_backend.results.verdicts import Given
from adaicl_backend.runtime.models import device_for
from adaicl_backend.settings import Settings
from adaicl_backend.tables.layout import Layout
from adaicl_core.finetune.manifest import fingerprint
from adaicl_core.review.audits import LEAST_AUDITS
from adaicl_core.saved import Files, ModelNames, Saved, SavedQuestion
from adaicl_core.saved.card import card, quoted, texts_held


def labeller_files(session: Session, settings: Settings) -> tuple[Files, str]:
    """Also gives what to tell the user."""
    labels, questions, readers = Labels(session), [], []
    for one in labels.suggesters:
        if not one:
            raise AdaICLError("The project has no text to learn from. Import its tasks first.")
        control, learner = one.labeling.control, one.predictor.learner
        names = control.name, control.label_names
        questions.append(SavedQuestion(*names, learner, one.examples, one.correction))
        readers.append(one.predictor.bulk)
    models = ModelNames(
        embedder=settings.embedder,
        model=settings.model,
        encoder=settings.encoder,
        precision=device_for(settings).precision,
        is_served=bool(settings.model_url),
    )
    layout = Layout.of(session.form.config, session.form)
    notes = ProjectNotes(layout=layout, answered=_answered(labels))
    saved = Saved(models, questions, {KEY: notes.model_dump()})
    files = saved.files(card(saved, readers, _figures(session, labels)))
    return files, labels.with_notes(texts_held(saved))


def _answered(labels: Labels) -> dict[str, Given]:
    """Of tasks that share a text, the one that a person answered last speaks for it."""
    answers = [snapshot.answers for snapshot in reversed(labels.snapshots)]
    tasks = [t for one in answers for t in one.accepted] + [t for a in answers for t in a.labels]
    item_of = labels.snapshots[0].texts.item_of
    return {fingerprint(item): labels.given(task) for task in tasks if (item := item_of.get(task))}


def _figures(session: Session, labels: Labels) -> list[str]:
    now = labels.snapshots[0]
    figures = session.estimate.work_out(now, None)
    audits, found = len(figures.review.audits) if figures else 0, results(session, figures)
    if audits < LEAST_AUDITS:
        return [f"How often it is right is not known: that takes {LEAST_AUDITS} audits."]
    if not (estimate := found.estimate):
        return ["How often it is right is not known: the project had no unlabelled task to judge."]
    parts = [
        f"On the project's unlabelled tasks, its {now.labeling.question.metric} is "
        f"{_interval(estimate['accuracy'], estimate)}, by {audits:,} random audits. Ranges are 95% "
        "intervals. On texts from another source it may do worse."
    ]
    if per_class := found.per_class:
        rows = [
            f"| {quoted(name).replace('|', '&#124;')} | {_measured(one['precision'])} "
            f"| {_measured(one['recall'])} | {one['audits']} |"
            for name, one in per_class["classes"].items()
        ]
        parts += [
            f"Macro-F1 is {per_class['macro_f1']:.0%}, over the classes that the audits hold.",
            "\n".join(["| Label | Precision | Recall | Audits |", "|---|---|---|---|", *rows]),
        ]
    return parts + session.audits.caveats(now)


def _measured(one: Json | None) -> str:
    return _interval(one["estimate"], one) if one else "Not measured"


def _interval(value: float, one: Json) -> str:
    return f"{value:.1%} ({one['low']:.1%} to {one['high']:.1%})"
