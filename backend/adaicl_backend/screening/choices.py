"""What the user says of a review, in flags or on the first page."""

from typing import Self, TypeAlias

from pydantic import BaseModel, Field

from adaicl_backend.strings import folded

# The ways to find one paper: a DOI, a PMID or a title. The last is the one to name it by.
Citation: TypeAlias = tuple[str, ...]


class ReviewChoices(BaseModel):
    """Anything may be left empty."""

    criteria: list[str] = []
    reasons: list[str] = []
    keywords: list[str] = []
    exclude_keywords: list[str] = []
    known: list[Citation] = []
    held_back: list[Citation] = []
    screeners: int | None = Field(default=None, ge=1, le=2)
    blind: bool | None = None  # to our suggestion
    takes_decisions: bool | None = None  # those of the files; by default it does

    def fit(self, earlier: Self) -> bool:
        """Whether these ask for the same review. All but its criteria and reasons can change."""
        pairs = (self.criteria, earlier.criteria), (self.reasons, earlier.reasons)
        return all([*map(folded, given)] == [*map(folded, then)] for given, then in pairs if given)

    def over(self, earlier: Self) -> Self:
        """What is left empty stays as it was."""
        return earlier.model_copy(update=self.model_dump(exclude_defaults=True))
