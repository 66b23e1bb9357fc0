"""Writes libsvm.json: what LIBSVM, through scikit-learn, makes of heart_scale and wine.

heart_scale comes with LIBSVM (BSD-3-Clause). Wine is by Forina et al., from UCI (CC BY 4.0).
"""

import itertools
import json
from pathlib import Path

import numpy as np
from scipy.special import log_expit, softmax
from sklearn.datasets import load_svmlight_file
from sklearn.metrics.pairwise import pairwise_kernels
from sklearn.svm import SVC

HERE = Path(__file__).parent
DATA = HERE / "../../../datasets"
C, SLOPE, ROWS_KEPT = 4.0, 5.0, 12
KERNELS = [
    {"type": "rbf", "gamma": 0.08},
    {"type": "linear"},
    {"type": "polynomial", "gamma": 0.1, "coef0": 1.0, "degree": 3},
]


def run(features, classes, kernel, weights):
    settings = {key: value for key, value in kernel.items() if key != "type"}
    name = kernel["type"].removesuffix("nomial")
    model = SVC(kernel=name, C=C, tol=1e-6, class_weight=dict(enumerate(weights)), **settings)
    model.set_params(decision_function_shape="ovo").fit(features, classes)
    gram = pairwise_kernels(model.support_vectors_, metric=name, **settings)
    decisions = model.decision_function(features[:ROWS_KEPT]).reshape(ROWS_KEPT, -1)
    # With two classes, scikit-learn turns LIBSVM's sign round.
    decisions *= -1 if len(model.classes_) == 2 else 1
    owner = classes[model.support_]
    objective, scores = 0.0, np.zeros((ROWS_KEPT, len(model.classes_)))
    for pair, (p, q) in enumerate(itertools.combinations(model.classes_, 2)):
        beta = model.dual_coef_[q - 1] * (owner == p) + model.dual_coef_[p] * (owner == q)
        squared_norm = beta @ gram @ beta
        objective += squared_norm / 2 - abs(beta).sum()
        logit = SLOPE * decisions[:, pair] / np.sqrt(squared_norm)
        scores[:, p] += log_expit(logit)
        scores[:, q] += log_expit(-logit)
    return {
        "kernel": kernel,
        "class_weights": weights,
        "objective": objective,
        "n_support_vectors": len(owner),
        "probabilities": softmax(scores, axis=1).round(6).ravel().tolist(),
    }


heart, signs = load_svmlight_file(DATA / "tables/heart_scale")
wine = np.random.default_rng(0).permutation(np.loadtxt(DATA / "uci/wine.data", delimiter=","))
z_scores = (wine[:, 1:] - wine[:, 1:].mean(0)) / wine[:, 1:].std(0)
sets = [(heart.toarray(), (signs > 0).astype(int)), (z_scores.round(2), wine[:, 0].astype(int) - 1)]
stored = [
    {
        "c": C,
        "slope": SLOPE,
        "features": features.ravel().tolist(),
        "classes": classes.tolist(),
        "fits": [run(features, classes, kernel, weights) for kernel in KERNELS for weights in ([], [0.05, 2.0])],
    }
    for features, classes in sets
]
(HERE / "libsvm.json").write_text(json.dumps(stored, separators=(",", ":")) + "\n")
