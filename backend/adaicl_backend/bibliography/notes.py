"""The notes in which Rayyan and ASReview keep screening decisions."""

import json
import re
from collections.abc import Iterable
from contextlib import suppress

from adaicl_backend.bibliography.decisions import (
    EXCLUDE,
    INCLUDE,
    MAYBE,
    PaperScreening,
    ScreenerDecision,
    choice_named,
)

_ASREVIEW = {INCLUDE: "ASReview_relevant", EXCLUDE: "ASReview_irrelevant"}
_NOT_SEEN = "ASReview_not_seen"
_RAYYAN = {INCLUDE: "Included", EXCLUDE: "Excluded", MAYBE: "Maybe"}

_QUOTED = r'"(?:[^"\\]|\\.)*"'
_OBJECT = rf'\{{(?:{_QUOTED}|[^"{{}}])*\}}'
_MARK = re.compile(r"\bASReview_(relevant|irrelevant|not_seen)\b")
_VOTES = re.compile(rf"RAYYAN-INCLUSION:\s*({_OBJECT})")
_VOTE = re.compile(rf'({_QUOTED})\s*(?:=>|:)\s*"?(\w+)')
_REASONS = re.compile(r"RAYYAN-EXCLUSION-REASONS:([^|\n]*[^|\s])?")
# Rayyan does not say who gave a reason, and cannot hold one with a comma.
_OWN_REASONS = re.compile(rf"AdaICL reasons:\s*({_OBJECT})")
_ANY = "|".join(one.pattern for one in (_MARK, _VOTES, _REASONS, _OWN_REASONS))
_PART = re.compile(rf"(?:(?<!\s)\s*\|\s*)?(?:{_ANY})")


def has_decisions(note: str) -> bool:
    return bool(_MARK.search(note) or _VOTES.search(note))


def screening_in(notes: Iterable[str], final: str | None = None) -> PaperScreening:
    """`final` is the choice in a table's own column, which ASReview has in place of its note."""
    text = re.sub("</?p>", "\n", "\n".join(notes)).replace("=&gt;", "=>")  # as Zotero saves notes
    finals = [final] if final else sorted(set(filter(None, map(choice_named, _MARK.findall(text)))))
    listed = (one.strip() for found in _REASONS.findall(text) for one in found.split(","))
    reasons, own = tuple(dict.fromkeys(filter(None, listed))), _reasons_by_screener(text)

    def decision(choice: str, screener: str) -> ScreenerDecision:
        given = own.get(screener, () if own else reasons)
        return ScreenerDecision(choice, screener, given if choice == EXCLUDE else ())

    votes = (vote for found in _VOTES.findall(text) for vote in _VOTE.findall(found))
    named = [decision(c, _unquoted(name)) for name, vote in votes if (c := choice_named(vote))]
    choices = {one.choice for one in named}
    if len(finals) == 1 and (len(choices) > 1 or MAYBE in choices) and final != MAYBE:
        return PaperScreening(tuple(dict.fromkeys(named)), finals[0])
    # One tool was used after the other, and neither says which.
    named += [decision(one, "") for one in finals if one not in choices]
    return PaperScreening(tuple(dict.fromkeys(named)))


def notes_for(screening: PaperScreening, is_final: bool = True) -> list[str]:
    """What ASReview and Rayyan would write, so that they and `screening_in` read it."""
    notes = [_ASREVIEW[screening.outcome] if screening.outcome and is_final else _NOT_SEEN]
    votes = [
        f'{_json(o.screener)}=>"{_RAYYAN[o.choice]}"' for o in screening.decisions if o.screener
    ]
    parts = [f"RAYYAN-INCLUSION: {{{', '.join(votes)}}}"] * bool(votes)
    if screening.reasons:
        plain = (" ".join(re.sub("[,|]", " ", one).split()) for one in screening.reasons)
        parts.append(f"RAYYAN-EXCLUSION-REASONS: {','.join(plain)}")
    notes += [" | ".join(parts)] * bool(parts)
    if screening.reasons and screening_in(notes).decisions != screening.decisions:
        own = {one.screener: one.reasons for one in screening.decisions if one.reasons}
        notes.append(f"AdaICL reasons: {_json(own)}")
    return notes


def without_decisions(note: str) -> str:
    """What else a note says."""
    rest, found = _PART.subn("", note)
    return re.sub(r"<p>\s*</p>", "", rest).strip(" |\n") if found else note


def _reasons_by_screener(text: str) -> dict[str, tuple[str, ...]]:
    with suppress(ValueError, TypeError, RecursionError):
        if found := _OWN_REASONS.search(text):
            return {name: tuple(map(str, own)) for name, own in json.loads(found[1]).items()}
    return {}


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def _unquoted(name: str) -> str:
    with suppress(ValueError):
        return str(json.loads(name))
    return name[1:-1]
