"""``al train`` as an estimator."""

from __future__ import annotations

import os
import warnings
from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from . import _native
from ._frames import as_probabilities, as_table, extractor_of, frame_of, groups_of, warn_of
from ._labels import classes_called, encode, names_of, sorting, weights_of_classes
from ._parameters import model_options, n_threads, seed_of
from ._sparse import map_rows


class AutoClassifier(ClassifierMixin, BaseEstimator):
    """The classifier of ``al train``: it encodes, imputes and scales raw columns, and finds its settings.

    A data frame is read by the rules for files. Words are categories; ids, dates, free text and
    columns that give the label away are left out, with a warning. Every column of an array is a feature.

    Parameters
    ----------
    learner : {"auto", "svm", "mlp"}, default="auto"
    scale : {"auto", "standard", "none"}, default="auto"
    kernel : {"rbf", "linear", "poly"}, default="rbf"
    C, gamma : float or None, default=None
        The SVM's settings, or ``None`` to search for them. ``gamma`` may also be ``"scale"``.
    class_weight : "balanced", dict or None, default=None
        ``"balanced"`` trains as if every class counted alike, which finds more of the rare ones. A dict
        has a factor on each class's probability, which the model file keeps.
    use, ignore, categorical : list of columns or None, default=None
        Columns to take although they would be left out, to leave out, and to take as categories. They
        go by name, or in an array by position.
    random_state : int, RandomState or None, default=0
        A number is the same as ``--seed``.
    n_jobs : int or None, default=None
        Threads to use, which never changes a result. ``None`` is all cores, or a worker's share of them.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
    cv_accuracy_ : float or None
        The cross-validated accuracy; on unseen samples, if the rows come from several. There is none
        with a dict of class weights.
    report_ : str
        Which columns were used, left out and imputed.
    n_features_in_, feature_names_in_
        As in scikit-learn. A data frame to predict needs only the columns that were used, in any order.

    Examples
    --------
    >>> seeds = pd.DataFrame({"length": [1.0, 1.2, None, 4.1, 3.9, 4.4], "husk": list("aabbba")})
    >>> model = AutoClassifier().fit(seeds, ["rye"] * 3 + ["oat"] * 3)
    >>> model.predict(pd.DataFrame({"husk": ["b"], "length": [4.0]})).tolist()
    ['oat']
    """

    def __init__(
        self,
        *,
        learner: Literal["auto", "svm", "mlp"] = "auto",
        scale: Literal["auto", "standard", "none"] = "auto",
        kernel: Literal["rbf", "linear", "poly"] = "rbf",
        C: float | None = None,
        gamma: float | Literal["scale"] | None = None,
        class_weight: dict[Any, float] | Literal["balanced"] | None = None,
        use: Sequence[str | int] | None = None,
        ignore: Sequence[str | int] | None = None,
        categorical: Sequence[str | int] | None = None,
        random_state: int | np.random.RandomState | None = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.learner = learner
        self.scale = scale
        self.kernel = kernel
        self.C = C
        self.gamma = gamma
        self.class_weight = class_weight
        self.use = use
        self.ignore = ignore
        self.categorical = categorical
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> AutoClassifier:
        """Trains on a data frame, an array or a sparse matrix.

        Rows with the same one of ``groups``, such as a patient's, stay together in cross-validation.
        """
        has_factors = isinstance(self.class_weight, dict)
        balance = None if has_factors else self.class_weight
        options = model_options(self.learner, self.scale, self.kernel, self.C, self.gamma, balance)
        table = as_table(X)
        frame = frame_of(table, self.use, self.ignore, self.categorical)
        classes, codes = encode(y, frame.n_rows)
        factors = weights_of_classes(self.class_weight, classes, codes).tolist() if has_factors else []
        model, accuracy, (report, remarks) = _native.Model.train(
            frame,
            (names_of(classes), codes),
            groups_of(groups, frame.n_rows),
            options,
            seed_of(self.random_state),
            n_threads(self.n_jobs),
        )
        self._adopt(model.with_class_weights(factors) if has_factors else model, classes, table)
        self.cv_accuracy_, self.report_ = None if has_factors else accuracy, report
        warn_of(remarks)
        if not model.converged:
            warnings.warn("the SVM stopped at its iteration cap; lower C", ConvergenceWarning, stacklevel=2)
        return self

    def predict_proba(self, X: ArrayLike) -> NDArray[np.float64]:
        """Probabilities of shape (rows, classes)."""
        check_is_fitted(self)
        if self._extractor and extractor_of(X) not in (None, self._extractor):
            raise ValueError("the model's images were measured in another way; pass it to image_features")
        values = map_rows(self._probabilities, self._as_trained(X))
        return as_probabilities(values[:, self._order])

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """Each row's most probable class."""
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes a model file for ``al predict`` and ``load``. It holds the classes as text."""
        check_is_fitted(self)
        self._model.save(path)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> AutoClassifier:
        """Reads a model file of ``al train``, ``al export`` or ``save``.

        Its classes are integers if all are written as such, and otherwise strings. Its parameters are
        the defaults, whatever it was trained with.
        """
        os.stat(path)  # Raises the usual FileNotFoundError.
        model = _native.Model.load(path)
        loaded = cls()
        columns = model.columns
        header = pd.DataFrame(columns=columns) if model.has_header else np.empty((0, len(columns)))
        loaded._adopt(model, classes_called(model.classes), header)
        return loaded

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.allow_nan = True
        return tags

    def _adopt(self, model: _native.Model, classes: NDArray[Any], table: Any) -> None:
        """Takes `model`, whose outputs are `classes`, and which was trained on the columns of `table`."""
        self._model, self._order = model, sorting(classes)
        self._extractor = model.extractor or extractor_of(table)
        self.classes_, self.n_features_in_ = classes[self._order], table.shape[1]
        self.__dict__.pop("feature_names_in_", None)
        if isinstance(table, pd.DataFrame):
            self.feature_names_in_ = np.array(names_of(table.columns), dtype=object)

    def _as_trained(self, X: Any) -> Any:
        """`X` as a table. Where either it or the training table has no names, its columns go by position."""
        names = getattr(self, "feature_names_in_", None)
        has_text = names is not None and isinstance(X, np.ndarray) and X.ndim == 2 and X.dtype == object
        table = X if has_text else as_table(X)
        if names is not None and isinstance(table, pd.DataFrame):
            return table
        if table.shape[1] != self.n_features_in_:
            raise ValueError(
                f"X has {table.shape[1]} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input."
            )
        return table

    def _probabilities(self, rows: Any) -> NDArray[np.float32]:
        if hasattr(self, "feature_names_in_") and not isinstance(rows, pd.DataFrame):
            rows = pd.DataFrame(rows, columns=self.feature_names_in_)
        values, remarks = self._model.probabilities(frame_of(rows), n_threads(self.n_jobs))
        warn_of(remarks)
        return values
