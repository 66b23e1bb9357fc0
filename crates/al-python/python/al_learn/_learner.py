"""The live loop."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable
from functools import wraps
from typing import Any, Concatenate, ParamSpec, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.exceptions import NotFittedError

from . import _native
from ._auto import AutoClassifier
from ._callbacks import Refitted, Strategy, native_options, native_strategy
from ._frames import as_probabilities, as_table, frame_of, warn_of
from ._labels import check_present, label_array, names_of, sorting
from ._parameters import model_options, n_threads, seed_of, whole, whole_or_none, word

T = TypeVar("T")
P = ParamSpec("P")


def _locked(method: Callable[Concatenate[ActiveLearner, P], T]) -> Callable[Concatenate[ActiveLearner, P], T]:
    """Lets one thread at a time use a learner, since a label given during a fit would be lost to it."""

    @wraps(method)
    def locked(self: ActiveLearner, /, *arguments: P.args, **keywords: P.kwargs) -> T:
        with self._lock:
            return method(self, *arguments, **keywords)

    return locked


class ActiveLearner:
    """Chooses the rows of a pool to label, and learns from the answers.

    Its model depends only on the pool, the labels in their order, and the seed.

    Parameters
    ----------
    X : array, data frame or sparse matrix of shape (n_rows, n_features)
        The pool, as raw features, which are read as ``AutoClassifier`` reads them. The learner keeps a
        reference to it, so do not change it.
    strategy : str or function, default="auto"
        ``"auto"``, ``"margin"``, ``"least-confidence"``, ``"entropy"`` or ``"random"``; or a function
        from ``Candidates`` to a utility for each.
    learner : str or classifier, default="auto"
        ``"auto"``, ``"svm"`` or ``"mlp"``; or a scikit-learn classifier with ``predict_proba`` or
        ``decision_function``. That is cloned, and sees ``X`` as it was given.
    start : str, default="auto"
        How the first rows are chosen: ``"auto"``, ``"herding"``, ``"density-hybrid"``, ``"random"``, or
        by fuzzy c-means, ``"center"``, ``"border"`` or ``"hybrid"``.
    start_size : int or None, default=None
        The labels after which the strategy takes over; usually 10.
    scale : {"auto", "standard", "none"}, default="auto"
        The scaling of what the start, the strategy and a named learner see.
    use, ignore, categorical : list of columns or None, default=None
        As for ``AutoClassifier``.
    seed : int, default=0
    n_jobs : int or None, default=None
        Threads to use, which never changes a result. ``None`` is all cores, or a worker's share of them.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(500, 2))
    >>> y = np.where(X[:, 0] > X[:, 1], "right", "left")
    >>> learner = ActiveLearner(X, seed=0)
    >>> for _ in range(4):
    ...     rows = learner.query(10)
    ...     learner.teach(rows, y[rows])
    >>> bool((learner.predict() == y).mean() > 0.9)
    True
    """

    def __init__(
        self,
        X: ArrayLike,
        *,
        strategy: Strategy = "auto",
        learner: Any = "auto",
        start: str = "auto",
        start_size: int | None = None,
        scale: str = "auto",
        use: Any = None,
        ignore: Any = None,
        categorical: Any = None,
        seed: int = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.n_jobs, self._lock = n_jobs, threading.RLock()
        self._pool, self._strategy, self._learner = as_table(X), strategy, learner
        self._columns = (use, ignore, categorical)
        self._options = native_options(learner, word("scale", scale), self._pool.shape[1])
        self._settings = {
            "start": word("start", start),
            "start_size": whole_or_none("start_size", start_size),
            "scale": scale,
            "learning": self._options or model_options(scale=scale),
            "seed": seed_of(seed, "seed"),
        }
        # Classes are numbered as they first appear, so that a new one changes no other's number.
        self._classes: list[Any] = []
        self._numbers: dict[Any, int] = {}
        self._labels: dict[int, int] = {}
        self._model: AutoClassifier | None = None
        self._refitted = None if self._options else Refitted(learner, self._classes, self._pool)
        self._session: _native.Session | None = self._new_session()
        self.report_, remarks = self._session.remarks
        warn_of(remarks)

    @_locked
    def query(self, n: int = 1, exclude: ArrayLike = ()) -> NDArray[np.intp]:
        """The positions of the next ``n`` rows to label, the most valuable first, or of all that are left.

        It changes nothing: until you teach, it gives the same rows. Those in ``exclude``, which may have
        been skipped or be out for labelling, are never given.
        """
        size, excluded = whole("n", n, 0), self._positions(exclude)
        return self._run(lambda session, threads: session.propose(size, excluded, threads))

    @_locked
    def teach(self, rows: ArrayLike, labels: Any) -> None:
        """Gives each of ``rows`` its label, of any hashable type. A row that has one is corrected."""
        positions = self._positions(rows)
        if np.ndim(rows) == 0:
            labels = [labels]
        elif isinstance(labels, (str, bytes, dict, set)) or not hasattr(labels, "__len__"):
            raise TypeError(f"labels is {labels!r}, but it must be a list with a label for each row")
        given = labels if isinstance(labels, np.ndarray) else label_array(list(labels))
        if given.shape != (len(positions),):
            raise ValueError(f"there are {len(positions)} rows, but the labels have the shape {given.shape}")
        check_present(given)
        names = list(given) if given.dtype.kind in "mM" else given.tolist()
        new = [name for name in dict.fromkeys(names) if name not in self._numbers]
        if len(self._classes) + len(new) > _native.MAX_CLASSES:
            raise ValueError(f"these labels would make more than the limit of {_native.MAX_CLASSES} classes")
        self._numbers.update((name, number) for number, name in enumerate(new, len(self._classes)))
        self._classes += new
        changes = [(row, self._numbers[name]) for row, name in zip(positions, names, strict=True)]
        self._labels.update(changes)
        self._pass_on(changes)

    @_locked
    def forget(self, rows: ArrayLike) -> None:
        """Takes back the labels of ``rows``."""
        positions = self._positions(rows)
        for row in positions:
            self._labels.pop(row, None)
        self._pass_on([(row, None) for row in positions])

    @_locked
    def predict_proba(self, X: ArrayLike | None = None) -> NDArray[np.float64]:
        """The model's probabilities of shape (rows, ``classes_``), for the pool or for the rows ``X``."""
        if self._refitted:
            values = self._trained().probabilities(self._pool if X is None else X)
        elif X is not None:
            return self.classifier_.predict_proba(X)
        else:
            model = self.classifier_._model
            values = as_probabilities(self._run(lambda it, threads: it.pool_probabilities(model, threads)))
        return values[:, sorting(self._present())]

    @_locked
    def predict(self, X: ArrayLike | None = None) -> NDArray[Any]:
        """The model's class for each row of the pool, labelled or not, or for each of the rows ``X``."""
        if self._refitted:
            return self._trained().predictions(self._pool if X is None else X)
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    @property
    @_locked
    def classes_(self) -> NDArray[Any]:
        """The classes that have labels, sorted."""
        present = self._present()
        return present[sorting(present)]

    @property
    @_locked
    def labels_(self) -> pd.Series:
        """The labels by their rows' positions, in the order in which they were given."""
        names = label_array([self._classes[number] for number in self._labels.values()])
        return pd.Series(names, index=pd.Index(self._labels, dtype=np.intp, name="row"), name="label")

    @property
    @_locked
    def classifier_(self) -> Any:
        """The model of the labels so far: a fitted ``AutoClassifier``, or a fitted clone of your learner."""
        if self._refitted:
            self._check_classes(2)
            return self._trained().fitted
        if self._model is None:
            self._check_classes(1)
            present = self._present()
            model = self._run(lambda session, threads: session.model(names_of(present), threads))
            self._model = AutoClassifier(n_jobs=self.n_jobs)
            self._model._adopt(model, present, self._pool)
        return self._model

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the model as a file for ``al predict`` and ``AutoClassifier.load``."""
        if self._refitted:
            raise TypeError("a model file cannot hold a classifier of your own; pickle `classifier_`")
        self.classifier_.save(path)

    def __repr__(self) -> str:
        return f"<ActiveLearner: {len(self._labels)} of {self._pool.shape[0]} rows labelled>"

    @_locked
    def __getstate__(self) -> dict[str, Any]:
        # A warm start ends a little differently from a cold one. Taking the model makes this learner's
        # state the cold one that its copy will have, so that both go on alike.
        if self._session is not None and self._labels and not self._refitted:
            _ = self.classifier_
        return self.__dict__ | {"_session": None, "_lock": None, "_labels": dict(self._labels)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state, _lock=threading.RLock())

    def _new_session(self) -> _native.Session:
        strategy = native_strategy(self._strategy, self._classes)
        settings = self._settings | {"strategy": strategy, "own_learner": self._refitted}
        session = _native.Session(frame_of(self._pool, *self._columns), settings, n_threads(self.n_jobs))
        session.set_labels(list(self._labels.items()))
        return session

    def _run(self, method: Callable[[_native.Session, int], T]) -> T:
        """Calls the session. One that raises may be half changed, so a new one takes its place."""
        session, self._session = self._session or self._new_session(), None
        result = method(session, n_threads(self.n_jobs))
        self._session = session
        return result

    def _pass_on(self, changes: list[Any]) -> None:
        self._model = None
        if self._session is not None:
            self._session.set_labels(changes)

    def _trained(self) -> Refitted:
        assert self._refitted
        self._check_classes(1)
        self._run(_native.Session.train)
        return self._refitted

    def _present(self) -> NDArray[Any]:
        """The classes that have labels, in the order of their numbers."""
        return label_array([self._classes[number] for number in sorted(set(self._labels.values()))])

    def _check_classes(self, least: int) -> None:
        if len(self._present()) < least:
            raise NotFittedError(f"there is no model yet: teach at least {least} class(es)")

    def _positions(self, rows: Any) -> list[int]:
        given = np.asarray(list(rows) if isinstance(rows, (set, frozenset)) else rows)
        if given.size and (given.ndim > 1 or given.dtype.kind not in "iu"):
            raise TypeError(f"rows must be positions, but they are {given.dtype} of the shape {given.shape}")
        positions, n_rows = given.ravel().tolist(), self._pool.shape[0]
        for row in positions:
            if not 0 <= row < n_rows:
                raise ValueError(f"there is no row {row}: the positions go from 0 to {n_rows - 1}")
        return positions
