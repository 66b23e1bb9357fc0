"""`SVC` beside scikit-learn's own."""

import enum
import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import svm
from sklearn.datasets import make_classification
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.metrics import log_loss

from al_learn import SVC

# Both solvers get a tolerance well below this, which is for `float32` kernels.
CLOSE = {"atol": 2e-3}


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize(
    "params",
    [
        {},
        {"kernel": "linear", "C": 0.05},
        {"kernel": "poly", "degree": 2, "coef0": 1.0, "gamma": "auto"},
        {"class_weight": "balanced", "gamma": 0.02},
        {"class_weight": {0: 0.2}, "decision_function_shape": "ovo"},
    ],
)
def test_the_fitted_attributes_are_libsvms(wine, params, n_classes):
    X, y = wine[0] + 3, wine[1] % n_classes
    weights = np.random.default_rng(0).uniform(0.5, 2, len(y))
    ours, theirs = (kind(tol=1e-5, **params).fit(X, y, weights) for kind in (SVC, svm.SVC))
    for name in ("classes_", "support_", "n_support_", "support_vectors_", "shape_fit_", "fit_status_"):
        assert_array_equal(getattr(ours, name), getattr(theirs, name), name, strict=True)
    for name in ("dual_coef_", "intercept_", "class_weight_", "coef_"):
        assert hasattr(ours, name) == hasattr(theirs, name)
        assert_allclose(getattr(ours, name, 0), getattr(theirs, name, 0), err_msg=name, **CLOSE)
    assert ours.n_iter_.shape == theirs.n_iter_.shape
    assert_allclose(ours.decision_function(X), theirs.decision_function(X), **CLOSE)


def test_it_has_every_parameter_with_the_same_default():
    ours, theirs = SVC().get_params(), svm.SVC(probability=False).get_params()
    assert ours == theirs | {"n_jobs": None}


@pytest.mark.parametrize("break_ties", [False, True])
def test_predictions_are_libsvms_votes_and_the_highest_probabilities(break_ties):
    # So many overlapping classes give many tied votes.
    X, y = make_classification(3000, n_classes=15, n_informative=8, flip_y=0.2, random_state=0)
    ours = SVC(probability=True, break_ties=break_ties, random_state=0).fit(X[:300], y[:300])
    predictions, probabilities = ours.predict(X), ours.predict_proba(X)
    assert np.mean(predictions == svm.SVC(break_ties=break_ties).fit(X[:300], y[:300]).predict(X)) > 0.99
    assert_array_equal(probabilities.argmax(axis=1), predictions)
    assert_allclose(probabilities.sum(axis=1), 1, atol=1e-12)


def test_probabilities_are_calibrated(digits):
    X, y = digits
    y = np.where(np.random.default_rng(0).random(len(y)) < 0.2, np.roll(y, 7), y)
    probabilities = SVC(probability=True, random_state=0).fit(X[::2], y[::2]).predict_proba(X[1::2])
    accuracy = np.mean(probabilities.argmax(axis=1) == y[1::2])
    assert abs(probabilities.max(axis=1).mean() - accuracy) < 0.06


def test_rows_of_no_weight_have_no_say_in_the_calibration(wine):
    X, y = wine
    wrong = np.r_[y, (y + 1) % 3], np.r_[np.ones(len(y)), np.zeros(len(y))]
    model = SVC(probability=True, random_state=0).fit(np.r_[X, X + 0.01], *wrong)
    assert log_loss(y, model.predict_proba(X)) < 0.1


@pytest.mark.parametrize("absent", [0, 1, 2])
def test_a_class_of_no_weight_keeps_its_column_and_is_never_predicted(wine, absent):
    X, y = wine
    model = SVC(probability=True, gamma=0.1).fit(X, y, y != absent)
    assert_array_equal(model.predict(X), SVC(gamma=0.1).fit(X[y != absent], y[y != absent]).predict(X))
    assert not model.predict_proba(X)[:, absent].any()
    assert_array_equal(model.decision_function(X).argmax(axis=1), model.predict(X))


class Colour(enum.Enum):
    RED, GREEN, BLUE = range(3)


@pytest.mark.parametrize(
    "names",
    [
        ["NA", "na", " "],
        [-1, 7, 2**40],
        [(1, "a"), (1, "b"), (0, "c")],
        [1, "1", 2.5],
        list(Colour),
        list(pd.date_range("2020-01-01", periods=3)),
    ],
)
@pytest.mark.parametrize("container", [list, pd.Series, lambda labels: pd.Series(labels, dtype="category")])
def test_labels_come_back_as_they_were_given(wine, names, container):
    X, y = wine
    predictions = SVC(C=100).fit(X, container([names[code] for code in y])).predict(X)
    assert list(predictions) == [names[code] for code in y]


