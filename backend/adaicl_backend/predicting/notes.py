"""What a saved labeller keeps of its project, beside the learners."""

from pydantic import BaseModel

from adaicl_backend.results.verdicts import Given
from adaicl_backend.tables.layout import Layout

KEY = "project"  # in the notes of the saved labeller


class ProjectNotes(BaseModel):
    """How to read a row, and what the project's annotations say."""

    layout: Layout
    answered: dict[str, Given] = {}  # by each text's fingerprint
    columns: list[str] = []  # of a model's answers, which a new file may have too
    renamed: dict[str, str] = {}  # since those may spell a label as it once was
    losses: dict[str, str] = {}  # for each such column and chat model: what is lost without it

    def reliance(self, source: str, shown: str) -> str:
        if source in self.columns:
            return f"It uses the column {shown} where a file has it. {self.losses[source]}"
        return f"It has learnt from {shown}, but does not ask it. {self.losses[source]}"
