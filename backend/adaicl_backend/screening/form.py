"""The screening form: its labeling config, what it shows of a paper, and its answers."""

import html
from collections.abc import Sequence
from functools import lru_cache
from typing import Any
from xml.etree import ElementTree
from xml.etree.ElementTree import SubElement

from adaicl_backend.bibliography.decisions import EXCLUDE, INCLUDE
from adaicl_backend.bibliography.paper import SHOWN, Paper
from adaicl_backend.json_type import Json
from adaicl_backend.labeling.config import INSTRUCTIONS, UNREAD
from adaicl_backend.labeling.literals import choice_attributes, literal
from adaicl_backend.labeling.tags import parse_tags
from adaicl_backend.screening.choices import ReviewChoices
from adaicl_backend.screening.keywords import marked
from adaicl_backend.strings import first_few, printable, well_formed

DECISION, REASON = "decision", "reason"
USUAL_REASONS = "Off topic", "Wrong population", "Wrong intervention", "Wrong study design", "Other"
_QUESTION = "Should this paper be included in the review?"
_AUTHORS_SHOWN = 3
_STYLE = """
.screening { display: flex; flex-wrap: wrap; gap: 0 2.5em; }
.paper { flex: 3 1 26em; line-height: 1.6; overflow-wrap: anywhere; }
.paper h3 { margin: 0.4em 0; font-size: 1.3em; font-weight: 600; line-height: 1.35; }
.paper p { margin: 0.6em 0; white-space: pre-line; }
.paper mark { padding: 0 0.1em; border-radius: 3px; background: #b9efc6; color: #000; }
.paper mark.against { background: #ffd3cd; text-decoration: underline dotted; }
.asking { flex: 1 1 17em; }
.asking h3 { margin: 0.8em 0 0.3em; font-size: 1.1em; }
.adaicl-instructions > div { margin-bottom: 0.4em; border-left: 2px solid #8886; }
"""


def config_for(criteria: Sequence[str], reasons: Sequence[str]) -> str:
    """The models read the plain title and abstract, which are hidden. People see a marked copy."""
    view = ElementTree.Element("View", className="screening")
    SubElement(view, "Style").text = _STYLE
    plain = SubElement(view, "View", style="display: none")
    for name in ("title", "abstract"):
        SubElement(plain, "Text", name=name, value=f"${name}")
    paper = SubElement(view, "View", className=f"paper {UNREAD}")
    SubElement(paper, "HyperText", name="paper", value=f"${SHOWN}", inline="true")

    asking = SubElement(view, "View", className="asking")
    if criteria:
        listed = SubElement(asking, "View", className=INSTRUCTIONS)
        SubElement(listed, "Header", value="Criteria")
        for number, line in enumerate(criteria, 1):
            SubElement(listed, "Text", name=f"criterion{number}", value=literal(line))
    SubElement(asking, "Header", value=_QUESTION)
    decision = SubElement(
        asking, "Choices", name=DECISION, toName="title", choice="single-radio", required="true"
    )
    for name in (INCLUDE, EXCLUDE):
        SubElement(decision, "Choice", value=name)

    # A reason is never suggested, so that the counts of reasons are people's own.
    when = {"visibleWhen": "choice-selected", "whenTagName": DECISION, "whenChoiceValue": EXCLUDE}
    why = SubElement(asking, "View", {"className": UNREAD} | when)
    SubElement(why, "Header", value="Why? This is optional.")
    reason = SubElement(why, "Choices", name=REASON, toName="title")
    for name in reasons:
        SubElement(reason, "Choice", choice_attributes(name))
    ElementTree.indent(view)
    return ElementTree.tostring(view, encoding="unicode")


def task_data(paper: Paper, choices: ReviewChoices, taken: set[tuple[str, str]]) -> Json:
    """`taken` holds the other tasks' titles and abstracts, and gets this one's.

    Tasks with the same text share one answer. Two papers must not, so an unseen sign parts them.
    """
    data = paper.task_data()
    while (text := (data["title"], data["abstract"])) in taken:
        data["abstract"] += "\u2060"
    taken.add(text)
    keywords = choices.keywords, choices.exclude_keywords
    authors = first_few(paper.authors, _AUTHORS_SHOWN)
    source = " · ".join(filter(None, (authors, paper.year, paper.journal, paper.doi)))
    abstract = marked(paper.abstract, *keywords) or "<i>There is no abstract.</i>"
    shown = (
        f'<h3 dir="auto">{marked(paper.title, *keywords)}</h3>'
        f'<p dir="auto"><small>{html.escape(source)}</small></p><p dir="auto">{abstract}</p>'
    )
    return data | {SHOWN: well_formed(shown)}


def imported_result(choice: str, reason: str, made_by: str) -> list[Json]:
    """A decision that was made outside Label Studio."""
    answers = {DECISION: choice} | ({REASON: printable(reason)} if reason else {})
    region = {"to_name": "title", "type": "choices", "meta": {"made_by": made_by}}
    return [region | {"from_name": n, "value": {"choices": [one]}} for n, one in answers.items()]


def reason_in(result: Any) -> str:
    for region in result if isinstance(result, list) else ():
        match region:
            case {"from_name": name, "value": {"choices": [reason, *_]}} if name == REASON:
                return str(reason)
    return ""


@lru_cache(maxsize=16)
def reasons_listed(config: str) -> list[str]:
    controls = (tag for tag in parse_tags(config) if tag.get("name") == REASON)
    return [one.value for tag in controls for one in tag.within() if one.kind == "choice"]
