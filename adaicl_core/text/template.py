"""A user's own prompt, in Jinja.

Jinja's sandbox guards Python's insides but not time or memory. So a template may only print,
branch and loop once over a list: no calls, no arithmetic and no loop within a loop.
"""

from functools import lru_cache
from typing import Any

import jinja2
from jinja2 import nodes
from jinja2.sandbox import ImmutableSandboxedEnvironment

_LONGEST = 5000
_LISTS = ("examples", "fields", "options")
_FILTERS = ("capitalize", "first", "last", "length", "lower", "title", "trim", "upper")
_ALLOWED = (
    *(nodes.Output, nodes.TemplateData, nodes.Name, nodes.Const, nodes.Getattr, nodes.Getitem),
    *(nodes.For, nodes.If, nodes.CondExpr, nodes.Compare, nodes.Operand, nodes.Filter),
    *(nodes.And, nodes.Or, nodes.Not),
)
_JINJA = ImmutableSandboxedEnvironment(undefined=jinja2.StrictUndefined, keep_trailing_newline=True)


class TemplateError(ValueError):
    """The message says what is wrong with the template."""


def render(template: str, **variables: Any) -> str:
    try:
        return _compiled(template).render(variables)
    except (jinja2.TemplateError, RecursionError, SyntaxError, TypeError) as error:
        raise TemplateError(f"the template does not work: {error}") from None


@lru_cache(maxsize=64)
def _compiled(template: str) -> jinja2.Template:
    if len(template) > _LONGEST:
        raise TemplateError(f"the template is longer than {_LONGEST:,} characters")
    tree = _JINJA.parse(template)
    for node in tree.find_all(nodes.Node):
        if problem := _problem(node):
            raise TemplateError(f"the template's line {node.lineno} {problem}")
    return _JINJA.from_string(tree)


def _problem(node: nodes.Node) -> str | None:
    if not isinstance(node, _ALLOWED):
        return f"uses {type(node).__name__}; only variables, if, for and simple filters are allowed"
    if isinstance(node, nodes.Filter) and node.name not in _FILTERS:
        return f"uses the filter {node.name}; the filters are: {', '.join(_FILTERS)}"
    if isinstance(node, nodes.For):
        if not isinstance(node.iter, nodes.Name) or node.iter.name not in _LISTS:
            return f"loops over something other than: {', '.join(_LISTS)}"
        if node.find(nodes.For):
            return "has a loop within a loop"
    return None
