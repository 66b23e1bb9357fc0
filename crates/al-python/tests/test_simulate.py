"""`simulate` beside `al simulate`."""

import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

from al_learn import simulate


def test_it_gives_the_tables_and_the_plot_of_al_simulate(al, wine):
    X, y = pd.DataFrame(wine[0]).add_prefix("m"), wine[1]
    X.assign(label=y).to_csv("wine.csv", index=False)
    al("simulate", "wine.csv", "-o", "run", "--trials", 3, "--budget", 20, "--seed", 5)
    result = pickle.loads(pickle.dumps(simulate(X, y, n_trials=3, budget=20, seed=5)))
    for name in ("curves", "means", "differences"):
        pd.testing.assert_frame_equal(
            getattr(result, name), pd.read_csv(f"run/{name}.csv"), check_dtype=False
        )
    assert (result.bought["id"] + 1).equals(pd.read_csv("run/bought.csv")["id"])
    result.save_plot("curves.svg")
    assert Path("curves.svg").read_text() == Path("run/curves.svg").read_text()


@pytest.mark.parametrize("learner", ["auto", LogisticRegression()], ids=str)
def test_a_users_strategy_is_paired_with_ours(digits, learner):
    strategies = {
        "ours": "least-confidence",
        "-top": lambda it: -it.probabilities.max(axis=1),
        "surest": lambda it: it.probabilities.max(axis=1),
    }
    X, y = digits[0][:600], digits[1][:600]
    result = simulate(X, y, strategies, learner=learner, budget=60, batch_size=10, n_trials=3)
    gains = result.differences.set_index(["strategy", "baseline"])["final_gain"]
    assert gains["-top", "ours"] == 0 and gains["surest", "ours"] < -0.05


def test_a_group_stays_on_one_side(wine):
    groups = np.arange(178) % 20
    result = simulate(*wine, ["random"], groups=groups, n_trials=1)
    assert not set(groups[result.bought["id"]]) & set(groups[result.held_out["id"]])


def test_bad_calls_raise(wine):
    with pytest.raises(ZeroDivisionError):
        simulate(*wine, lambda it: 1 / 0)
    for params in [
        {"strategies": []},
        {"strategies": ["auto"] * 2},
        {"start_size": 9, "budget": 5},
        {"test_size": 178},
    ]:
        with pytest.raises(ValueError):
            simulate(*wine, **params)
