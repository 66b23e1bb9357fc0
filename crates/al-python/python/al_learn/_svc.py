"""A stand-in for scikit-learn's ``SVC``."""

from __future__ import annotations

import math
import warnings
from itertools import combinations, pairwise
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.utils import Tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_array, check_is_fitted

from . import _native
from ._labels import encode, weights_of_classes
from ._matrices import as_matrix_for
from ._parameters import flag, n_threads, number, one_of, seed_of, whole
from ._sparse import dense, map_rows

KERNELS = ("rbf", "linear", "poly")
_HARD_MARGIN_C = 1e12


class SVC(ClassifierMixin, BaseEstimator):
    """A kernel support vector classifier, with the interface and the solutions of scikit-learn's.

    It computes in ``float32``, and takes a C-ordered array of that type without a copy.

    Parameters
    ----------
    C : float, default=1.0
        The cost of a margin violation, up to 1e12, which is what infinity stands for.
    kernel : {"rbf", "linear", "poly"}, default="rbf"
        Sigmoid, precomputed and callable kernels raise an error.
    degree : int, default=3
        The polynomial kernel's degree, from 1 to 20.
    gamma : "scale", "auto" or float, default="scale"
        ``1 / (n_features * X.var())``, ``1 / n_features``, or a number above 0.
    coef0 : float, default=0.0
        The polynomial kernel's constant.
    shrinking : True
        The solver always shrinks, so ``False`` raises an error.
    probability : bool, default=False
        Whether to calibrate, by five-fold cross-validation, and so offer ``predict_proba``. It never
        changes a prediction, and the predicted class always has the highest probability.
    tol : float, default=1e-3
        The largest violation of the optimality conditions, as in LIBSVM.
    cache_size : float, default=200
        Megabytes for kernel values, shared by all threads.
    class_weight : dict, "balanced" or None, default=None
        A factor on ``C`` for each class.
    verbose : bool, default=False
        Whether to print a line about each fit.
    max_iter : int, default=-1
        The most steps for a pair of classes. -1 is LIBSVM's own limit: ten million, or 100 a row.
    decision_function_shape : {"ovr", "ovo"}, default="ovr"
        Whether ``decision_function`` has a column for each class, or for each pair.
    break_ties : bool, default=False
        Whether equal votes go to the class with the highest decision value, and not to the first.
    random_state : int, RandomState or None, default=None
        The source of the calibration's folds.
    n_jobs : int or None, default=None
        Threads to use, which never changes a result. ``None`` is all cores, or a worker's share of them.

    Attributes
    ----------
    classes_, class_weight_, n_support_ : ndarray of shape (n_classes,)
        The sorted classes, with their factors on ``C`` and their numbers of support vectors.
    support_ : ndarray of shape (n_SV,)
        The support vectors' rows, class by class.
    support_vectors_ : ndarray or sparse matrix of shape (n_SV, n_features)
    dual_coef_ : ndarray or sparse matrix of shape (n_classes - 1, n_SV)
    intercept_, n_iter_ : ndarray of shape (n_classes * (n_classes - 1) / 2,)
    fit_status_ : int
        0, or 1 if a pair did not converge.
    shape_fit_, n_features_in_, feature_names_in_
        As in scikit-learn.

    Examples
    --------
    >>> SVC().fit([[0, 0], [0, 1], [3, 3], [3, 4]], ["a", "a", "b", "b"]).predict([[2, 3]]).tolist()
    ['b']
    """

    def __init__(
        self,
        *,
        C: float = 1.0,
        kernel: Literal["rbf", "linear", "poly"] = "rbf",
        degree: int = 3,
        gamma: float | Literal["scale", "auto"] = "scale",
        coef0: float = 0.0,
        shrinking: bool = True,
        probability: bool = False,
        tol: float = 1e-3,
        cache_size: float = 200,
        class_weight: dict[Any, float] | Literal["balanced"] | None = None,
        verbose: bool | int = False,
        max_iter: int = -1,
        decision_function_shape: Literal["ovr", "ovo"] = "ovr",
        break_ties: bool = False,
        random_state: int | np.random.RandomState | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.C = C
        self.kernel = kernel
        self.degree = degree
        self.gamma = gamma
        self.coef0 = coef0
        self.shrinking = shrinking
        self.probability = probability
        self.tol = tol
        self.cache_size = cache_size
        self.class_weight = class_weight
        self.verbose = verbose
        self.max_iter = max_iter
        self.decision_function_shape = decision_function_shape
        self.break_ties = break_ties
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> SVC:
        """Fits a machine to each pair of classes.

        ``sample_weight`` is a factor on ``C`` for each row. A row of weight 0 or less is left out.
        """
        self.__dict__.pop("_svc", None)
        self._check_choices()
        rows = as_matrix_for(self, X, reset=True)
        classes, codes = encode(y, rows.shape[0])
        class_weights, weights = self._weights(classes, codes, sample_weight)
        svc, (support, n_support, coefficients, intercepts, n_iter) = _native.Svc.fit(
            dense(rows),
            codes,
            weights,
            self._kernel_settings(rows.shape[1]),
            self._solver_settings(rows.shape[0]),
            seed_of(self.random_state) if self._has_probabilities() else None,
            n_threads(self.n_jobs),
        )
        if len(classes) == 2:  # Here a positive value speaks for the second class.
            coefficients, intercepts = -coefficients, -intercepts
        self._is_sparse = not isinstance(rows, np.ndarray)
        self.classes_, self.class_weight_, self.shape_fit_ = classes, class_weights, rows.shape
        self.support_, self.n_support_, self.support_vectors_ = support, n_support, rows[support]
        self.dual_coef_ = type(rows)(coefficients) if self._is_sparse else coefficients
        self.intercept_, self.n_iter_, self.fit_status_ = intercepts, n_iter, int(not svc.converged)
        self._svc, self._gamma = svc, svc.gamma
        if self.verbose:
            print(f"[al_learn] {len(n_iter)} pairs, {n_iter.sum()} steps, {len(support)} support vectors")
        if self.fit_status_:
            warnings.warn(
                f"Solver terminated early (max_iter={self.max_iter}). Scale the features, or lower C.",
                ConvergenceWarning,
                stacklevel=2,
            )
        return self

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """Each row's class: the one that wins most pairs."""
        self._check_fitted()
        breaks_ties = self._breaks_ties()
        return self.classes_.take(self._apply(self._svc.predict, X, breaks_ties))

    def decision_function(self, X: ArrayLike) -> NDArray[np.float64]:
        """Decision values of shape (rows, classes), or (rows, pairs) with ``"ovo"``.

        With two classes the shape is (rows,), and a value above 0 speaks for the second.
        """
        self._check_fitted()
        if len(self.classes_) == 2:
            return -self._apply(self._svc.scores, X, False).ravel()
        return self._apply(self._svc.scores, X, self.decision_function_shape == "ovr")

    def _has_probabilities(self) -> bool:
        # This is what `get_params` gives for scikit-learn's own default.
        return self.probability != "deprecated" and flag("probability", self.probability)

    def _offers_probabilities(self) -> bool:
        if self.probability in (False, "deprecated"):
            raise AttributeError("predict_proba is not available when probability=False")
        return True

    @available_if(_offers_probabilities)
    def predict_proba(self, X: ArrayLike) -> NDArray[np.float64]:
        """Probabilities of shape (rows, classes), which need ``probability=True``."""
        self._check_fitted()
        if not self._svc.is_calibrated:
            raise NotFittedError("predict_proba is not available when fitted with probability=False")
        return self._apply(self._svc.probabilities, X, self._breaks_ties())

    @available_if(_offers_probabilities)
    def predict_log_proba(self, X: ArrayLike) -> NDArray[np.float64]:
        """The logarithms of ``predict_proba``."""
        with np.errstate(divide="ignore"):
            return np.log(self.predict_proba(X))

    @property
    def coef_(self) -> Any:
        """A linear kernel's weights, of shape (pairs, features). They are read-only."""
        if self.kernel != "linear":
            raise AttributeError("coef_ is only available when using a linear kernel")
        self._check_fitted()
        ends = np.cumsum([0, *self.n_support_])
        # For each class, what its vectors add to the weights against each rival.
        parts = [
            self.dual_coef_[:, start:end] @ self.support_vectors_[start:end] for start, end in pairwise(ends)
        ]
        pairs = [parts[p][[q - 1]] + parts[q][[p]] for p, q in combinations(range(len(parts)), 2)]
        weights = sparse.vstack(pairs, "csr") if self._is_sparse else np.vstack(pairs)
        (weights.data if self._is_sparse else weights).flags.writeable = False  # type: ignore[union-attr]
        return weights

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_svc")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def _check_fitted(self) -> None:
        if not hasattr(self, "_svc"):
            check_is_fitted(self)

    def _apply(self, method: Any, X: Any, option: bool) -> NDArray[Any]:
        rows = as_matrix_for(self, X, reset=False)
        if not (self._is_sparse or isinstance(rows, np.ndarray)):
            raise ValueError("cannot use sparse input in 'SVC' trained on dense data")
        return map_rows(method, rows, option, n_threads(self.n_jobs))

    def _breaks_ties(self) -> bool:
        if self.break_ties and self.decision_function_shape == "ovo":
            raise ValueError("break_ties must be False when decision_function_shape is 'ovo'")
        return bool(self.break_ties) and len(self.classes_) > 2

    def _check_choices(self) -> None:
        one_of("kernel", self.kernel, KERNELS)
        one_of("decision_function_shape", self.decision_function_shape, ("ovr", "ovo"))
        flag("break_ties", self.break_ties)
        if not flag("shrinking", self.shrinking):
            raise ValueError("shrinking is False, but this solver always shrinks; the solution is the same")

    def _kernel_settings(self, n_features: int) -> tuple[str, float | None, float, int]:
        if isinstance(self.gamma, str):
            gamma = 1 / n_features if one_of("gamma", self.gamma, ("scale", "auto")) == "auto" else None
        else:
            gamma = number("gamma", self.gamma)
        return self.kernel, gamma, number("coef0", self.coef0), whole("degree", self.degree, 0, 2**31)

    def _solver_settings(self, n_rows: int) -> tuple[float, float, int, int]:
        c, megabytes = number("C", self.C), number("cache_size", self.cache_size)
        if not megabytes > 0:
            raise ValueError(f"cache_size is {megabytes}, but it must be above 0")
        max_iter = whole("max_iter", self.max_iter, -1)
        return (
            _HARD_MARGIN_C if c == math.inf else c,
            number("tol", self.tol),
            max(10_000_000, 100 * n_rows) if max_iter == -1 else max_iter,
            int(min(megabytes, 2**30) * 2**20),
        )

    def _weights(
        self, classes: NDArray[Any], codes: NDArray[np.intp], sample_weight: Any
    ) -> tuple[NDArray[np.float64], NDArray[np.float64] | None]:
        """The weight of each class, and the whole weight of each row if any is not 1."""
        if self.class_weight is None:
            of_classes = np.ones(len(classes))
            if sample_weight is None:
                return of_classes, None
        else:
            of_classes = weights_of_classes(self.class_weight, classes, codes)
        weights = of_classes[codes]
        if sample_weight is not None:
            given = np.full(len(codes), sample_weight) if np.isscalar(sample_weight) else sample_weight
            given = check_array(given, ensure_2d=False, dtype=np.float64, input_name="sample_weight")
            if given.shape != codes.shape:
                raise ValueError(f"sample_weight has the shape {given.shape}, but X has {len(codes)} rows")
            weights *= given.clip(min=0)
        n_left = len(np.unique(codes[weights > 0]))
        if n_left == 0:
            raise ValueError("Invalid input - all samples have zero or negative weights.")
        if n_left == 1:
            raise ValueError("Invalid input - all samples with positive weights belong to the same class.")
        return of_classes, weights
