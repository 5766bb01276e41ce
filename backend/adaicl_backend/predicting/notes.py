"""What a saved labeller keeps of its project, beside the learners."""

from pydantic import BaseModel

from adaicl_backend.results.verdicts import Given
from adaicl_backend.tables.layout import Layout

KEY = "project"  # in the notes of the saved labeller


class ProjectNotes(BaseModel):
    """How to read a row, and what the project's annotations say."""

    layout: Layout
    answered: dict[str, Given] = {}  # by each text's fingerprint
