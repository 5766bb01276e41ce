"""`Labeller` as a scikit-learn estimator."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from adaicl_core.estimators.decisions import DEFAULT_AIM, Aim
from adaicl_core.labeller import Labeller, Text
from adaicl_core.models import Embedder, LanguageModel
from adaicl_core.questions import SingleChoice
from adaicl_core.types import Floats


class AdaICLClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Takes raw texts, or a table with a column for each part of a text.

    A label of None, NaN or -1 marks an unlabelled text, which still helps. `names` gives the
    words that the model sees for each class, where the labels are codes.
    """

    def __init__(
        self,
        question: str = SingleChoice.default_question,
        *,
        names: Mapping[Any, str] | None = None,
        metric: Aim = DEFAULT_AIM,
        examples: int = 0,
        model: str | LanguageModel | None = None,
        embedder: str | Embedder | None = None,
    ) -> None:
        self.question, self.names, self.metric, self.examples = question, names, metric, examples
        self.model, self.embedder = model, embedder

    def fit(self, X: Any, y: Any) -> Self:  # noqa: N803
        texts, labels = _texts(X), np.asarray(y, dtype=object).tolist()
        if len(labels) != len(texts):
            raise ValueError(f"there are {len(texts)} texts and {len(labels)} labels")
        given = {at: label for at, label in enumerate(labels) if not _is_missing(label)}
        if _has_unlabelled_mark(set(given.values()), self.names):
            given = {at: label for at, label in given.items() if label != -1}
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
        return np.asarray(self.classes_[[names.index(str(one.label)) for one in predictions]])

    def predict_proba(self, X: Any) -> Floats:  # noqa: N803
        check_is_fitted(self)
        names, predictions = self.labeller_.label_names, self.labeller_.predict(_texts(X))
        rows = [
            _led_by(names.index(str(one.label)), np.array(one.probabilities)) for one in predictions
        ]
        return np.array(rows, dtype=float).reshape(len(rows), len(names))


def _led_by(label: int, probabilities: Floats) -> Floats:
    """In scikit-learn the predicted class is the likeliest, so it shares with those above it."""
    probabilities = probabilities.astype(float)
    if (is_above := probabilities >= probabilities[label]).sum() > 1:
        probabilities[is_above] = probabilities[is_above].mean()
        probabilities[label] += 1e-9
    return probabilities


def _has_unlabelled_mark(labels: set[Any], names: Mapping[Any, str] | None) -> bool:
    """Whether -1 stands for no label, as it does beside codes that count from 0."""
    if -1 not in labels or names:
        return -1 in labels and -1 not in (names or ())
    if labels == {-1, 0, 1}:
        raise ValueError(
            "the label -1 may be a class, or mark an unlabelled text. Give `names` for the classes"
        )
    return 0 in labels and all(isinstance(one, int | float) and one >= -1 for one in labels)


def _texts(table: Any) -> list[Text]:
    if isinstance(table, str):
        raise TypeError("give a list of texts, not one string")
    return list(np.asarray(table, dtype=object).tolist())


def _is_missing(label: Any) -> bool:
    """NaN is not equal to itself, and pandas' NA will not say."""
    return label is None or str(label == label) != "True"
