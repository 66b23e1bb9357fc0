"""The GIL, Ctrl+C, `n_jobs` and `fork`."""

import multiprocessing
import os
import pickle
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.base import clone

from al_learn import SVC, ActiveLearner, AutoClassifier, FuzzyCMeans, simulate


@pytest.fixture
def noise():
    rng = np.random.default_rng(0)
    return rng.normal(size=(30_000, 20)).astype(np.float32), rng.integers(0, 2, 30_000)


@contextmanager
def interrupted():
    """Presses Ctrl+C soon, from a thread that can do so only while the GIL is released."""
    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)
    timer = threading.Timer(0.5, signal.raise_signal, [signal.SIGINT])
    try:
        with pytest.raises(KeyboardInterrupt):
            timer.start()
            yield
    finally:
        timer.cancel()
        signal.signal(signal.SIGINT, earlier)


# Left alone, each would run for hours.
@pytest.mark.parametrize(
    "work",
    [
        lambda X, y: SVC(kernel="linear", C=1e9, max_iter=2**60).fit(X, y),
        lambda X, y: FuzzyCMeans(20, tol=0, max_iter=2**60, on_collapse="keep").fit(X),
        lambda X, y: simulate(X, y, n_trials=100_000),
    ],
)
def test_ctrl_c_ends_long_work(noise, wine, work):
    with interrupted():
        work(*noise)
    assert SVC(probability=True).fit(*wine).score(*wine) > 0.95


def test_an_interrupted_learner_goes_on(noise):
    X, y = noise
    learner, fresh = (ActiveLearner(X, learner=SVC(kernel="linear", C=1e9)) for _ in range(2))
    learner.teach(np.arange(len(y)), y)
    with interrupted():
        learner.predict()
    learner.forget(np.arange(12, len(y)))
    fresh.teach(np.arange(12), y[:12])
    assert_array_equal(learner.query(5), fresh.query(5))


@pytest.mark.parametrize(
    "estimator", [SVC(probability=True, random_state=0), AutoClassifier(), FuzzyCMeans(10)]
)
def test_the_number_of_threads_changes_nothing(digits, estimator):
    X, y = digits[0][:400], digits[1][:400]
    one, three = (clone(estimator).set_params(n_jobs=n).fit(X, y) for n in (1, 3))
    assert pickle.dumps(one.set_params(n_jobs=3)) == pickle.dumps(three)


@pytest.mark.skipif(not os.path.isdir("/proc/self/task"), reason="threads are counted in /proc")
def test_n_jobs_is_the_number_of_threads(digits):
    before = set(os.listdir("/proc/self/task"))
    SVC(n_jobs=37).fit(*digits).predict(digits[0])
    assert len(set(os.listdir("/proc/self/task")) - before) == 37


def test_python_threads_share_a_model(digits):
    X, y = digits
    model = SVC().fit(X, y)
    with ThreadPoolExecutor(4) as threads:
        parts = list(threads.map(model.predict, [X[:1], X[1:50], X[50:1000], X[1000:]]))
    assert_array_equal(np.concatenate(parts), model.predict(X))


def test_python_threads_share_a_learner(digits):
    X, y = digits
    shared, alone = ActiveLearner(X, learner="svm"), ActiveLearner(X, learner="svm")

    def work(start):
        shared.teach(np.arange(start, start + 10), y[start : start + 10])
        shared.query(5)

    with ThreadPoolExecutor(4) as threads:
        list(threads.map(work, range(0, 120, 10)))
    alone.teach(shared.labels_.index, shared.labels_)
    assert_array_equal(shared.predict_proba(), alone.predict_proba())


def fit_and_query(X, y):
    learner = ActiveLearner(X, n_jobs=2)
    learner.teach(np.arange(30), y[:30])
    models = [SVC(n_jobs=2).fit(X[:n], y[:n]) for n in (20, 1000)]
    return [model.predict(X).tolist() for model in models], learner.query(5).tolist()


@pytest.mark.skipif(not hasattr(os, "fork"), reason="there is no fork")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_child_works_after_its_parent_has_used_threads(digits):
    expected = fit_and_query(*digits)
    with multiprocessing.get_context("fork").Pool(1) as children:
        assert children.apply_async(fit_and_query, digits).get(timeout=300) == expected
