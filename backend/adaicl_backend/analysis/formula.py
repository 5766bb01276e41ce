"""Read a formula such as `Hawkish ~ year + C(speaker)`.

formulaic would run a term as Python. So it gets a plain word in place of each name, it only
expands the terms, and what they hold is worked out here from a short list of operations.
"""

import ast
import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from formulaic.parser import DefaultFormulaParser
from formulaic.parser.types import ASTNode

from adaicl_backend import limits
from adaicl_backend.errors import AdaICLError
from adaicl_backend.labeling import Labeling
from adaicl_backend.strings import first_few, folded, matching
from adaicl_core.types import Floats

Arithmetic = Callable[[Mapping[str, Floats]], Floats]

_SIDES = re.compile(r"\s*(`[^`]+`|[^~]*[^~\s])\s*~(.*)", re.DOTALL)
_QUOTED = r"`[^`]*`|\"[^\"]*\"|'[^']*'"
_WORD = r"[^\s\d+\-*/^:(),=~|.`\"'\[\]{}][^\s+\-*/^:(),=~|`\"'\[\]{}]*+(?!\s*[(=])"
_OPERATIONS = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.Pow: np.power,
}
_FUNCTIONS: dict[str, Callable[[Floats], Floats]] = {"I": np.positive, "log": np.log}
_NAMED = 20
_ALLOWED = (
    "It may hold columns, C(column), C(column, 'reference group'), log(column) and arithmetic "
    "such as I(year - 2000), joined by +, * or :"
)


class Factor(NamedTuple):
    """A part of a term. A plain column is numbers or groups, as its values are."""

    name: str
    columns: tuple[str, ...]
    arithmetic: Arithmetic | None = None
    is_grouped: bool = False
    reference: str | None = None  # the group that the others are compared with


@dataclass(frozen=True)
class Formula:
    """Each term is a product of factors, and the intercept is the product of none."""

    text: str
    outcome: int  # the class
    terms: list[tuple[Factor, ...]]

    @property
    def factors(self) -> list[Factor]:
        return list(dict.fromkeys(factor for term in self.terms for factor in term))

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(name for factor in self.factors for name in factor.columns))


def parse_formula(text: str, labeling: Labeling, columns: Collection[str]) -> Formula:
    limits.check("The formula's length", len(text), limits.FORMULA_CHARACTERS)
    if not (names := labeling.class_names):
        raise AdaICLError(
            "A regression needs Choices or a Taxonomy with fixed labels, or Pairwise. "
            f"'{labeling.control.name}' has none."
        )
    if not (sides := _SIDES.fullmatch(text)):
        raise AdaICLError(f'A formula is a class, ~ and the columns, such as "{names[0]} ~ year".')
    if (outcome := labeling.class_name(sides[1]) or labeling.class_name(_bare(sides[1]))) is None:
        raise AdaICLError(
            f"Left of ~ stands a class, and there is no '{sides[1]}'. The classes are: "
            f"{first_few(names, _NAMED)}."
        )
    return Formula(text.strip(), names.index(outcome), _RightSide(sides[2], columns).terms())


def formula_by(column: str) -> Formula:
    """The first class by one column, whatever signs its name holds."""
    return Formula("", 0, [(), (Factor(column, (column,)),)])


def mentions(text: str, column: str) -> bool:
    """Whether a formula that is not yet read seems to name this column."""
    return bool(re.search(rf"(?s)~.*(?<!\w){re.escape(folded(column))}(?!\w)", folded(text)))


def _bare(word: str) -> str:
    return word[1:-1] if re.fullmatch(_QUOTED, word) else word


