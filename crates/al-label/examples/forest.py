"""The actions that validating a pool takes with EcoTaxa's workflow, beside those of `effort.rs`.

A random forest is trained once on 500 random labels. Each label, each page of 1,000 and each
correction is one action. Pages mix classes, which takes fewer of them than EcoTaxa does, and begin
with the least sure objects, which is the quickest way to 95%.

    python forest.py labelled.csv 0 3
"""

import sys

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier

N_LABELS = 500
PAGE_SIZE = 1000


def actions(features: np.ndarray, classes: np.ndarray, seed: int, weights: str | None) -> list[int]:
    """The actions to validate all, and those until 95% of the pool is correct."""
    first, rest = np.split(np.random.default_rng(seed).permutation(len(classes)), [N_LABELS])
    forest = RandomForestClassifier(300, class_weight=weights, random_state=seed)
    votes = forest.fit(features[first], classes[first]).predict_proba(features[rest])
    is_wrong = forest.classes_[votes.argmax(axis=1)] != classes[rest]
    corrected = np.cumsum(is_wrong[np.argsort(votes.max(axis=1))])
    spent = N_LABELS + corrected + np.arange(len(rest)) // PAGE_SIZE + 1
    return [spent[-1], spent[np.argmax(corrected[-1] - corrected <= 0.05 * len(classes))]]


if __name__ == "__main__":
    table = pd.read_csv(sys.argv[1])
    data = table.drop(columns=["id", "label"]).to_numpy(), pd.factorize(table["label"])[0]
    seeds = range(int(sys.argv[2]), int(sys.argv[2]) + int(sys.argv[3]))
    for class_weight in (None, "balanced"):
        total, to_95 = np.mean([actions(*data, seed, class_weight) for seed in seeds], axis=0)
        print(f"class_weight={class_weight}: {total:.0f} actions, {to_95:.0f} to 95% correct")
