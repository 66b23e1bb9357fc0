"""The peers' side of the speed benchmarks. Each function times itself, and returns seconds."""

import itertools
import json
import os
import statistics
import time

import numpy as np
from sklearn.metrics.pairwise import rbf_kernel

CORES = os.cpu_count()


def timed(work):
    """The median time of `work` and its last result, by the same rule as `timing.rs`."""
    times = []
    while len(times) < 25 and sum(times) < (2.0 if len(times) < 3 else 0.2):
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
    return statistics.median(times), result


def svc(peer, threads=CORES, **params):
    """LIBSVM or oneDAL, with the tolerance and cache that our side has."""
    params |= {"tol": 1e-3, "cache_size": 1000}
    if peer == "oneDAL":
        from sklearnex.svm import SVC

        return SVC(n_jobs=threads, **params)
    from sklearn.svm import SVC

    return SVC(**params)


def native(peer, features):
    """LIBSVM works in float64, and should not be charged for the conversion."""
    return features.astype(np.float64 if peer == "LIBSVM" else np.float32)


def pair_objective(vectors, coefficients, gamma):
    """Half of ‖w‖² less the sum of alpha, in float64."""
    vectors = vectors[coefficients != 0].astype(np.float64)
    coefficients = coefficients[coefficients != 0]
    sums = [rbf_kernel(vectors[i : i + 1000], vectors, gamma=gamma) @ coefficients for i in range(0, len(vectors), 1000)]
    return np.concatenate(sums) @ coefficients / 2 - np.abs(coefficients).sum()


def libsvm_objective(model):
    ends = np.cumsum([0, *model.n_support_])
    total = 0.0
    for p, q in itertools.combinations(range(len(model.classes_)), 2):
        first, second = np.arange(ends[p], ends[p + 1]), np.arange(ends[q], ends[q + 1])
        coefficients = np.r_[model.dual_coef_[q - 1, first], model.dual_coef_[p, second]]
        total += pair_objective(model.support_vectors_[np.r_[first, second]], coefficients, model.gamma)
    return total


def our_objective(model_file):
    """The same figure for one of our models, so that we do not mark our own work."""
    with open(model_file) as file:
        model = json.load(file)
    vectors = np.array(model["support_vectors"]["data"], np.float32).reshape(model["support_vectors"]["dim"])
    supports = (np.array(machine["support"]) for machine in model["machines"])
    return sum(pair_objective(vectors[s[:, 0].astype(int)], s[:, 1], model["kernel"]["gamma"]) for s in supports)


def fit_and_predict(peer, train, classes, test, c, gamma, threads):
    train, test, classes = native(peer, train), native(peer, test), np.array(classes)
    svc(peer, threads).fit(train[:4], [0, 1, 0, 1]).predict(test[:4])  # Loads the libraries.
    fit, model = timed(lambda: svc(peer, threads, C=c, gamma=gamma).fit(train, classes))
    predict, predictions = timed(lambda: model.predict(test))
    return {
        "fit": fit,
        "predict": predict,
        "predictions": predictions.astype(int),
        "n_support_vectors": len(model.support_),
        "objective": libsvm_objective(model) if peer == "LIBSVM" else None,
    }


def matrix_product_flops():
    square = np.ones((2048, 2048), np.float32)
    return 2 * 2048**3 / timed(lambda: square @ square)[0]


def grid_search(features, classes, folds, cs, gammas):
    """GridSearchCV, a process a core, on whichever peer fits the middle cell faster on one core."""
    from sklearn.model_selection import GridSearchCV, PredefinedSplit

    classes = np.array(classes)

    def search(peer, rows, grid):
        search = GridSearchCV(svc(peer, 1), grid, cv=PredefinedSplit(folds[rows]), n_jobs=CORES, refit=False)
        return search.fit(native(peer, features[rows]), classes[rows])

    def one_fit(peer):
        model = svc(peer, 1, C=cs[len(cs) // 2], gamma=gammas[len(gammas) // 2])
        train, test = native(peer, features[kept]), native(peer, features[~kept])
        return timed(lambda: model.fit(train, classes[kept]).predict(test))[0]

    kept = np.array(folds) != 0
    peer = min(["LIBSVM", "oneDAL"], key=one_fit)
    search(peer, slice(200), {"C": [1.0]})  # Starts the worker processes.
    seconds, result = timed(lambda: search(peer, slice(None), {"C": cs, "gamma": gammas}))
    return {"peer": peer, "seconds": seconds, "accuracy": result.best_score_}


def luo_round(features, classes, labelled, c, gamma):
    """One query with `labelled` known: scikit-activeml, and a bare oneDAL refit and rescore."""
    from skactiveml.classifier import SklearnClassifier
    from skactiveml.pool import UncertaintySampling

    classes = np.array(classes)
    labels = np.full(len(classes), np.nan)
    labels[labelled] = classes[labelled]
    wide, train, pool = native("LIBSVM", features), features[labelled], features[np.isnan(labels)]
    learner = SklearnClassifier(svc("LIBSVM", C=c, gamma=gamma, probability=True), classes=np.unique(classes))
    strategy = UncertaintySampling(method="least_confident", random_state=0)
    refit = lambda: svc("oneDAL", C=c, gamma=gamma).fit(train, classes[labelled]).decision_function(pool)
    return [timed(lambda: strategy.query(wide, labels, learner))[0], timed(refit)[0]]


def fcm_iterations(features, n_clusters, count):
    """The time of `count` iterations, and the objective that they reach."""
    from skfuzzy.cluster import cmeans

    columns = features.T.astype(np.float64)
    seconds, result = timed(lambda: cmeans(columns, n_clusters, 2.0, error=0.0, maxiter=count + 1, seed=0))
    return [seconds * count / result[5], result[4][-1]]


def mlp_epochs(features, classes, n_hidden, count):
    """The time of `count` epochs, and the training accuracy that they reach."""
    from sklearn.neural_network import MLPClassifier

    classes = np.array(classes)
    batch_size = min(200, len(classes))
    network = MLPClassifier((n_hidden,), "tanh", batch_size=batch_size, max_iter=count, n_iter_no_change=count, random_state=0)
    return [timed(lambda: network.fit(features, classes))[0], network.score(features, classes)]


def shape_features(paths):
    """The time for all images on all cores, and the features."""
    from shape_features import shape_features

    shape_features(paths[:50], n_jobs=CORES)  # Starts the worker processes.
    return timed(lambda: shape_features(paths, n_jobs=CORES))
