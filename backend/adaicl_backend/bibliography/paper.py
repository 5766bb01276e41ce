"""A paper with all of its records, and the task that holds them in Label Studio."""

import json
from dataclasses import dataclass, fields
from typing import Any

from pydantic import TypeAdapter, ValidationError

from adaicl_backend.bibliography.decisions import PaperScreening, combined
from adaicl_backend.bibliography.reference import Reference
from adaicl_backend.json_type import Json
from adaicl_backend.strings import well_formed

# The task's field with its records. As one text, they take little memory and survive a CSV.
RECORDS = "adaicl_records"
SHOWN = "adaicl_shown"  # a paper as the screening form shows it
_SOURCES, _BETWEEN = "databases", "; "
_STORED = TypeAdapter(tuple[Reference, ...])


@dataclass(frozen=True)
class Paper:
    """Each detail is from the first record that has it, and the abstract is the longest."""

    references: tuple[Reference, ...]

    @classmethod
    def of_task(cls, data: Any) -> "Paper | None":
        """None for a task that was not made from references."""
        try:
            stored = _STORED.validate_json(data[RECORDS])
        except (KeyError, TypeError, ValidationError):
            return None
        return cls(stored) if stored else None

    def task_data(self) -> Json:
        stored = [{f.name: getattr(one, f.name) for f in fields(one)} for one in self.references]
        data = {
            "title": self.title,
            "abstract": self.abstract,
            "authors": _BETWEEN.join(self.authors),
            "year": self.year,
            "journal": self.journal,
            "doi": self.doi,
            "pmid": self.pmid,
            _SOURCES: _BETWEEN.join(one.database.replace(";", ",") for one in self.references),
            RECORDS: json.dumps(stored, ensure_ascii=False, separators=(",", ":")),
        }
        return {name: well_formed(value) for name, value in data.items()}

    def joined(self, other: "Paper") -> "Paper":
        return Paper(self.references + other.references)

    @property
    def key(self) -> str:
        """It stays the same when records are added."""
        return self.references[0].key

    @property
    def title(self) -> str:
        titles = (one.title for one in self.references)
        return min(titles, key=lambda title: (not title, title.isupper()))

    @property
    def abstract(self) -> str:
        return max((one.abstract for one in self.references), key=len)

    @property
    def authors(self) -> tuple[str, ...]:
        return max((one.authors for one in self.references), key=len)

    @property
    def year(self) -> str:
        return next((one.year for one in self.references if one.year), "")

    @property
    def journal(self) -> str:
        return next((one.journal for one in self.references if one.journal), "")

    @property
    def doi(self) -> str:
        return next((one.doi for one in self.references if one.doi), "")

    @property
    def pmid(self) -> str:
        return next((one.pmid for one in self.references if one.pmid), "")

    @property
    def screening(self) -> PaperScreening:
        return combined([one.screening for one in self.references])


def databases_in(data: Any) -> list[str]:
    """One for each of a task's records, without reading those."""
    has_records = isinstance(data, dict) and RECORDS in data
    return str(data.get(_SOURCES, "")).split(_BETWEEN) if has_records else []
