"""Labels of any type, as the class numbers that the native module takes."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.utils import compute_class_weight
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import column_or_1d

from ._parameters import number, one_of


def encode(y: Any, n_rows: int) -> tuple[NDArray[Any], NDArray[np.intp]]:
    """The sorted classes, of which there are at least two, and each row's index into them."""
    if not (type(y) is np.ndarray and y.ndim == 1 and y.dtype.kind in "biuU"):
        y = _checked(y)
    if len(y) != n_rows:
        raise ValueError(f"X has {n_rows} rows and y has {len(y)} labels: inconsistent numbers of samples")
    if y.dtype == object:
        codes, classes = pd.factorize(y)
        order = sorting(classes)
        classes, codes = classes[order], np.argsort(order)[codes]
    else:
        ordered = np.sort(y)
        classes = np.concatenate((ordered[:1], ordered[1:][ordered[1:] != ordered[:-1]]))
        codes = classes.searchsorted(y)
    if len(classes) < 2:
        raise ValueError(f"y has {len(classes)} class, but at least two are needed")
    return classes, codes


def _checked(y: Any) -> NDArray[Any]:
    if y is None:
        raise ValueError("this requires y to be passed, but the target y is None")
    if isinstance(y, (list, tuple)) and not any(isinstance(label, (list, np.ndarray)) for label in y):
        y = label_array(y)
    # scikit-learn would turn pandas' nullable integers and booleans into floats.
    y = column_or_1d(y.to_numpy() if isinstance(y, pd.Series) else y, warn=True)
    check_present(y)
    if y.dtype.kind in "fc":
        check_classification_targets(y)
    return y


def check_present(labels: NDArray[Any]) -> None:
    """Fails if a label is `None`, NaN or the like."""
    if labels.dtype.kind not in "biuU" and (missing := pd.isna(labels)).any():
        raise ValueError(f"label {missing.argmax()} is missing (None or NaN); leave out the unlabelled rows")


def label_array(labels: Sequence[Any]) -> NDArray[Any]:
    """An array of just these labels. NumPy alone would make strings of `[1, "a"]`, and rows of tuples."""
    for kinds in (str, (bool, np.bool_), (int, float, np.number)):
        if all(isinstance(label, kinds) and _is_plain(label) for label in labels):
            return np.array(labels)
    return np.fromiter(labels, object, len(labels))


def _is_plain(label: Any) -> bool:
    return type(label) in (str, bool, int, float) or isinstance(label, np.generic)


def sorting(classes: NDArray[Any]) -> NDArray[np.intp]:
    """The order that sorts `classes`: by their text, if they cannot be compared."""
    try:
        return np.argsort(classes, kind="stable")
    except TypeError:
        return np.argsort([repr(name) for name in classes], kind="stable")


def weights_of_classes(
    class_weight: Any, classes: NDArray[Any], codes: NDArray[np.intp]
) -> NDArray[np.float64]:
    """The weight of each of `classes`, from a dict or "balanced"."""
    if not isinstance(class_weight, dict):
        one_of("class_weight", class_weight, ["balanced"])
        return compute_class_weight("balanced", classes=np.arange(len(classes)), y=codes)
    # A fold may lack a class that has a weight. If other classes have none, a name is probably wrong.
    present = set(classes)
    unknown = [name for name in class_weight if name not in present]
    if unknown and not present.issubset(class_weight):
        raise ValueError(f"class_weight has {unknown}, but y has no such classes")
    weights = np.array([number("a class weight", class_weight.get(name, 1.0)) for name in classes])
    if not (np.isfinite(weights) & (weights >= 0)).all():
        raise ValueError(f"class_weight is {class_weight}, but each weight must be finite and at least 0")
    return weights


def names_of(classes: Iterable[Any]) -> list[str]:
    """What a model file calls `classes`."""
    return [str(name) for name in classes]


def classes_called(names: list[str]) -> NDArray[Any]:
    """The classes of a model file: whole numbers if all are written as such, and otherwise strings."""
    try:
        numbers = [int(name) for name in names]
    except ValueError:
        return np.array(names)
    return np.array(numbers if names_of(numbers) == names else names)