@pytest.mark.parametrize("kernel", ["rbf", "linear"])
def test_values_far_from_zero_keep_their_precision(wine, kernel):
    X, y = wine
    near, far = (SVC(kernel=kernel, tol=1e-5).fit(X + shift, y) for shift in (0, 1.7e9))
    assert_allclose(far.decision_function(X + 1.7e9), near.decision_function(X), **CLOSE)


def test_every_layout_and_type_gives_the_same_model(wine):
    X, y = np.round(wine[0] * 8).astype(np.float32), wine[1]
    unaligned = np.frombuffer(b"\0" + X.tobytes(), np.float32, offset=1).reshape(X.shape)
    expected = SVC(gamma=0.001).fit(X, y).decision_function(X)
    for same in (
        np.asfortranarray(X),
        X[::-1, ::-1].copy()[::-1, ::-1],
        X.astype(">f8"),
        X.astype(int),
        X.tolist(),
        unaligned,
        pd.DataFrame(X).add_prefix("x"),
        sparse.coo_array(X),
    ):
        assert_array_equal(SVC(gamma=0.001).fit(same, y).decision_function(same), expected)


@pytest.mark.parametrize("params", [{}, {"gamma": 5.0}, {"kernel": "linear"}, {"kernel": "poly"}], ids=str)
def test_a_row_alone_gets_the_same_bits_as_among_others(digits, wine, params):
    for X, y in (wine, (digits[0][:300] > 0.8, digits[1][:300])):
        model = SVC(decision_function_shape="ovo", **params).fit(X, y)
        alone = [model.decision_function(row[None])[0] for row in X[:10]]
        assert_array_equal(alone, model.decision_function(X)[:10])


def test_float32_is_not_copied():
    X = np.random.default_rng(0).normal(size=(20_000, 100)).astype(np.float32)
    X[::2] += 5
    y = np.arange(len(X)) % 2
    tracemalloc.start()
    SVC().fit(X, y).predict(X)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < X.nbytes / 4


def test_a_huge_sparse_matrix_is_refused_for_fitting_and_predicted_in_blocks():
    X = sparse.eye(30_000, 10_000, format="csr")
    with pytest.raises(ValueError, match="30,000 x 10,000.*limit"):
        SVC().fit(X, np.arange(30_000) % 2)
    assert_array_equal(SVC(gamma=1).fit(X[:2], [0, 1]).predict(X)[:2], [0, 1])


@pytest.mark.parametrize(
    "params",
    [
        {"kernel": "sigmoid"},
        {"kernel": "precomputed"},
        {"kernel": np.dot},
        {"shrinking": False},
        {"C": 0},
        {"C": "1"},
        {"C": 1e13},
        {"gamma": 10**400},
        {"C": np.nan},
        {"gamma": 0},
        {"gamma": "large"},
        {"kernel": "poly", "degree": 0},
        {"kernel": "poly", "degree": 2**40},
        {"tol": -1},
        {"cache_size": np.nan},
        {"max_iter": -2},
        {"class_weight": {5: 1}},
        {"class_weight": {0: -1}},
        {"class_weight": [1, 2]},
        {"probability": "yes"},
        {"probability": True, "random_state": -1},
        {"decision_function_shape": None},
        {"n_jobs": 0},
        {"n_jobs": 10**6},
    ],
    ids=lambda params: str(params)[:40],
)
def test_what_is_wrong_or_unsupported_raises(wine, params):
    with pytest.raises((ValueError, TypeError)):
        SVC(**params).fit(*wine)


def test_bad_data_raises_and_leaves_no_model(wine):
    X, y = wine
    for arguments in [
        (np.where(X > 3, np.nan, X), y),
        (X * 1e200, y),
        (X[:0], y[:0]),
        (X, y[1:]),
        (X, np.zeros_like(y)),
        (X, X[:, 0]),
        (X, [None, *y[1:]]),
        (X, y, np.full(len(y), np.inf)),
        (np.zeros((1001, 1)), np.arange(1001)),
    ]:
        model = SVC().fit(X, y)
        with pytest.raises(ValueError):
            model.fit(*arguments)
        with pytest.raises(NotFittedError):
            model.predict(X)


def test_a_fit_that_is_cut_short_says_so(wine, capsys):
    with pytest.warns(ConvergenceWarning):
        model = SVC(max_iter=2, verbose=True).fit(*wine)
    assert (model.fit_status_, model.n_iter_.tolist()) == (1, [2, 2, 2])
    assert "3 pairs, 6 steps" in capsys.readouterr().out


@pytest.mark.parametrize("protocol", [0, pickle.HIGHEST_PROTOCOL])
def test_a_pickle_predicts_the_same(wine, protocol):
    X, y = wine
    model = SVC(probability=True).fit(X + 1e9, y)
    copy = pickle.loads(pickle.dumps(model, protocol))
    assert_array_equal(copy.predict_proba(X + 1e9), model.predict_proba(X + 1e9))
