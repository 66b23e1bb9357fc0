"""What users give as `X`, as a matrix of numbers."""

from typing import Any

import numpy as np
from sklearn.utils.validation import check_array, validate_data

_FLOATS = (np.dtype(np.float64), np.dtype(np.float32))
# The native module looks at every value anyway.
_CHECKS: dict[str, Any] = {"accept_sparse": "csr", "dtype": _FLOATS, "ensure_all_finite": False}


def as_matrix(X: Any) -> Any:
    """`X` as an aligned array or a CSR matrix, of `float32` or `float64`; the same object if it is one."""
    return X if _is_ready(X) else _aligned(check_array(X, **_CHECKS))


def as_matrix_for(estimator: Any, X: Any, *, reset: bool) -> Any:
    """The same, with the estimator's record of its features made anew, or else checked."""
    # scikit-learn's checks take longer than a small fit does.
    if _is_ready(X) and not hasattr(estimator, "feature_names_in_"):
        if reset:
            estimator.n_features_in_ = X.shape[1]
        if estimator.n_features_in_ == X.shape[1]:
            return X
    return _aligned(validate_data(estimator, X, reset=reset, **_CHECKS))


def _is_ready(X: Any) -> bool:
    return type(X) is np.ndarray and X.ndim == 2 and X.dtype in _FLOATS and X.size > 0 and X.flags.aligned


def _aligned(X: Any) -> Any:
    return np.require(X, requirements=["ALIGNED", "ENSUREARRAY"]) if isinstance(X, np.ndarray) else X
