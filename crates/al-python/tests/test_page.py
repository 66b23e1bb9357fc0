"""The labelling page, on data in memory."""

import io
import json
import pickle
import subprocess
import sys
import time
from pathlib import Path
from urllib.request import ProxyHandler, Request, build_opener

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from PIL import Image

from al_learn import label


def fetch(url, body=None):
    data = None if body is None else json.dumps(body).encode()
    with build_opener(ProxyHandler({})).open(
        Request(url, data, {"content-type": "application/json"})
    ) as reply:
        return reply.read()


def answer(page, labels):
    answers = [{"object": int(row), "label": {"name": name}} for row, name in labels.items()]
    fetch(f"{page.url}api/answer", {"answers": answers})


def test_arrays_are_shown_as_images_and_answers_come_back(digits):
    X, y = digits[0][:200], digits[1][:200]
    with label(X, "digits.al", images=X.reshape(-1, 8, 8), port=0) as page:
        assert b"<title>" in fetch(page.url)
        shown = Image.open(io.BytesIO(fetch(f"{page.url}image/7")))
        assert_array_equal(shown, np.rint(X[7].reshape(8, 8) * 255))
        answer(page, {row: f"-d{y[row]}" for row in range(100)})
    assert page.labels().to_dict() == {row: f"-d{y[row]}" for row in range(100)}
    predictions = pickle.loads(pickle.dumps(page)).predictions()
    assert predictions.index.tolist() == list(range(200))
    assert np.mean(predictions["prediction"] == [f"-d{digit}" for digit in y]) > 0.85
    with pytest.raises(OSError):
        fetch(page.url)


def test_a_frame_shows_its_text_and_keeps_its_ids_and_known_labels(seeds):
    X, y = seeds
    X["note"] = [f'=Seed "{row}",\nfound in Åre' for row in X.index]
    with label(X, "seeds.al", text="note", labels=[*y[:3], *[None] * 297], port=0) as page:
        assert page.labels().to_dict() == dict(zip(X["id"][:3], y[:3], strict=True))
        items = json.loads(fetch(f"{page.url}api/items", {"objects": [5]}))
        assert json.dumps(X["note"][5]) in json.dumps(items)
    assert "note" in X


def test_a_project_resumes_and_keeps_each_label_with_its_row(seeds):
    X = seeds[0].set_index("id")
    answer(label(X[:200], "seeds.al", port=0), {3: "oat", 4: "rye"})
    with label(X[::-1], "seeds.al", port=0) as page:
        assert page.labels().to_dict() == {"s003": "oat", "s004": "rye"}
    assert len(list(Path("seeds.al.data").iterdir())) == 1


def test_other_data_is_refused_and_the_project_stays_whole(wine):
    with label(wine[0], "wine.al", port=0) as page:
        answer(page, {3: "a", 100: "b"})
        for other in (wine[0][::-1], wine[0][:, :5]):
            with pytest.raises(ValueError):
                label(other, "wine.al", port=0)
        assert page.labels().to_dict() == {3: "a", 100: "b"}


def test_bad_calls_raise(wine):
    X = wine[0]
    for params in [
        {"text": ["one"]},
        {"images": "photo"},
        {"port": 70_000},
        {"images": ["none.png"] * len(X)},
    ]:
        with pytest.raises(ValueError):
            label(X, "wine.al", **params)
    with pytest.raises(ValueError, match="id"):
        label(pd.DataFrame(X, index=[0] * len(X)), "wine.al")
    with label(X, "first.al", port=0) as page, pytest.raises(OSError, match="port"):
        label(X, "second.al", port=int(page.url.split(":")[2].strip("/")))


def test_the_server_ends_with_the_process_that_started_it():
    script = """
import os
from al_learn import label

print(label([[0.5], [1.5]], "p.al", port=0).url, flush=True)
os._exit(0)
"""
    url = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    with pytest.raises(OSError):
        for _ in range(600):
            fetch(url.strip())
            time.sleep(0.1)
