"""The estimators under scikit-learn's checks, and inside other libraries."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.metrics import adjusted_rand_score
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from al_learn import SVC, ActiveLearner, AutoClassifier, FuzzyCMeans

CLASSIFIERS = [SVC(probability=True, random_state=0), AutoClassifier()]


def failed_by_scikit_learns_own(estimator):
    reason = "it asks for 1e-7, and the solver stops at its tolerance"
    kinds = ["dense", "sparse"] if isinstance(estimator, SVC) else []
    return {f"check_sample_weight_equivalence_on_{kind}_data": reason for kind in kinds}


@parametrize_with_checks(
    [SVC(), SVC(kernel="linear"), *CLASSIFIERS, FuzzyCMeans()],
    expected_failed_checks=failed_by_scikit_learns_own,
)
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("classifier", CLASSIFIERS)
def test_a_pipeline_is_searched_in_two_processes(wine, classifier):
    pipeline = make_pipeline(StandardScaler(), classifier)
    grid = {f"{pipeline.steps[-1][0]}__C": [1.0, 10.0]}
    one, two = (GridSearchCV(pipeline, grid, cv=3, n_jobs=n_jobs).fit(*wine) for n_jobs in (1, 2))
    assert_array_equal(one.cv_results_["mean_test_score"], two.cv_results_["mean_test_score"])
    assert two.best_score_ > 0.9


def test_clusters_are_searched_in_a_pipeline(wine):
    pipeline = make_pipeline(StandardScaler(), FuzzyCMeans())
    grid = {"fuzzycmeans__n_clusters": [2, 3, 8]}
    rows = np.arange(len(wine[1]))
    search = GridSearchCV(
        pipeline, grid, scoring="adjusted_rand_score", cv=[(rows[::2], rows[1::2])], n_jobs=2
    )
    assert adjusted_rand_score(wine[1], search.fit(*wine).predict(wine[0])) > 0.85


@pytest.mark.parametrize("classifier", [SVC(), AutoClassifier()])
def test_calibration(wine, classifier):
    assert CalibratedClassifierCV(classifier, cv=3).fit(*wine).score(*wine) > 0.95


@pytest.mark.parametrize("classifier", CLASSIFIERS)
def test_scikit_activeml(wine, classifier):
    from skactiveml.classifier import SklearnClassifier
    from skactiveml.pool import UncertaintySampling

    X, y = wine
    wrapper = SklearnClassifier(classifier, classes=[0, 1, 2], random_state=0)
    known = np.where(np.arange(len(y)) % 30 == 0, y, np.nan)
    for _ in range(15):
        rows = UncertaintySampling(random_state=0).query(X, known, wrapper)
        known[rows] = y[rows]
    # The wrapper would guess, were the classifier to fail.
    assert wrapper.fit(X, known).is_fitted_ and wrapper.score(X, y) > 0.8


@pytest.mark.parametrize("classifier", CLASSIFIERS)
def test_cleanlab_finds_wrong_labels(wine, classifier):
    from cleanlab.classification import CleanLearning

    X, y = wine
    wrong = np.arange(len(y)) % 15 == 0
    cleaner = CleanLearning(clone(classifier), seed=0, find_label_issues_kwargs={"n_jobs": 1})
    found = cleaner.fit(X, (y + wrong) % 3).get_label_issues()["is_label_issue"]
    assert found[wrong].mean() > 0.7 and found[~wrong].mean() < 0.05


def test_a_local_dask_cluster(wine):
    import joblib
    from dask.distributed import Client

    X, y = wine
    with Client(n_workers=2, threads_per_worker=2, dashboard_address=None, host="127.0.0.1") as client:
        for estimator in [*CLASSIFIERS, FuzzyCMeans(3)]:
            fitted = client.submit(clone(estimator).fit, X, y).result()
            assert_array_equal(fitted.predict(X), clone(estimator).fit(X, y).predict(X))
        learner = ActiveLearner(X)
        learner.teach(np.arange(0, 178, 10), y[::10])
        assert_array_equal(client.submit(ActiveLearner.query, learner, 5).result(), learner.query(5))
        with joblib.parallel_config("dask"):
            scores = cross_val_score(SVC(), X, y, n_jobs=-1)
    assert_array_equal(scores, cross_val_score(SVC(), X, y))
