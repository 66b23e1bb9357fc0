import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_digits, load_wine
from sklearn.preprocessing import scale


@pytest.fixture(autouse=True)
def _own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("AL_CACHE_DIR", str(tmp_path / "cache"))


@pytest.fixture(scope="session")
def checkout():
    return Path(__file__).resolve().parents[3]


@pytest.fixture(scope="session")
def al():
    """Runs the `al` command, and gives what it printed."""

    def run(*arguments):
        command = [sys.executable, "-m", "al_learn", *map(str, arguments)]
        return subprocess.run(command, check=True, capture_output=True, text=True).stdout

    return run


@pytest.fixture
def wine():
    X, y = load_wine(return_X_y=True)
    return scale(X), y


@pytest.fixture
def digits():
    X, y = load_digits(return_X_y=True)
    return X / 16, y


@pytest.fixture
def seeds():
    """A table with words, gaps and an id, whose class follows from a number and a category together."""
    rng = np.random.default_rng(0)
    length, husk = rng.normal(5, 1, 300), rng.choice(["smooth", "hairy", "ribbed"], 300)
    species = np.where(husk == "ribbed", "barley", np.where(length > 5, "oat", "rye"))
    weight = np.where(rng.random(300) < 0.1, np.nan, rng.lognormal(size=300))
    ids = [f"s{number:03}" for number in range(300)]
    return pd.DataFrame({"id": ids, "length": length, "husk": husk, "weight": weight}), species
