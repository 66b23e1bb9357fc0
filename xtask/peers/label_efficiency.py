"""The peers' accuracy by number of labels: scikit-activeml's TypiClust, then margin sampling."""

import hashlib
import json
from importlib.metadata import version
from pathlib import Path

import numpy as np
import sklearn
from scipy import sparse
from scipy.sparse.linalg import splu
from skactiveml.base import SkactivemlClassifier
from skactiveml.classifier import SklearnClassifier
from skactiveml.pool import TypiClust, UncertaintySampling
from sklearn.datasets import load_digits
from sklearn.decomposition import PCA
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import FunctionTransformer, StandardScaler, normalize
from sklearn.svm import SVC

# Checking the parameters of every tree is a large part of the time of a small forest.
sklearn.set_config(assume_finite=True, skip_parameter_validation=True)


class Propagation(SkactivemlClassifier):
    """Label spreading (Zhou et al. 2004) on the graph of each row's ten nearest neighbours.

    It is fitted to one pool again and again, so unlike scikit-learn's `LabelSpreading` it builds
    and factorises the graph once. Each class's mass is set to its share of the labels (Zhu et al.
    2003). A row outside the pool gets the weighted mean of its neighbours' scores.
    """

    def fit(self, X, y):
        if not hasattr(self, "factor_"):
            self.build(X)
        self.classes_ = np.asarray(self.classes)
        indicators = (y[:, None] == self.classes_).astype(float)
        spread = self.factor_.solve(indicators).clip(0)
        masses = normalize(spread, "l1", axis=0) * indicators.sum(axis=0)
        masses += 1e-30  # Where no label has reached, the classes are level.
        self.scores_ = masses / masses.sum(axis=1, keepdims=True)
        return self

    def build(self, pool):
        reduction = PCA(50, random_state=0) if pool.shape[1] > 100 else FunctionTransformer()
        self.reduction_ = reduction.fit(pool)
        self.places_ = {row.tobytes(): place for place, row in enumerate(pool)}
        self.index_ = NearestNeighbors(n_neighbors=10).fit(reduction.transform(pool))
        links = self.weighted(self.index_.kneighbors_graph(mode="distance"))
        links = links + links.T
        scale = sparse.diags(np.asarray(links.sum(axis=1)).ravel() ** -0.5)
        system = sparse.identity(len(pool)) - 0.99 * scale @ links @ scale
        self.factor_ = splu(system.tocsc(), "MMD_AT_PLUS_A", options={"SymmetricMode": True})

    @staticmethod
    def weighted(graph):
        distances = graph.data.reshape(graph.shape[0], -1)
        graph.data = np.exp(-4 * (distances / distances[:, -1:].clip(1e-12)) ** 2).ravel()
        return graph

    def predict_proba(self, X):
        places = [self.places_.get(row.tobytes()) for row in X]
        if None not in places:
            return self.scores_[places]
        links = self.index_.kneighbors_graph(self.reduction_.transform(X), mode="distance")
        return normalize(self.weighted(links) @ self.scores_, "l1")

    def predict(self, X):
        return self.classes_[self.predict_proba(X).argmax(axis=1)]


CLASSIFIERS = {
    "svc": lambda seed: SVC(C=10, probability=True, random_state=seed),
    "logistic": lambda seed: LogisticRegression(max_iter=1000),
    "forest": lambda seed: RandomForestClassifier(random_state=seed),
    "propagation": lambda seed: Propagation(),
}


def digits():
    """scikit-learn's handwritten digits: the rows, and their classes."""
    return load_digits(return_X_y=True)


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
    learner = model if isinstance(model, SkactivemlClassifier) else SklearnClassifier(model)
    learner.set_params(classes=np.unique(classes), random_state=seed)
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
