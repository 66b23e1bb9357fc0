"""The one way by which sparse matrices reach the native module, which takes dense rows alone."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import issparse

MAX_CELLS = 250_000_000
"""Rows times columns of a sparse matrix that is learnt from: 1 GB of `float32`."""

_BLOCK_CELLS = 16_000_000


def dense(X: Any) -> NDArray[Any]:
    """`X` as an array, which it may be already."""
    if not issparse(X):
        return X
    n_rows, n_columns = X.shape
    if n_rows * n_columns > MAX_CELLS:
        raise ValueError(
            f"X is a sparse matrix of {n_rows:,} x {n_columns:,}, but it is made dense, and the limit for "
            f"that is {MAX_CELLS:,} cells; reduce its columns first, as TruncatedSVD does"
        )
    # SciPy does not check the indices of a matrix that was put together by hand.
    X.check_format()
    return X.astype(np.float32, copy=False).toarray()


def map_rows(function: Callable[..., NDArray[Any]], X: Any, *arguments: Any) -> NDArray[Any]:
    """`function(rows, *arguments)` for the rows of `X`, of which there may be any number."""
    if type(X) is np.ndarray or not issparse(X):
        return function(X, *arguments)
    X.check_format()
    step = max(_BLOCK_CELLS // X.shape[1], 1)
    starts = range(0, X.shape[0], step)
    return np.concatenate([function(dense(X[start : start + step]), *arguments) for start in starts])
