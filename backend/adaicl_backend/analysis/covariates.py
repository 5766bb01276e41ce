"""Make a formula's matrix from the tasks' columns."""

import math
import re
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from formulaic import model_matrix

from adaicl_backend import limits
from adaicl_backend.analysis.formula import Factor, Formula
from adaicl_backend.analysis.values import as_numbers, cell_text, in_order
from adaicl_backend.errors import AdaICLError
from adaicl_backend.json_type import Json
from adaicl_backend.strings import first_few, matching
from adaicl_core.analysis.regression import ClassRegression
from adaicl_core.types import Floats

_NAMED = 20
_LARGEST = 1e100  # its square must still be a number


def column_names(rows: Mapping[int, Json]) -> list[str]:
    return list({name: None for row in rows.values() for name in row})


class Covariates:
    """The columns that a formula names, for the tasks that have a value in each."""

    def __init__(self, formula: Formula, rows: Mapping[int, Json]) -> None:
        self._formula, tasks = formula, sorted(rows)
        texts = {
            name: [cell_text(rows[task].get(name)) for task in tasks] for name in formula.columns
        }
        numbers = self._numbers_in(texts)
        cells, cell_of = dict[tuple[Any, ...], int](), dict[int, int]()
        for task, *values in zip(tasks, *texts.values(), strict=True):
            pairs = zip(texts, values, strict=True)
            if all(one in numbers[name] if name in numbers else one for name, one in pairs):
                cell_of[task] = cells.setdefault(tuple(values), len(cells))
        if not cells:
            raise AdaICLError(f"No task has a value in each of: {', '.join(texts)}.")
        self.tasks, self.cells = np.array(list(cell_of)), np.array(list(cell_of.values()))
        self.left_out = len(tasks) - len(cell_of)
        self._texts = dict(zip(texts, zip(*cells, strict=True), strict=True))
        # The columns that count as numbers, with each cell's.
        self.numbers = {
            name: np.array([own[text] for text in self._texts[name]])
            for name, own in numbers.items()
        }
        self._groups = {one: self._groups_of(one) for one in formula.factors if self._splits(one)}
        for term in formula.terms:
            size = math.prod(len(self._groups[one]) for one in term if one in self._groups)
            if size > limits.TERMS:
                raise AdaICLError(
                    f"'{':'.join(one.name for one in term)}' has {size:,} groups, and a formula "
                    f"may have {limits.TERMS} terms."
                )

    def regression(self, outcome: int, is_logistic: bool) -> ClassRegression:
        first = self._matrix(self.numbers, cells=1)  # so that too many terms cost no memory
        limits.check("The number of terms", first.shape[1], limits.TERMS)
        cells = self.cells.max() + 1
        if is_logistic and cells * first.shape[1] ** 3 > limits.LOGISTIC_WORK:
            raise AdaICLError(
                f"A logistic regression with {first.shape[1]} terms is too slow on {cells:,} "
                "combinations of values. Use fewer terms, rounder numbers or a linear regression."
            )
        terms, matrix = tuple(map(self._term, first.columns)), self._matrix(self.numbers).to_numpy()
        scaled = matrix / np.linalg.norm(matrix, axis=0).clip(1 / _LARGEST)
        own_parts = np.abs(np.diagonal(np.linalg.qr(scaled, mode="r")))
        if (at := int(np.argmax(np.append(own_parts, 0) < 1e-10))) < len(terms):
            raise AdaICLError(
                f"The term '{terms[at]}' is the same for all tasks, or follows from the terms "
                "before it, so it has no coefficient. Leave one of them out."
            )
        return ClassRegression(outcome, is_logistic, terms, matrix, self.tasks, self.cells)

    def mean_at(self, column: str, value: float) -> Floats:
        """The mean of each term over the tasks, if all had this value in a column of numbers."""
        numbers = self.numbers | {column: np.full_like(self.numbers[column], value)}
        return np.asarray(np.average(self._matrix(numbers), 0, np.bincount(self.cells)))

    def _numbers_in(self, texts: Mapping[str, list[str | None]]) -> dict[str, dict[str, float]]:
        factors = [one for one in self._formula.factors if not one.is_grouped]
        needed = {name for one in factors if one.arithmetic for name in one.columns}
        found = {
            name: as_numbers(name, dict.fromkeys(filter(None, texts[name])), name in needed)
            for name in dict.fromkeys(name for one in factors for name in one.columns)
        }
        return {name: own for name, own in found.items() if own is not None}

    def _splits(self, factor: Factor) -> bool:
        return factor.is_grouped or factor.columns[0] not in self.numbers

    def _groups_of(self, factor: Factor) -> list[str]:
        """The first is the one that the others are compared with."""
        groups = in_order(set(self._texts[factor.columns[0]]))
        if len(groups) < 2:
            raise AdaICLError(f"The column '{factor.columns[0]}' is the same for all tasks.")
        if factor.reference is None:
            return groups
        if (first := matching(factor.reference, groups)) is None:
            raise AdaICLError(
                f"The column '{factor.columns[0]}' has no '{factor.reference}'. It has: "
                f"{first_few(groups, _NAMED)}."
            )
        return [first, *(one for one in groups if one != first)]

    def _matrix(self, numbers: Mapping[str, Floats], cells: int | None = None) -> pd.DataFrame:
        """formulaic sees factors and groups only by their numbers."""
        words = {factor: f"f{at}" for at, factor in enumerate(self._formula.factors)}
        data = {word: self._values(factor, numbers)[:cells] for factor, word in words.items()}
        terms = (":".join(map(words.__getitem__, term)) or "1" for term in self._formula.terms)
        frame = pd.DataFrame(data, index=range(cells or self.cells.max() + 1))
        return model_matrix(f"0 + {' + '.join(terms)}", frame, context={}).astype(float)

    def _values(self, factor: Factor, numbers: Mapping[str, Floats]) -> Any:
        if groups := self._groups.get(factor):
            codes = pd.Index(groups).get_indexer(self._texts[factor.columns[0]])
            return pd.Categorical.from_codes(codes, range(len(groups)))
        with np.errstate(all="ignore"):
            found = factor.arithmetic(numbers) if factor.arithmetic else numbers[factor.name]
        if (is_bad := ~(np.abs(found) < _LARGEST)).any():
            name = factor.columns[0]
            raise AdaICLError(
                f"'{factor.name}' is no usable number where {name} is {numbers[name][is_bad][0]:g}."
            )
        return found

    def _term(self, name: str) -> str:
        """As formulaic and statsmodels spell it, such as C(speaker)[T.Powell]."""

        def spelled(found: re.Match[str]) -> str:
            factor = self._formula.factors[int(found[1])]
            group = f"[{found[2] or ''}{self._groups[factor][int(found[3])]}]" if found[3] else ""
            return factor.name + group

        return re.sub(r"f(\d+)(?:\[(T\.)?(\d+)\])?", spelled, name)
