"""A project's first question as the files of a small model."""

from pathlib import Path
from xml.etree import ElementTree

from safetensors import SafetensorError

from adaicl_backend.errors import AdaICLError
from adaicl_backend.labeling.fields import VARIABLE, WORDED
from adaicl_backend.labeling.tags import parse_tags
from adaicl_backend.predicting.notes import KEY, ProjectNotes
from adaicl_backend.project.session import Session
from adaicl_backend.results.labels import Labels
from adaicl_backend.runtime.models import quiet_downloads
from adaicl_backend.tables.layout import Layout
from adaicl_core.learning.student import SmallModelError, why_no_small_model
from adaicl_core.progress import Progress
from adaicl_core.saved import Files
from adaicl_core.saved.small import small_files

_PROSE = {"hint", "html", "label", "placeholder"}  # attributes


def check_can_be_small(session: Session) -> None:
    driver = session.form.driver
    if reason := why_no_small_model(driver.question):
        raise AdaICLError(f"'{driver.control.name}' needs the full labeller: {reason}.")


def small_model_files(session: Session, progress: Progress) -> tuple[Files, str]:
    """Also gives what to tell the user."""
    check_can_be_small(session)
    labels, form = Labels(session), session.form
    if labels.study.withholds:
        raise AdaICLError(" ".join(["No model is saved.", *labels.results.cautions]))
    if not labels.study.predictor:
        raise AdaICLError("The project has no text to learn from. Import its tasks first.")
    notes = ProjectNotes(layout=Layout.of(_without_prose(form.config), form))
    fields = [field.template for field in form.fields]
    unfinished = place_of(session).with_suffix(".safetensors")
    quiet_downloads()
    try:
        files = small_files(labels.study, fields, {KEY: notes.model_dump()}, progress, unfinished)
    except SmallModelError as error:
        raise AdaICLError(f"No model is saved: {error}.") from error
    except (OSError, SafetensorError) as error:  # as when the disk is full
        raise AdaICLError(f"The small model's training cannot be saved: {error}") from error
    unfinished.unlink(missing_ok=True)
    only = f" It answers only '{form.driver.control.name}'." * (len(form.labelings) > 1)
    return files, labels.with_notes(f"It holds no text.{only}")


def place_of(session: Session) -> Path:
    """In the data folder, less an ending. The command and the dashboard go on from one state."""
    folder = session.services.settings.data_dir.resolve()
    return folder / "small" / f"project-{session.project_id}-small-model"


def _without_prose(config: str) -> str:
    """Instructions, hints and comments often quote a task, and reading a row needs none of them."""
    tags = parse_tags(config)
    for tag in tags:
        is_fixed = tag.kind in WORDED and not VARIABLE.search(tag.value)
        for name in [name for name in tag.element.attrib if name.lower() in _PROSE]:
            del tag.element.attrib[name]
        if is_fixed:
            tag.element.attrib = {n: v for n, v in tag.element.items() if n.lower() != "value"}
        if is_fixed or tag.kind == "view":
            tag.element.text = None
        tag.element.tail = None
    return ElementTree.tostring(tags[0].element, encoding="unicode")
