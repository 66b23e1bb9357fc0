"""Users' own strategies and classifiers, as the native loop calls them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import softmax
from sklearn.base import clone
from sklearn.utils import _safe_indexing

from ._labels import label_array, sorting
from ._parameters import model_options
from ._svc import SVC


@dataclass(frozen=True, eq=False)
class Candidates:
    """What a strategy is given: the rows that it may choose from, and the labels so far.

    A strategy returns a utility for each of ``rows``, and those with the highest are asked about.

    Attributes
    ----------
    rows : ndarray of shape (n_candidates,)
        Positions in the pool, ascending. In a simulation, the pool is the trial's own.
    features : ndarray of shape (n_candidates, n_features)
        Their features, encoded and scaled.
    probabilities : ndarray of shape (n_candidates, n_classes)
        The learner's, with a column for each of ``classes``.
    classes : ndarray of shape (n_classes,)
        The classes that have labels, sorted. At first there may be only one.
    labelled_rows, labelled_features, labels : ndarray
        The rows that have labels, with their features and those labels.
    rng : numpy.random.Generator
        Randomness that follows from the seed and the number of labels.
    """

    rows: NDArray[np.intp]
    features: NDArray[np.float32]
    probabilities: NDArray[np.float32]
    classes: NDArray[Any]
    labelled_rows: NDArray[np.intp]
    labelled_features: NDArray[np.float32]
    labels: NDArray[Any]
    rng: np.random.Generator


Strategy: TypeAlias = str | Callable[[Candidates], ArrayLike]


def native_strategy(strategy: Strategy, classes: Sequence[Any]) -> Any:
    """A built-in strategy's name, or the function for the native loop. `classes` go by their numbers."""
    if isinstance(strategy, str):
        return strategy
    if not callable(strategy):
        raise TypeError(f"strategy is {strategy!r}, but it must be a name or a function")

    def utilities(*arrays: Any) -> NDArray[np.float32]:
        rows, features, probabilities, labelled, labelled_features, codes, seed = arrays
        numbers, columns = np.unique(codes, return_inverse=True)
        present = label_array([classes[number] for number in numbers])
        order = sorting(present)
        candidates = Candidates(
            rows.astype(np.intp),
            features,
            probabilities[:, order],
            present[order],
            labelled.astype(np.intp),
            labelled_features,
            present[columns],
            np.random.default_rng(seed),
        )
        values = np.array(strategy(candidates), dtype=np.float32)
        if values.shape != rows.shape:
            raise ValueError(
                f"the strategy gave the shape {values.shape}, but it must give a utility for each of "
                f"the {len(rows)} candidates"
            )
        if np.isnan(values).any():
            raise ValueError("the strategy gave NaN; a row that should come last has the utility -inf")
        return values

    return utilities


def native_options(learner: Any, scale: str, n_features: int) -> dict[str, Any] | None:
    """The model options of `learner`, or `None` if it is a classifier that only Python can fit."""
    if isinstance(learner, str):
        return model_options(learner, scale)
    methods = ("predict_proba", "decision_function")
    if isinstance(learner, type) or not (
        hasattr(learner, "fit") and any(hasattr(learner, m) for m in methods)
    ):
        raise TypeError(
            f"learner is {learner!r}, but it must be a name, or a classifier with {' or '.join(methods)}"
        )
    if type(learner) is not SVC:
        return None
    # The native SVM resumes from its last fit, but has only some of SVC's parameters.
    usual, given = SVC().get_params(), learner.get_params()
    changed = {name for name in usual if given[name] != usual[name]}
    if (
        changed - {"C", "gamma", "kernel", "class_weight", "probability", "random_state"}
        or learner.kernel not in ("rbf", "linear")
        or isinstance(learner.class_weight, dict)
    ):
        return None
    gamma = 1 / n_features if learner.gamma == "auto" else learner.gamma
    return model_options("svm", "none", learner.kernel, learner.C, gamma, learner.class_weight)


class Refitted:
    """A scikit-learn classifier that is fitted afresh on the labelled rows of `pool` at every update."""

    def __init__(self, classifier: Any, classes: Sequence[Any], pool: Any, held_out: Any = None) -> None:
        self._unfitted, self._classes, self._pool, self._held_out = classifier, classes, pool, held_out

    def update(self, rows: NDArray[Any], codes: NDArray[Any]) -> None:
        numbers, columns = np.unique(codes, return_inverse=True)
        self.present = label_array([self._classes[number] for number in numbers])
        if len(numbers) > 1:  # Most classifiers refuse a single class.
            self.fitted = clone(self._unfitted, safe=False)
            self.fitted.fit(_safe_indexing(self._pool, rows.astype(np.intp)), self.present[columns])

    def scores(self, of_pool: bool) -> NDArray[np.float32]:
        """What the loop takes for probabilities, with the classes in the order of their numbers."""
        X = self._pool if of_pool else self._held_out
        if len(self.present) == 1 or hasattr(self.fitted, "predict_proba"):
            return self.probabilities(X).astype(np.float32)
        values = self.fitted.decision_function(X)
        values = np.column_stack([-values, values]) if values.ndim == 1 else values
        return self._arranged(softmax(values, axis=1), X).astype(np.float32)

    def probabilities(self, X: Any) -> NDArray[np.float64]:
        if len(self.present) == 1:
            return np.ones((np.shape(X)[0], 1))
        return self._arranged(self.fitted.predict_proba(X), X)

    def predictions(self, X: Any) -> NDArray[Any]:
        return self.present.repeat(np.shape(X)[0]) if len(self.present) == 1 else self.fitted.predict(X)

    def _arranged(self, values: Any, X: Any) -> NDArray[np.float64]:
        values, expected = np.asarray(values, dtype=np.float64), (np.shape(X)[0], len(self.present))
        if values.shape != expected or not np.isfinite(values).all():
            raise ValueError(
                f"the learner must give finite scores of the shape {expected}, not {values.shape}"
            )
        columns = {name: column for column, name in enumerate(self.fitted.classes_)}
        return values[:, [columns[name] for name in self.present]]
