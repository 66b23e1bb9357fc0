"""The Python package's benchmark, in which both sides are timed here."""

import time

import numpy as np
from al_learn import SVC, ActiveLearner
from speed import luo_round, native, svc, timed


def fit_and_predict(name, train, classes, test, c, gamma):
    def unfitted():
        if name == "al-learn":
            return SVC(C=c, gamma=gamma, cache_size=1000)
        return svc(name, C=c, gamma=gamma)

    # Most users have float64, so we are charged for converting it.
    train, test = (native("LIBSVM" if name == "al-learn" else name, rows) for rows in (train, test))
    classes = np.array(classes)
    unfitted().fit(train[:4], [0, 1, 0, 1]).predict(test[:4])  # Loads the libraries.
    fit, model = timed(lambda: unfitted().fit(train, classes))
    predict, predictions = timed(lambda: model.predict(test))
    one_row, _ = timed(lambda: model.predict(test[:1]))
    return {"fit": fit, "predict": predict, "one_row": one_row, "predictions": predictions.astype(int)}


def rounds(features, classes, n_first, n_rounds, c, gamma):
    """Our mean round, and scikit-activeml's on the labels of our middle one."""
    classes = np.array(classes)
    learner = ActiveLearner(features, learner=SVC(C=c, gamma=gamma), strategy="least-confidence")
    learner.teach(np.arange(n_first), classes[:n_first])
    rows = learner.query()
    start = time.perf_counter()
    for _ in range(n_rounds):
        learner.teach(rows, classes[rows])
        rows = learner.query()
    ours = (time.perf_counter() - start) / n_rounds
    labelled = learner.labels_.index[: n_first + n_rounds // 2].to_numpy()
    return [ours, luo_round(features, classes, labelled, c, gamma)[0]]
