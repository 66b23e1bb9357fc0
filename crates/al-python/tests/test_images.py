"""`image_features` beside `al features`."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from PIL import Image

from al_learn import AutoClassifier, image_features


@pytest.fixture
def folder(checkout):
    return checkout / "datasets/flowcam-demo"


def test_a_folder_gives_the_table_of_al_features(al, folder):
    al("features", folder, "--features", "shape", "-o", "features.csv")
    table = image_features(folder, "shape")
    expected = pd.read_csv("features.csv", index_col="id")[table.columns].astype(np.float32)
    pd.testing.assert_frame_equal(table, expected)


def test_paths_images_and_arrays_give_the_same_rows(folder):
    expected = image_features(folder, "shape")[:3]
    paths = [folder / name for name in expected.index]
    images = [Image.open(path) for path in paths]
    for same in (paths, images, [np.asarray(it) for it in images], [np.asarray(it) / 255 for it in images]):
        assert_array_equal(image_features(same, "shape"), expected)


def test_a_model_of_images_gets_them_measured_in_its_own_way(al, folder):
    al("train", folder, "--features", "sipper", "-o", "model.json")
    al("predict", "model.json", folder, "-o", "predictions.csv")
    model = AutoClassifier.load("model.json")
    assert_array_equal(
        model.predict(image_features(folder, model)), pd.read_csv("predictions.csv")["prediction"]
    )
    with pytest.raises(ValueError, match="another way"):
        model.predict(image_features(folder, "shape"))


@pytest.mark.filterwarnings("error")
def test_more_images_are_measured_like_earlier_ones(folder):
    table = image_features(folder, "sipper")
    model = AutoClassifier().fit(table, [name.split("/")[0] for name in table.index])
    for earlier in (table, model):
        assert_array_equal(image_features([folder / table.index[9]], earlier), table[9:10])


def test_a_broken_file_is_an_error_unless_it_may_be_skipped():
    Path("broken.png").write_text("no image")
    images = ["broken.png", np.eye(30)]
    with pytest.raises(ValueError, match="broken.png.*skip_broken"):
        image_features(images, "shape")
    with pytest.warns(UserWarning, match="broken.png"):
        assert image_features(images, "shape", skip_broken=True).index.tolist() == [1]


@pytest.mark.parametrize("image", [np.zeros(9), np.zeros((3, 9, 9)), np.eye(9) * 2, np.zeros((0, 9)), None])
def test_what_is_no_image_raises(image):
    with pytest.raises((ValueError, TypeError), match="image 0"):
        image_features([image], "shape")