class _RightSide:
    def __init__(self, text: str, columns: Collection[str]) -> None:
        self._text, self._columns, self._words = text.strip(), columns, dict[str, str]()

    def terms(self) -> list[tuple[Factor, ...]]:
        parser, text = DefaultFormulaParser(feature_flags=set()), self._with_plain_words()
        try:
            limits.check("The number of terms", self._size(parser.get_ast(text)), limits.TERMS)
            terms = [[one.expr for one in term.factors] for term in parser.get_terms(text).root]
            factors = {one: self._factor(one) for term in terms for one in term if one != "1"}
        except AdaICLError:
            raise
        except Exception:  # a stray bracket makes the parsers fail in many ways
            raise self._unreadable() from None
        if not (terms and self._text):
            raise self._unreadable()
        return [tuple(factors[one] for one in term if one != "1") for term in terms]

    def _with_plain_words(self) -> str:
        """A column whose name is several words needs no quotes, which a shell makes awkward."""
        text, numbers = self._text.casefold(), dict[str, int]()
        held = (name for name in self._columns if name.casefold() in text)
        long = [name for name in held if re.fullmatch(r"\w+([ -]\w+)+", name)]
        names = (rf"{re.escape(name)}\b" for name in sorted(long, key=len, reverse=True))

        def plain(found: re.Match[str]) -> str:
            word = f"v{numbers.setdefault(_bare(found[0]), len(numbers))}"
            self._words[word] = _bare(found[0])
            return word

        pattern = rf"{_QUOTED}|(?<![\w.])(?:{'|'.join([*names, _WORD])})"
        return re.sub(pattern, plain, self._text, flags=re.IGNORECASE).replace("^", "**")

    def _size(self, node: Any) -> int:
        """How many terms it expands to at most, since expanding them could take for ever."""
        if not isinstance(node, ASTNode):
            return 1
        sizes = [self._size(one) for one in node.args]
        match node.operator.symbol, sizes:
            case "+" | "-", _:
                return sum(sizes)
            case ":", [left, right]:
                return left * right
            case "*", [left, right]:
                return left + right + left * right
        raise self._unreadable()

    def _factor(self, code: str) -> Factor:
        match tree := ast.parse(code, mode="eval").body:
            case ast.Name():
                return Factor(column := self._column(tree), (column,))
            case ast.Call(ast.Name("C"), [ast.Name() as word, *given], []) if len(given) < 2:
                column, reference = self._column(word), self._reference(*given) if given else None
                return Factor(f"C({column})", (column,), is_grouped=True, reference=reference)
        arithmetic = self._arithmetic(tree)
        words = (one for one in ast.walk(tree) if isinstance(one, ast.Name))
        columns = {one.id: self._column(one) for one in words if one.id in self._words}
        if not columns:
            raise self._unreadable()
        name = re.sub(r"v\d+", lambda found: columns[found[0]], code)
        return Factor(name, tuple(columns.values()), arithmetic)

    def _reference(self, node: ast.expr) -> str:
        match node:
            case ast.Name(word) if word in self._words:
                return self._words[word]
            case ast.Constant(int() | float() as number):
                return str(number)
            case ast.Call(ast.Name("Treatment"), [given], []) | ast.Call(
                ast.Name("Treatment"), [], [ast.keyword("reference", given)]
            ):
                return self._reference(given)
        raise self._unreadable()

    def _arithmetic(self, node: ast.expr) -> Arithmetic:
        match node:
            case ast.Name():
                column = self._column(node)
                return lambda values: values[column]
            case ast.Constant(int() | float() as number):
                constant = np.array(float(number))
                return lambda values: constant
            case ast.UnaryOp(ast.USub(), operand):
                return self._arithmetic(ast.BinOp(ast.Constant(0), ast.Sub(), operand))
            case ast.BinOp(left, operator, right) if operation := _OPERATIONS.get(type(operator)):
                first, second = self._arithmetic(left), self._arithmetic(right)
                return lambda values: operation(first(values), second(values))
            case ast.Call(ast.Name(name), [argument], []) if function := _FUNCTIONS.get(name):
                inner = self._arithmetic(argument)
                return lambda values: function(inner(values))
        raise self._unreadable()

    def _column(self, node: ast.Name) -> str:
        word = self._words.get(node.id, node.id)
        if (column := matching(word, self._columns)) is None:
            raise AdaICLError(
                f"There is no column '{word}'. The columns are: {first_few(self._columns, _NAMED)}."
            )
        return column

    def _unreadable(self) -> AdaICLError:
        return AdaICLError(
            f"The right of the formula, '{self._text}', cannot be read. {_ALLOWED}. Put a name "
            "that has other signs in quotes."
        )
