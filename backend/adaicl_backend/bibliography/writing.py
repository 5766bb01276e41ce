"""A paper as one record of RIS, with what was decided about it."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence

from adaicl_backend.bibliography.conversion import PMID_LINK, listing
from adaicl_backend.bibliography.decisions import PaperScreening
from adaicl_backend.bibliography.notes import notes_for, without_decisions
from adaicl_backend.bibliography.paper import Paper
from adaicl_backend.bibliography.reference import OUR_KEYWORD, Reference
from adaicl_backend.bibliography.tagged import Fields, ris_text

_SHARED = ("KW", "UR", "L1", "L4", "N1")  # keywords, links, attachments and notes
_USUAL = {"TI": "title", "AB": "abstract"}
_NOTES = ("N1", "RN")


def tags_in_use(papers: Iterable[Paper]) -> set[str]:
    """Those of TI and AB that any record has. Some databases write T1 and N2 in their place."""
    records = (one for paper in papers for one in paper.references)
    return {tag for one in records for tag in _USUAL if one.values(tag)}


def ris_record(
    paper: Paper,
    screening: PaperScreening,
    keywords: Mapping[str, str],
    is_final: bool = True,
    in_use: Collection[str] = (),
) -> str:
    """`keywords` are by their kind. Zotero and EndNote can filter by those.

    Decisions take the place of the notes that held earlier ones. With none, those notes stay.
    """
    fields = _rewritten(_merged_fields(paper, in_use), ("KW",), _without_our_keywords)
    if screening.decisions or not Reference("ris", fields).screening.decisions:
        now = screening if screening.decisions else paper.screening  # which a table's column held
        notes = [*notes_for(now, is_final), *_replaced(paper.screening, now)]
        fields = (*_rewritten(fields, _NOTES, without_decisions), *(("N1", one) for one in notes))
    ours = (f"AdaICL {kind}: {value}" for kind, value in keywords.items() if value)
    return ris_text((*fields, *(("KW", " ".join(one.split())) for one in ours)))


def _replaced(earlier: PaperScreening, now: PaperScreening) -> Iterator[str]:
    """A note of what the file said and the project does not, in words that no tool reads."""
    kept = {
        (one.choice, name, reason)
        for one in now.decisions
        for name in (one.screener, "")
        for reason in (*one.reasons, "")
    }
    gone = [
        (screener or "Unnamed", ", ".join([choice, *reasons]))
        for choice, screener, reasons in earlier.decisions
        if not kept.issuperset((choice, screener, reason) for reason in (*reasons, ""))
    ]
    if gone:
        yield listing("Earlier decisions", gone)


def _merged_fields(paper: Paper, in_use: Collection[str]) -> Fields:
    """The record with the longest abstract, as it was read, and then what the others add.

    A second title or list of authors would show in a reference manager, so those go into a note.
    """
    lead = max(paper.references, key=lambda one: len(one.abstract))
    # ASReview reads only one tag for all titles of a file, and one for all abstracts.
    usual = ((tag, getattr(lead, name)) for tag, name in _USUAL.items() if tag in in_use)
    fields = [*lead.ris, *((tag, text) for tag, text in usual if text and not lead.values(tag))]
    for other in (one for one in paper.references if one is not lead):
        fields += _lacking(Reference("ris", tuple(fields)), other)
        had = {"", *(value for _, value in fields)}
        new = [field for field in dict.fromkeys(other.ris) if field[1] not in had]
        fields += [field for field in new if field[0] in _SHARED]
        source = ", ".join(dict.fromkeys((other.database, other.file)))
        rest = [field for field in new if field[0] not in _SHARED]
        fields.append(("N1", listing(f"Also found in {source}", rest)))
    return tuple(fields)


def _lacking(own: Reference, other: Reference) -> Iterator[tuple[str, str]]:
    tags = {"title": "TI", "year": "PY", "journal": "T2", "volume": "VL", "issue": "IS"}
    for name, tag in (tags | {"pages": "SP", "doi": "DO"}).items():
        if not getattr(own, name) and (value := getattr(other, name)):
            yield tag, value
    yield from (("AU", name) for name in other.authors if not own.authors)
    if other.pmid and not own.pmid:
        yield "UR", PMID_LINK.format(other.pmid)


def _rewritten(fields: Fields, tags: Sequence[str], rewrite: Callable[[str], str]) -> Fields:
    """A field of which nothing is left goes."""
    rests = ((tag, value, rewrite(value) if tag in tags else value) for tag, value in fields)
    return tuple((tag, rest) for tag, value, rest in rests if rest or not value)


def _without_our_keywords(value: str) -> str:
    """EndNote saves all keywords in one field, with a line for each."""
    return "\n".join(line for line in value.split("\n") if not OUR_KEYWORD.match(line))
