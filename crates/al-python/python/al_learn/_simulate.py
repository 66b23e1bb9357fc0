"""``al simulate``, with users' own strategies."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
from numpy.typing import ArrayLike

from . import _native
from ._callbacks import Refitted, Strategy, native_options, native_strategy
from ._frames import as_table, frame_of, groups_of, read_csv, warn_of
from ._labels import encode, names_of
from ._parameters import model_options, n_threads, seed_of, whole, whole_or_none, word

_TABLES = ("curves", "means", "differences", "bought", "held_out")


@dataclass(frozen=True, eq=False)
class Simulation:
    """The results of ``simulate``: the tables and the plot of ``al simulate``. A notebook shows the plot.

    Attributes
    ----------
    curves : DataFrame
        The accuracy and macro-F1 of each strategy, trial and number of labels.
    means : DataFrame
        Each strategy's mean accuracy at each number of labels, with its 95% interval.
    differences : DataFrame
        For every two strategies, the paired gain in accuracy and the labels saved, with intervals.
    bought, held_out : DataFrame
        The rows that each strategy bought, and that each trial tested on. ``id`` is a position in ``X``.
    svg : str
        The learning curves.
    """

    curves: pd.DataFrame = field(repr=False)
    means: pd.DataFrame = field(repr=False)
    differences: pd.DataFrame
    bought: pd.DataFrame = field(repr=False)
    held_out: pd.DataFrame = field(repr=False)
    svg: str = field(repr=False)

    def save_plot(self, path: str | os.PathLike[str]) -> None:
        """Writes the learning curves to an ``.svg`` file."""
        if Path(path).suffix.lower() != ".svg":
            raise ValueError(f"the plot is SVG, so its name must end in .svg, but it is {path}")
        Path(path).write_text(self.svg, encoding="utf-8")

    def _repr_svg_(self) -> str:
        return self.svg


def simulate(
    X: ArrayLike,
    y: ArrayLike,
    strategies: Strategy | Sequence[Strategy] | Mapping[str, Strategy] = ("auto", "random"),
    *,
    learner: Any = "auto",
    start: str = "auto",
    start_size: int | None = None,
    batch_size: int | None = None,
    budget: int | None = None,
    n_trials: int = 10,
    test_size: int | None = None,
    groups: ArrayLike | None = None,
    scale: str = "auto",
    use: Any = None,
    ignore: Any = None,
    categorical: Any = None,
    seed: int = 0,
    n_jobs: int | None = None,
) -> Simulation:
    """Compares strategies on labelled data, whose labels are revealed as they are asked for.

    Within a trial, all strategies share the split, the first labels and the learner.

    Parameters
    ----------
    X, y
        Raw features and labels, as for ``AutoClassifier``.
    strategies : strategy, list or dict, default=("auto", "random")
        Names or functions, as for ``ActiveLearner``; a dict gives them names of its own. A single one is
        compared with ``"auto"`` and ``"random"``.
    learner : str or classifier, default="auto"
        As for ``ActiveLearner``, but a classifier sees the features after encoding and ``scale``.
    batch_size : int or None, default=None
        Labels a round; usually a twentieth of the budget, from 1 to 10.
    budget : int or None, default=None
        Labels in all; usually half the pool, up to 500.
    n_trials : int, default=10
    test_size : int or None, default=None
        Rows that each trial holds out; usually a quarter, up to 2,000.
    groups : array of shape (n_rows,) or None, default=None
        Rows with the same one stay on one side of each split, as equal rows do.
    start, start_size, scale, use, ignore, categorical, seed, n_jobs
        As for ``ActiveLearner``.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> def doubt(candidates):
    ...     return -candidates.probabilities.max(axis=1)
    >>> result = simulate(*load_iris(return_X_y=True), doubt, budget=20, n_trials=2)
    >>> result.means["strategy"].unique().tolist()
    ['doubt', 'auto', 'random']
    """
    table = as_table(X)
    frame = frame_of(table, use, ignore, categorical)
    classes, codes = encode(y, frame.n_rows)
    known = list(classes)
    options = native_options(learner, scale, table.shape[1])
    settings = {
        "strategies": [(name, native_strategy(it, known)) for name, it in _named(strategies).items()],
        "start": word("start", start),
        "start_size": whole_or_none("start_size", start_size),
        "batch_size": whole_or_none("batch_size", batch_size),
        "budget": whole_or_none("budget", budget),
        "test_size": whole_or_none("test_size", test_size),
        "n_trials": whole("n_trials", n_trials),
        "learning": (options or model_options()) | {"scale": word("scale", scale)},
        "own_learner": None if options else partial(Refitted, learner, known),
        "seed": seed_of(seed, "seed"),
    }
    labels = (names_of(classes), codes)
    files, remarks = _native.simulate(
        frame, labels, groups_of(groups, frame.n_rows), settings, n_threads(n_jobs)
    )
    warn_of(remarks)
    tables = {name: read_csv(files[f"{name}.csv"], ["strategy", "baseline"]) for name in _TABLES}
    return Simulation(**tables, svg=files["curves.svg"].decode())


def _named(strategies: Any) -> dict[str, Strategy]:
    if isinstance(strategies, Mapping):
        return {word("a strategy's name", name): strategy for name, strategy in strategies.items()}
    if isinstance(strategies, str) or callable(strategies):
        strategies = [strategies, *(name for name in ("auto", "random") if name != strategies)]
    named: dict[str, Strategy] = {}
    for strategy in strategies:
        name = (
            strategy if isinstance(strategy, str) else getattr(strategy, "__name__", type(strategy).__name__)
        )
        if name in named:
            raise ValueError(f"two strategies are called {name!r}; give them names of their own in a dict")
        named[name] = strategy
    return named
