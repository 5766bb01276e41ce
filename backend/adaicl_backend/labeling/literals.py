"""Write a user's words into a labeling config so that they stay words."""

import html

from adaicl_backend.strings import printable


def choice_attributes(label: str, description: str = "") -> dict[str, str]:
    """A label must come back exactly, so one with a $ is shown and saved by other attributes."""
    value = printable(label)
    shown = {"alias": value, "html": html.escape(value).replace("$", "&#36;")}
    hint = {"hint": literal(description)} if description else {}
    return {"value": value} | (shown if "$" in value else {}) | hint


def literal(text: str) -> str:
    """The editor would take $5 for a field's name. An unseen character keeps the two apart."""
    return printable(text).replace("$", "\u2060$\u2060")
