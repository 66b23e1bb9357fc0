"""`FuzzyCMeans` against its equations."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist

from al_learn import FuzzyCMeans


@pytest.mark.parametrize("shift", [0, 1e9])
def test_centres_and_memberships_are_a_fixed_point(wine, shift):
    X = wine[0] + shift
    model = FuzzyCMeans(3, on_collapse="keep", max_iter=1000).fit(X)
    squares = cdist(X, model.cluster_centers_, "sqeuclidean")
    memberships = 1 / squares / (1 / squares).sum(axis=1, keepdims=True)
    weights = memberships**2
    # The fit stops at steps of 1e-5, in `float32`.
    assert_allclose(model.memberships_, memberships, atol=1e-4)
    assert_allclose(
        model.cluster_centers_ - shift, weights.T @ wine[0] / weights.sum(axis=0)[:, None], atol=1e-4
    )
    assert model.objective_ == pytest.approx((weights * squares).sum(), rel=1e-4)
    assert_array_equal(model.memberships(X), model.memberships_)


def test_selectors_take_the_surest_and_the_least_sure_rows(wine):
    model = pickle.loads(pickle.dumps(FuzzyCMeans(3).fit(wine[0])))
    gaps = np.diff(np.sort(model.memberships_)[:, -2:]).ravel()
    assert set(model.select(3, "center")) == set(model.memberships_.argmax(axis=0))
    assert_array_equal(model.select(3, "border"), gaps.argsort()[:3])
    assert_array_equal(model.select(6), [*model.select(3, "center"), *model.select(3, "border")])
    assert sorted(model.select(10**9)) == list(range(len(gaps)))


@pytest.mark.parametrize(
    "params", [{"n_clusters": 0}, {"n_clusters": 500}, {"fuzziness": 1}, {"init": [[0.0]]}, {"init": "far"}]
)
def test_bad_parameters_raise(wine, params):
    with pytest.raises(ValueError):
        FuzzyCMeans(**params).fit(wine[0])
