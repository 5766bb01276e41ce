"""`Labeller` as a scikit-learn estimator."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from adaicl_core.estimators.decisions import DEFAULT_AIM, Aim
from adaicl_core.labeller import Labeller, Text
from adaicl_core.models import DEFAULT_EMBEDDER, DEFAULT_MODEL, Embedder, LanguageModel
from adaicl_core.questions import SingleChoice
from adaicl_core.types import Floats


class AdaICLClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Takes raw texts, or a table with a column for each part of a text.

    A label of None or NaN marks an unlabelled text, which still helps. `names` gives the words
    that the model sees for each class, where the labels are codes.
    """

    def __init__(
        self,
        question: str = SingleChoice.default_question,
        *,
        names: Mapping[Any, str] | None = None,
        metric: Aim = DEFAULT_AIM,
        examples: int = 0,
        model: str | LanguageModel = DEFAULT_MODEL,
        embedder: str | Embedder = DEFAULT_EMBEDDER,
    ) -> None:
        self.question, self.names, self.metric, self.examples = question, names, metric, examples
        self.model, self.embedder = model, embedder

    def fit(self, X: Any, y: Any) -> Self:  # noqa: N803
        texts, labels = _texts(X), np.asarray(y, dtype=object).tolist()
        if len(labels) != len(texts):
            raise ValueError(f"there are {len(texts)} texts and {len(labels)} labels")
        given = {at: label for at, label in enumerate(labels) if not _is_missing(label)}
        self.classes_ = np.unique([*given.values(), *(self.names or ())])
        name_of = {one: (self.names or {}).get(one, str(one)) for one in self.classes_.tolist()}
        self.labeller_ = Labeller(
            texts,
            list(name_of.values()),
            self.question,
            metric=self.metric,
            examples=self.examples,
            model=self.model,
            embedder=self.embedder,
        )
        for position, label in given.items():
            self.labeller_.teach(position, name_of[label])
        return self

    def predict(self, X: Any) -> NDArray[Any]:  # noqa: N803
        check_is_fitted(self)
        names, predictions = self.labeller_.label_names, self.labeller_.predict(_texts(X))
        return np.asarray(self.classes_[[names.index(one.label) for one in predictions]])

    def predict_proba(self, X: Any) -> Floats:  # noqa: N803
        check_is_fitted(self)
        return self.labeller_.predict_proba(_texts(X))


def _texts(table: Any) -> list[Text]:
    if isinstance(table, str):
        raise TypeError("give a list of texts, not one string")
    return list(np.asarray(table, dtype=object).tolist())


def _is_missing(label: Any) -> bool:
    """NaN is not equal to itself, and pandas' NA will not say."""
    return label is None or str(label == label) != "True"
