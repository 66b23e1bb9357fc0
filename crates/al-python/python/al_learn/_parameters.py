"""Checks of parameters, and their forms for the native module."""

import os
from collections.abc import Collection
from functools import cache
from numbers import Integral, Real
from typing import Any

import joblib
import numpy as np
from sklearn.utils import check_random_state

MAX_THREADS = 1024
_MAX_WHOLE = 2**63 - 1


def whole(name: str, value: Any, least: int = 1, most: int = _MAX_WHOLE) -> int:
    """`value`, if it is a whole number within the bounds."""
    # The exact types come first, since the abstract ones take a microsecond each.
    if type(value) is not int and (isinstance(value, bool) or not isinstance(value, Integral)):
        raise TypeError(f"{name} is {value!r}, but it must be a whole number")
    if not least <= int(value) <= most:
        raise ValueError(f"{name} is {value}, but it must be from {least} to {most}")
    return int(value)


def whole_or_none(name: str, value: Any) -> int | None:
    return None if value is None else whole(name, value)


def number(name: str, value: Any) -> float:
    """`value`, if it is a number. Its range is for the crate that takes it to check."""
    if type(value) is float:
        return value
    if not isinstance(value, Real):
        raise TypeError(f"{name} is {value!r}, but it must be a number")
    try:
        return float(value)
    except OverflowError:
        raise ValueError(f"{name} is too large for a float") from None


def flag(name: str, value: Any) -> bool:
    if not isinstance(value, (bool, np.bool_)):
        raise TypeError(f"{name} is {value!r}, but it must be True or False")
    return bool(value)


def one_of(name: str, value: Any, choices: Collection[str]) -> str:
    if not (isinstance(value, str) and value in choices):
        raise ValueError(f"{name} is {value!r}, but it must be one of {', '.join(map(repr, choices))}")
    return value


def word(name: str, value: Any) -> str:
    """`value`, if it is a string. The native module knows which strings there are."""
    if not isinstance(value, str):
        raise TypeError(f"{name} is {value!r}, but it must be a string")
    return value


def seed_of(random_state: Any, name: str = "random_state") -> int:
    """A whole number is the seed itself, as `--seed` is for `al`."""
    if isinstance(random_state, Integral):
        return whole(name, random_state, 0, 2**64 - 1)
    return int(check_random_state(random_state).randint(2**31 - 1))


def n_threads(n_jobs: Any) -> int:
    """The threads for `n_jobs`. Negative numbers count back from all cores, as they do for joblib."""
    if n_jobs is None:
        return _usual_threads()
    if whole("n_jobs", n_jobs, -MAX_THREADS, MAX_THREADS) == 0:
        raise ValueError("n_jobs is 0, but it must be above or below that, or None")
    return int(n_jobs if n_jobs > 0 else max(_n_cores() + 1 + n_jobs, 1))


@cache
def _n_cores() -> int:
    return joblib.cpu_count()


@cache
def _usual_threads() -> int:
    # joblib and Dask give each of their worker processes its share of the cores by the second.
    for variable in ("RAYON_NUM_THREADS", "OMP_NUM_THREADS"):
        limit = os.environ.get(variable, "")
        if limit.isdecimal() and int(limit) > 0:
            return min(int(limit), MAX_THREADS)
    return _n_cores()


def model_options(
    learner: Any = "auto",
    scale: Any = "auto",
    kernel: Any = "rbf",
    C: Any = None,
    gamma: Any = None,
    class_weight: Any = None,
) -> dict[str, Any]:
    """The model options of `al train`."""
    scales_gamma = isinstance(gamma, str) and one_of("gamma", gamma, ["scale"]) == "scale"
    weighing = "none" if class_weight is None else one_of("class_weight", class_weight, ["balanced"])
    return {
        "learner": word("learner", learner),
        "scale": word("scale", scale),
        "kernel": word("kernel", kernel),
        "c": None if C is None else number("C", C),
        "gamma": None if gamma is None or scales_gamma else number("gamma", gamma),
        "scales_gamma": scales_gamma,
        "class_weight": weighing,
    }
