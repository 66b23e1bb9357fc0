"""Writes scikit_fuzzy.json, the reference for the tests, with scikit-fuzzy 0.5."""

import json
from pathlib import Path

import numpy as np
from skfuzzy import cmeans, cmeans_predict

rng = np.random.default_rng(0)
rows = (rng.normal(size=(24, 3)) + 3 * np.eye(3)[np.arange(24) % 3]).round(2)
train, new = rows[:20], rows[20:]
cases = []
for m in [2.0, 1.3, 3.5]:
    memberships = rng.dirichlet(np.ones(3), len(train)).T
    # Its first iteration turns the memberships into centres, which are our start.
    start = cmeans(train.T, 3, m, error=0, maxiter=1, init=memberships)[0]
    centres, u, _, _, _, _, coefficient = cmeans(train.T, 3, m, error=0, maxiter=6, init=memberships)
    distances = ((train[None] - centres[:, None]) ** 2).sum(axis=2)
    arrays = {
        "start": start,
        "centres": centres,
        "memberships": u.T,
        "new_memberships": cmeans_predict(new.T, centres, m, error=0, maxiter=1)[0].T,
        "objective": (u**m * distances).sum(),
        "partition_coefficient": coefficient,
    }
    cases.append({"m": m, "iterations": 5} | {k: v.round(8).tolist() for k, v in arrays.items()})
reference = {"rows": train.tolist(), "new_rows": new.tolist(), "cases": cases}
Path(__file__).with_suffix(".json").write_text(json.dumps(reference) + "\n")
