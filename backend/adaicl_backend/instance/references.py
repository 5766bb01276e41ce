"""Read the reference files of a review, and the lists that the user gives with them."""

import hashlib
import json
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from adaicl_backend.bibliography.merging import Merged, merge
from adaicl_backend.bibliography.reference import Reference
from adaicl_backend.errors import AdaICLError
from adaicl_backend.screening.choices import Citation
from adaicl_backend.screening.form import USUAL_REASONS
from adaicl_backend.strings import folded, printable, well_formed
from adaicl_backend.tables.options import NO_OPTIONS, FileOptions
from adaicl_backend.tables.references import holds_references, read_references
from adaicl_backend.tables.text import read_text

_FILE_NAME = re.compile(
    r"(?!.*10\.\d{4,}/)\S+\.(txt|md|ris|nbib|csv|tsv|xlsx|docx|pdf|bib)", re.IGNORECASE
)
_MOST_REASONS = 30  # that the form takes over from the files


class Export(NamedTuple):
    """One file of references."""

    name: str
    fingerprint: str  # the same for the same records, whatever the file is called
    references: list[Reference]


@dataclass(frozen=True)
class Exports:
    """The files of one review."""

    each: list[Export]
    notes: list[str]

    @property
    def title(self) -> str:
        more = len(self.each) - 1
        return self.each[0].name + f" and {more} more" * bool(more)

    @property
    def fingerprints(self) -> list[str]:
        return [one.fingerprint for one in self.each]

    @cached_property
    def references(self) -> list[Reference]:
        return [reference for one in self.each for reference in one.references]

    @cached_property
    def merged(self) -> Merged:
        return merge(self.references)

    @cached_property
    def reasons(self) -> list[str]:
        """Those that the files' decisions give, and the usual ones."""
        given = Counter(printable(r) for one in self.references for r in one.screening.reasons)
        own = [name for name, _ in given.most_common(_MOST_REASONS)]
        return distinct([*own, *USUAL_REASONS])


def read_exports(paths: Sequence[Path], options: FileOptions = NO_OPTIONS) -> Exports:
    found, notes = dict[str, Export](), list[str]()
    for path in paths:
        references, own = read_references(path, options)
        if not references:
            raise AdaICLError(f"{path} holds no reference.")
        fields = json.dumps([one.fields for one in references]).encode()
        export = Export(well_formed(path.name), hashlib.sha256(fields).hexdigest(), references)
        if (first := found.setdefault(export.fingerprint, export)) is not export:
            own = [f"{export.name} has the same records as {first.name}, and is left out."]
        notes += own
    return Exports(list(found.values()), notes)


def distinct(words: Iterable[str]) -> list[str]:
    """Trimmed, less the empty ones, and each in its first spelling."""
    found = dict[str, str]()
    for word in words:
        found.setdefault(folded(word), " ".join(well_formed(word).split()))
    return [word for key, word in found.items() if key]


def listed(typed: str) -> list[str]:
    """Words or phrases with commas, semicolons or line breaks between them."""
    return distinct(re.split(r"[,;\n]", typed))


def lines_of(values: Iterable[str]) -> list[str]:
    """Each value is a text, or the name of a file that holds one."""
    texts = (read_text(path) if (path := _file_named(one)) else one for one in values)
    return [line for text in texts for line in map(str.strip, text.splitlines()) if line]


def citations(values: Iterable[str]) -> list[Citation]:
    """Each value is a DOI, a PMID or a title, or a file of such lines or of references."""
    found = list[Citation]()
    for value in values:
        path = _file_named(value)
        if path and (path.suffix.lower() not in ("", ".txt", ".md") or holds_references(path)):
            ways = ((r.doi, r.pmid, r.title) for r in read_references(path).references)
            found += filter(None, (tuple(filter(None, one)) for one in ways))
        else:
            found += ((line,) for line in distinct(lines_of([value])))
    return found


def _file_named(value: str) -> Path | None:
    """A mistyped name must not pass for a text."""
    with suppress(OSError, RuntimeError):  # a text that can be no path
        if (path := Path(value).expanduser()).is_file():
            return path
    if _FILE_NAME.fullmatch(value):
        raise AdaICLError(f"There is no file {value}.")
    return None
