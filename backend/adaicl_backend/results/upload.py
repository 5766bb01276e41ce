"""Write to Label Studio in bulk: every suggestion, or every task's place in the queue."""

import re
from datetime import UTC, datetime

from adaicl_backend.project.learning.ranking import rank
from adaicl_backend.project.queue import priorities
from adaicl_backend.project.queue.rows import QueueRows
from adaicl_backend.project.session import Session
from adaicl_backend.results.labels import Labels
from adaicl_backend.runtime.services import Services
from adaicl_backend.studio.bulk_import import import_predictions, prediction
from adaicl_backend.studio.client import Studio
from adaicl_backend.studio.records import EXPORTED_REGION
from adaicl_core.progress import Progress
from adaicl_core.review.words import counted, exact_percent

_VERSION = re.compile(r"adaicl-export-\d{8}-\d{6}")
_CHOOSE_VERSION = (
    "To accept them with Create Annotations From Predictions, choose that version in its dialog: "
    "the one that it offers first is the queue, and would make blank annotations."
)


def write_suggestions(studio: Studio, project_id: int, labels: Labels, progress: Progress) -> str:
    """For the tasks that nobody has labelled, but for audits. Returns what to tell the user."""
    version, predictions = f"adaicl-export-{datetime.now(UTC):%Y%m%d-%H%M%S}", []
    names = [labeling.control.name for labeling in labels.form.labelings]
    for task in labels.each(progress):
        if (
            task.item
            and task.verdicts[0].source == "model"
            and task.id not in labels.study.records.blind_audits
        ):
            pairs = zip(names, task.verdicts, strict=True)
            answers = {name: verdict.answer for name, verdict in pairs if verdict.source}
            regions = enumerate(labels.form.prefill(answers, task.item))
            result = [region | {"id": f"{EXPORTED_REGION}{at}"} for at, region in regions]
            if result or not labels.form.result(answers, task.item):  # empty must mean "none"
                confidence = task.verdicts[0].confidence
                predictions.append(prediction(task.id, version, confidence, result))
    import_predictions(studio, project_id, predictions, progress)
    count = counted(len(predictions), "prediction")
    message = f"Wrote {count} under the model version '{version}'."
    if least := labels.least_confidence:
        message += f" Suggestions less sure than {exact_percent(least)} are left out."
    # Only now, so that a write that fails leaves the last one whole.
    kept = version, studio.project(project_id).model_version
    earlier = [
        v for v in studio.model_versions(project_id) if _VERSION.fullmatch(v) and v not in kept
    ]
    for one in earlier:
        studio.delete_model_version(project_id, one)
    message += " They replace those that were written before." * bool(earlier)
    return labels.with_notes(f"{message} {_CHOOSE_VERSION}" if predictions else message)


def write_priorities(
    services: Services, project_id: int, session: Session, rows: QueueRows, progress: Progress
) -> str:
    """Returns what to tell the user."""
    labelled = Labels(session).each(progress)
    confidence = {task.id: task.verdicts[0].confidence or 0 for task in labelled}
    ranking = rank(session.snapshot)
    count = priorities.write_priorities(services, project_id, rows, ranking, confidence, progress)
    return (
        f"Gave {counted(count, 'open task')} a priority. In the Data Manager, sort by Prediction "
        "score: the lowest is the most useful."
    )
