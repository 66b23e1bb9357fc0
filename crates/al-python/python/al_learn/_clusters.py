"""Fuzzy c-means, and Yuan et al.'s ways of choosing the first rows to label."""

from __future__ import annotations

from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from . import _native
from ._frames import as_probabilities
from ._matrices import as_matrix, as_matrix_for
from ._parameters import n_threads, number, one_of, seed_of, whole
from ._sparse import dense, map_rows


class FuzzyCMeans(ClusterMixin, BaseEstimator):
    """Fuzzy c-means by Euclidean distance, so scale the features first.

    Parameters
    ----------
    n_clusters : int, default=2
    fuzziness : float, default=2.0
        The exponent ``m``, above 1 and at most 10.
    init : "spread", "random" or array of shape (n_clusters, n_features), default="spread"
        Where the centres begin: far apart, at the means under random memberships, or at these points.
    on_collapse : {"lower-fuzziness", "keep"}, default="lower-fuzziness"
        What to do when centres run together, as they do at ``m = 2`` with many features.
    tol : float, default=1e-5
        The fit ends once all centres together move no farther than this.
    max_iter : int, default=100
    random_state : int, RandomState or None, default=0
    n_jobs : int or None, default=None
        Threads to use, which never changes a result. ``None`` is all cores, or a worker's share of them.

    Attributes
    ----------
    cluster_centers_ : ndarray of shape (n_clusters, n_features)
    memberships_ : ndarray of shape (n_rows, n_clusters)
    labels_ : ndarray of shape (n_rows,)
        The cluster of each row's highest membership.
    fuzziness_ : float
        The ``m`` that was used.
    objective_, partition_coefficient_ : float
        The weighted sum of squared distances; and the mean of ``sum(u**2)``, which is 1 for crisp clusters.
    n_iter_ : int
    converged_ : bool

    Examples
    --------
    >>> clusters = FuzzyCMeans(2).fit([[0], [1], [2], [5.1], [8], [9], [10]])
    >>> clusters.select(1, "border").tolist()
    [3]
    """

    def __init__(
        self,
        n_clusters: int = 2,
        *,
        fuzziness: float = 2.0,
        init: Literal["spread", "random"] | ArrayLike = "spread",
        on_collapse: Literal["lower-fuzziness", "keep"] = "lower-fuzziness",
        tol: float = 1e-5,
        max_iter: int = 100,
        random_state: int | np.random.RandomState | None = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.fuzziness = fuzziness
        self.init = init
        self.on_collapse = on_collapse
        self.tol = tol
        self.max_iter = max_iter
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: ArrayLike, y: Any = None) -> FuzzyCMeans:
        """Clusters the rows of ``X``. ``y`` is there for pipelines, and plays no part."""
        self.__dict__.pop("_clusters", None)
        start = one_of("init", self.init, ["spread", "random"]) if isinstance(self.init, str) else None
        settings = {
            "n_clusters": whole("n_clusters", self.n_clusters),
            "fuzziness": number("fuzziness", self.fuzziness),
            "tolerance": number("tol", self.tol),
            "max_iterations": whole("max_iter", self.max_iter),
            "starts_at_random": start == "random",
            "lowers_fuzziness": one_of("on_collapse", self.on_collapse, ["lower-fuzziness", "keep"])
            != "keep",
            "seed": seed_of(self.random_state),
        }
        rows = dense(as_matrix_for(self, X, reset=True))
        if len(rows) < self.n_clusters:
            raise ValueError(
                f"n_samples={len(rows)}, but there must be at least {self.n_clusters}, one a cluster"
            )
        centres = None if start else dense(as_matrix(self.init))
        clusters = _native.Clusters.fit(rows, centres, settings, n_threads(self.n_jobs))
        self.cluster_centers_ = clusters.centres()
        self.memberships_ = as_probabilities(clusters.memberships(None, 1))
        self.labels_ = self.memberships_.argmax(axis=1)
        figures = clusters.figures()
        self.objective_, self.partition_coefficient_, self.fuzziness_, self.n_iter_, self.converged_ = figures
        self._clusters = clusters
        return self

    def memberships(self, X: ArrayLike) -> NDArray[np.float64]:
        """The memberships of new rows, of shape (rows, clusters). The centres do not move."""
        check_is_fitted(self)
        rows = as_matrix_for(self, X, reset=False)
        return as_probabilities(map_rows(self._clusters.memberships, rows, n_threads(self.n_jobs)))

    def predict(self, X: ArrayLike) -> NDArray[np.intp]:
        """The cluster of each row's highest membership."""
        return self.memberships(X).argmax(axis=1)

    def select(
        self, n: int, method: Literal["center", "centre", "border", "hybrid"] = "hybrid"
    ) -> NDArray[np.intp]:
        """The positions of ``n`` of the clustered rows to label, the most valuable first (Yuan et al. 2011).

        ``"center"`` takes the highest memberships from each cluster in turn, ``"border"`` the rows whose
        two highest memberships are closest, and ``"hybrid"`` half of each.
        """
        check_is_fitted(self)
        shares = {"center": 1.0, "centre": 1.0, "border": 0.0, "hybrid": 0.5}
        size = min(whole("n", n, 0), len(self.labels_))
        return self._clusters.select(size, shares[one_of("method", method, shares)], n_threads(self.n_jobs))

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_clusters")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags
