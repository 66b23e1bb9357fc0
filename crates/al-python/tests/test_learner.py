"""The live loop."""

import copy
import pickle
import threading

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import svm
from sklearn.compose import make_column_transformer
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from al_learn import SVC, ActiveLearner, AutoClassifier


def run(learner, y, n_rounds, size=10):
    for _ in range(n_rounds):
        rows = learner.query(size)
        learner.teach(rows, y[rows])
    return learner


def margin(candidates):
    return -np.diff(np.sort(np.c_[np.zeros(len(candidates.rows)), candidates.probabilities])[:, -2:]).ravel()


def test_auto_needs_fewer_labels_than_random_rows(digits):
    X, y = digits
    auto, random = (run(ActiveLearner(X, strategy=name, start=name), y, 6) for name in ("auto", "random"))
    assert np.mean(auto.predict() == y) > max(0.8, np.mean(random.predict() == y))


def test_a_raw_frame_gives_a_model_for_new_rows_and_for_al(al, seeds):
    X, y = seeds
    learner = run(ActiveLearner(X, ignore=["id"]), y, 5)
    assert np.mean(learner.predict() == y) > 0.9
    assert_array_equal(learner.predict_proba(X[:20]), learner.predict_proba()[:20])
    learner.save("model.json")
    X.to_csv("pool.csv", index=False)
    al("predict", "model.json", "pool.csv", "-o", "predictions.csv")
    assert_array_equal(pd.read_csv("predictions.csv")["prediction"], learner.predict())
    assert_array_equal(AutoClassifier.load("model.json").predict_proba(X), learner.predict_proba())


def test_a_sparse_pool_is_like_a_dense_one(digits):
    X, y = digits[0][:300], digits[1]
    dense, thin = (run(ActiveLearner(pool), y, 3) for pool in (X, sparse.csc_array(X)))
    assert dense.labels_.equals(thin.labels_)


@pytest.mark.parametrize("learner", ["auto", "svm", SVC(C=10), LogisticRegression()], ids=str)
@pytest.mark.parametrize("strategy", ["auto", margin])
def test_a_pickle_goes_on_as_the_original_does(wine, learner, strategy):
    X, y = wine
    original = run(ActiveLearner(X, learner=learner, strategy=strategy), y, 4, 5)
    copies = [pickle.loads(pickle.dumps(original)), copy.deepcopy(original)]
    run(original, y, 2, 5)
    for other in copies:
        assert run(other, y, 2, 5).labels_.equals(original.labels_)
        assert_array_equal(other.predict_proba(), original.predict_proba())


def test_corrections_leave_no_trace(wine):
    X, y = wine
    rows, names = np.arange(0, 178, 7), np.array(["c", "b", "a"])
    careful, hasty = ActiveLearner(X), ActiveLearner(X)
    careful.teach(rows, names[y[rows]])
    hasty.teach([*rows, 1], [*names[y[rows[:-1]]], "typo", "slip"])
    hasty.query(3)
    hasty.teach(rows[-1], "a")
    hasty.forget([1])
    assert hasty.classes_.tolist() == ["a", "b", "c"]
    assert_array_equal(hasty.predict_proba(), careful.predict_proba())


def test_a_query_never_gives_labelled_or_excluded_rows(wine):
    learner = run(ActiveLearner(wine[0]), wine[1], 2)
    rows = learner.query(10**9, exclude=learner.query(5))
    assert sorted([*rows, *learner.query(5), *learner.labels_.index]) == list(range(178))


def test_a_function_chooses_as_the_built_in_strategy_of_its_kind(wine):
    X, y = wine
    own, built_in = (run(ActiveLearner(X, strategy=it, learner="svm"), y, 4) for it in (margin, "margin"))
    assert own.labels_.equals(built_in.labels_)


def test_a_function_is_given_matching_arrays_on_the_callers_thread(wine):
    X, y = wine[0], np.array(["z", "y", "x"])[wine[1]]
    seen = []

    def last_rows(candidates):
        seen.append((candidates, threading.current_thread()))
        return candidates.rows

    learner = ActiveLearner(X, strategy=last_rows, scale="none")
    learner.teach(np.arange(0, 170, 5), y[:170:5])
    assert learner.query(2).tolist() == [177, 176]
    ((given, thread),) = seen
    assert thread is threading.current_thread()
    assert_array_equal(given.features, X[given.rows].astype(np.float32))
    assert_array_equal(given.labelled_features, X[given.labelled_rows].astype(np.float32))
    assert_array_equal(given.labels, y[given.labelled_rows])
    assert np.mean(given.classes[given.probabilities.argmax(axis=1)] == y[given.rows]) > 0.9


def test_a_classifier_of_ones_own_sees_the_frame_as_it_was_given(seeds):
    X, y = seeds
    columns = make_column_transformer(
        (OneHotEncoder(handle_unknown="ignore"), ["husk"]), ("passthrough", ["length"])
    )
    pipeline = make_pipeline(columns, LogisticRegression(class_weight="balanced"))
    learner = run(ActiveLearner(X, learner=pipeline, strategy="least_confidence", ignore=["id"]), y, 3)
    rows = np.sort(learner.labels_.index)
    expected = pipeline.fit(X.iloc[rows], y[rows]).predict_proba(X)
    assert_allclose(learner.predict_proba(), expected)
    doubts = pd.Series(expected.max(axis=1)).drop(rows)
    assert_array_equal(learner.query(3), doubts.nsmallest(3).index)


@pytest.mark.parametrize("classifier", [svm.SVC(), SVC(kernel="poly", coef0=1.0)])
def test_decision_values_are_enough_to_choose_by(wine, classifier):
    X, y = wine
    learner = ActiveLearner(X, learner=classifier, start_size=1)
    learner.teach(0, y[0])
    assert (learner.predict() == y[0]).all()
    assert np.mean(run(learner, y, 5).predict() == y) > 0.9


@pytest.mark.parametrize(
    ("strategy", "error"),
    [
        (lambda it: 1 / 0, ZeroDivisionError),
        (lambda it: [1], ValueError),
        (lambda it: it.rows * np.nan, ValueError),
    ],
)
def test_a_strategys_fault_reaches_the_caller_and_loses_no_label(wine, strategy, error):
    learner = run(ActiveLearner(wine[0], strategy=strategy), wine[1], 1)
    with pytest.raises(error):
        learner.query()
    assert len(learner.labels_) == 10 and len(learner.predict()) == 178


def test_bad_calls_raise_and_change_nothing(wine):
    learner = ActiveLearner(wine[0])
    for rows, labels in [
        ([0, 178], "ab"),
        ([0, 178], [1, 2]),
        ([0, -1], [1, 2]),
        ([0.0], [1]),
        ([True], [1]),
        ([0, 1], [1]),
        ([0, 1], [1, None]),
        ([0, 1], [1, np.nan]),
        ([0, 1], [1, [2]]),
    ]:
        with pytest.raises((ValueError, TypeError)):
            learner.teach(rows, labels)
    with pytest.raises(NotFittedError):
        learner.predict()
    with pytest.raises(ValueError):
        learner.query(-1)
    for params in [{"strategy": "best"}, {"strategy": 3}, {"learner": SVC}, {"start": "x"}, {"seed": -1}]:
        with pytest.raises((ValueError, TypeError)):
            ActiveLearner(wine[0], **params)
