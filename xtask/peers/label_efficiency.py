"""scikit-activeml's accuracy by number of labels: a TypiClust start, then margin sampling."""

import hashlib
import json
from importlib.metadata import version
from pathlib import Path

import numpy as np
import sklearn
from skactiveml.classifier import SklearnClassifier
from skactiveml.pool import TypiClust, UncertaintySampling
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

# Checking the parameters of every tree is a large part of the time of a small forest.
sklearn.set_config(assume_finite=True, skip_parameter_validation=True)

CLASSIFIERS = {
    "svc": lambda seed: SVC(C=10, probability=True, random_state=seed),
    "logistic": lambda seed: LogisticRegression(max_iter=1000),
    "forest": lambda seed: RandomForestClassifier(random_state=seed),
}


def accuracies(classifier, features, classes, n_pool, budgets, batch_size, seed, cache):
    """Held-out accuracy at each budget. The first `n_pool` rows are the pool.

    A run takes many seconds, so its result is kept in the folder `cache`, under a digest of
    everything that decides it.
    """
    model = CLASSIFIERS[classifier](seed)
    versions = [version("scikit-learn"), version("scikit-activeml")]
    settings = [repr(model), versions, classes, n_pool, budgets, batch_size, seed]
    digest = hashlib.sha256(features.tobytes() + json.dumps(settings).encode())
    path = Path(cache) / f"{digest.hexdigest()}.json"
    if not path.exists():
        result = simulate(model, features, np.array(classes), n_pool, budgets, batch_size, seed)
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = path.with_suffix(".partial")
        partial.write_text(json.dumps(result))
        partial.replace(path)
    return json.loads(path.read_text())


def simulate(model, features, classes, n_pool, budgets, batch_size, seed):
    scaled = StandardScaler().fit(features[:n_pool]).transform(features)
    pool, held_out = scaled[:n_pool], scaled[n_pool:]
    labels = np.full(n_pool, np.nan)
    learner = SklearnClassifier(model, classes=np.unique(classes), random_state=seed)
    margin = UncertaintySampling(method="margin_sampling", random_state=seed)

    result = []
    batch = TypiClust(random_state=seed).query(pool, labels, batch_size=budgets[0])
    while True:
        labels[batch] = classes[batch]
        learner.fit(pool, labels)
        n_labelled = np.count_nonzero(~np.isnan(labels))
        if n_labelled in budgets:
            result.append(float(np.mean(learner.predict(held_out) == classes[n_pool:])))
        if n_labelled >= budgets[-1]:
            return result
        batch = margin.query(pool, labels, learner, fit_clf=False, batch_size=batch_size)
