"""Arrays and data frames as the tables that `al` reads, and its tables as data frames."""

import io
import warnings
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from . import _native
from ._matrices import as_matrix
from ._sparse import dense

Coded: TypeAlias = tuple[list[str], NDArray[np.intp]]
"""Distinct texts, and each row's index into them; -1 if it has none."""

Column: TypeAlias = NDArray[np.float64] | Coded


@dataclass
class Frame:
    """A `matrix`, or else `columns` with `names`; and the columns that the user has decided about."""

    n_rows: int
    matrix: NDArray[Any] | None = None
    names: list[str] | None = None
    columns: list[Column] = field(default_factory=list)
    use: list[str] = field(default_factory=list)
    ignore: list[str] = field(default_factory=list)
    categorical: list[str] = field(default_factory=list)


def as_table(X: Any) -> Any:
    """`X` as a data frame if it has named columns or holds text, and otherwise as `as_matrix` gives it."""
    if hasattr(X, "get_columns"):  # Polars, whose own conversion needs PyArrow.
        X = pd.DataFrame({column.name: column.to_numpy() for column in X.get_columns()})
    if not isinstance(X, pd.DataFrame):
        return as_matrix(X)
    if X.empty:
        raise ValueError(f"X has the shape {X.shape}, but it needs a row and a column")
    is_bare = not any(isinstance(name, str) for name in X.columns) and all(map(_is_numeric, X.dtypes))
    return as_matrix(X) if is_bare else X


def frame_of(table: Any, use: Any = None, ignore: Any = None, categorical: Any = None) -> Frame:
    """The frame of what `as_table` gave. The lists hold names, or a matrix's positions from 0."""
    if isinstance(table, pd.DataFrame):
        frame = Frame(len(table), names=[str(name) for name in table.columns])
        frame.columns = [column_of(values) for _, values in table.items()]
        known = dict(zip(table.columns, frame.names or [], strict=True))
    else:
        frame = Frame(table.shape[0], matrix=dense(table))
        known = {position: str(position + 1) for position in range(table.shape[1])}
    frame.use = _find("use", use, known)
    frame.ignore = _find("ignore", ignore, known)
    frame.categorical = _find("categorical", categorical, known)
    if frame.matrix is not None:
        # Whoever made a matrix has chosen its columns.
        frame.use += set(known.values()).difference(frame.ignore)
    else:
        of_numbers = (known[name] for name, kind in table.dtypes.items() if _has_number_categories(kind))
        frame.categorical += [name for name in of_numbers if name not in frame.ignore]
    return frame


def _find(parameter: str, wanted: Any, known: dict[Any, str]) -> list[str]:
    wanted = [] if wanted is None else [wanted] if isinstance(wanted, (str, int)) else list(wanted)
    for name in wanted:
        if name not in known:
            raise ValueError(f"{parameter} has {name!r}, but X has no such column")
    return [known[name] for name in wanted]


def _is_numeric(dtype: Any) -> bool:
    return dtype.kind in "biuf"


def _has_number_categories(dtype: Any) -> bool:
    return isinstance(dtype, pd.CategoricalDtype) and _is_numeric(dtype.categories.dtype)


def column_of(values: pd.Series) -> Column:
    if values.dtype.kind == "m":
        values = values.dt.total_seconds()
    if _is_numeric(values.dtype) and values.dtype.kind != "b":
        return np.require(values.to_numpy(np.float64, na_value=np.nan), requirements=["ALIGNED"])
    # Booleans are words, as they are once pandas has saved them, so a model reads both alike.
    return coded(values)


def coded(values: Any) -> Coded:
    codes, distinct = pd.factorize(values)
    return [str(value) for value in distinct], codes.astype(np.intp, copy=False)


def extractor_of(table: Any) -> str | None:
    """How the images were measured, if `table` comes from `image_features`."""
    return table.attrs.get("extractor") if isinstance(table, pd.DataFrame) else None


def groups_of(groups: Any, n_rows: int) -> Coded | None:
    if groups is None:
        return None
    if np.shape(groups) != (n_rows,):
        raise ValueError(f"groups has the shape {np.shape(groups)}, but X has {n_rows} rows")
    names, codes = coded(pd.Series(groups))
    if (codes < 0).any():
        raise ValueError(f"row {codes.argmin()} has no group")
    return names, codes


def read_csv(content: bytes, texts: Iterable[str]) -> pd.DataFrame:
    """A table that `al` wrote, in which the columns `texts` hold users' own words."""
    types = dict.fromkeys(texts, str)
    table = pd.read_csv(io.BytesIO(content), dtype=types, keep_default_na=False, na_values=[""])
    for name in table.columns.intersection(list(types)):
        table[name] = table[name].map(_native.without_guard, na_action="ignore")
    return table


def warn_of(remarks: Iterable[str]) -> None:
    """Warns whoever called the caller."""
    for remark in remarks:
        warnings.warn(remark, UserWarning, stacklevel=3)


def as_probabilities(values: NDArray[Any]) -> NDArray[np.float64]:
    """`float32` probabilities as `float64` ones, whose sums scikit-learn's metrics hold to that precision."""
    wide = values.astype(np.float64)
    wide /= wide.sum(axis=1, keepdims=True)
    return wide
