"""`AutoClassifier` beside `al train` and `al predict`."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.datasets import dump_svmlight_file, load_iris

from al_learn import AutoClassifier

pytestmark = pytest.mark.filterwarnings("error")


def predicted_by_al(al, model, table):
    al("predict", model, table, "-o", "predictions.csv")
    return pd.read_csv("predictions.csv").filter(regex="^p_").to_numpy()


def test_it_is_al_train_and_each_reads_the_others_files(al, seeds):
    X, y = seeds
    X["is_wet"] = np.random.default_rng(1).random(len(X)) < 0.5
    X.assign(label=y).to_csv("seeds.csv", index=False)
    al("train", "seeds.csv", "-o", "theirs.json")
    expected = predicted_by_al(al, "theirs.json", "seeds.csv")

    with pytest.warns(UserWarning, match=r"id \(the ids\)"):
        model = AutoClassifier().fit(X, y)
    model.save("ours.json")
    assert model.cv_accuracy_ > 0.9 and "as categories: `husk`" in model.report_
    assert_array_equal(predicted_by_al(al, "ours.json", "seeds.csv"), expected)
    for same in (model, AutoClassifier.load("theirs.json"), pickle.loads(pickle.dumps(model))):
        # The file has `float32`.
        assert_allclose(same.predict_proba(X[X.columns[::-1]]), expected, atol=1e-6)
        assert same.classes_.tolist() == ["barley", "oat", "rye"]


def test_models_of_files_without_names_take_arrays(al, checkout):
    X, y = load_iris(return_X_y=True)
    al("train", checkout / "datasets/uci/iris.data", "-o", "plain.json")
    assert (AutoClassifier.load("plain.json").predict(X[:50]) == "Iris-setosa").all()
    dump_svmlight_file(X, y, "iris.svm", zero_based=False)
    al("train", "iris.svm", "-o", "libsvm.json")
    assert AutoClassifier.load("libsvm.json").score(sparse.csr_array(X), y) > 0.95


def test_a_model_of_an_array_predicts_files(al, wine):
    model = AutoClassifier().fit(*wine)
    model.save("model.json")
    np.save("wine.npy", wine[0])
    assert_allclose(predicted_by_al(al, "model.json", "wine.npy"), model.predict_proba(wine[0]), atol=1e-6)
    assert_array_equal(
        AutoClassifier.load("model.json").predict(wine[0]), model.predict(wine[0]), strict=True
    )


def test_classes_that_a_file_would_merge_or_drop_stay_apart(wine):
    X, y = wine
    names = np.array(["NA", "cat", "Cat"])
    model = AutoClassifier().fit(X, names[y])
    assert model.score(X, names[y]) > 0.95 and "merged" not in model.report_


def test_a_column_that_gives_the_label_away_is_left_out_unless_it_is_wanted(seeds):
    X, y = seeds
    X = X.drop(columns="id").assign(p_oat=(y == "oat") * 0.9 + np.linspace(0, 0.05, len(y)))
    with pytest.warns(UserWarning, match="p_oat"):
        AutoClassifier().fit(X, y).predict(X.drop(columns="p_oat"))
    with pytest.raises(ValueError, match="p_oat"):
        AutoClassifier(use=["p_oat"]).fit(X, y).predict(X.drop(columns="p_oat"))


def test_pandas_types_are_read_like_plain_ones(seeds):
    X, y = seeds[0].drop(columns="id"), seeds[1]
    model = AutoClassifier().fit(X, y)
    for same in (X.convert_dtypes(), X.astype({"husk": "category"}), X.astype(object), X.to_numpy()):
        assert_array_equal(model.predict_proba(same), model.predict_proba(X))
    codes = X.assign(husk=pd.Categorical(pd.factorize(X["husk"])[0]))
    assert "as categories: `husk`" in AutoClassifier().fit(codes, y).report_


def test_an_ecotaxa_frame_gets_a_prediction_for_every_row(wine):
    X = pd.DataFrame(wine[0][:, :3], columns=["object_area", "object_mean", "object_major"])
    X["object_id"] = [f"o{row // 2}" for row in range(len(X))]
    assert len(AutoClassifier(ignore=["object_id"]).fit(X, wine[1]).predict(X)) == len(X)


def test_groups_keep_near_copies_from_flattering_the_accuracy():
    rng = np.random.default_rng(0)
    groups = np.arange(60).repeat(4)
    X, y = rng.normal(size=(60, 5))[groups] + rng.normal(0, 0.01, (240, 5)), rng.integers(0, 2, 60)[groups]
    assert AutoClassifier().fit(X, y).cv_accuracy_ > 0.9
    assert AutoClassifier().fit(X, y, groups).cv_accuracy_ < 0.75


def test_class_weights_multiply_the_odds_in_the_file_too(al, wine):
    plain, weighted = (AutoClassifier(class_weight=it).fit(*wine) for it in (None, {1: 5}))
    expected = plain.predict_proba(wine[0]) * [1, 5, 1]
    weighted.save("model.json")
    np.save("wine.npy", wine[0])
    found = predicted_by_al(al, "model.json", "wine.npy")
    assert_allclose(found, expected / expected.sum(axis=1, keepdims=True), atol=1e-6)


def test_odd_rows_are_warned_of(seeds):
    X, y = seeds[0].drop(columns="id"), seeds[1]
    model = AutoClassifier().fit(X, y)
    with pytest.warns(UserWarning, match="husk"):
        model.predict(X.assign(husk="spiny"))
    with pytest.warns(UserWarning, match="length"):
        model.predict(X.assign(length=X["length"] * 1000))


def test_bad_input_raises(wine, tmp_path):
    X, y = wine
    for params in [
        {"learner": "forest"},
        {"C": -1},
        {"learner": "mlp", "C": 1},
        {"ignore": ["x"]},
        {"scale": 1},
    ]:
        with pytest.raises((ValueError, TypeError)):
            AutoClassifier(**params).fit(X, y)
    with pytest.raises(ValueError, match="inf"):
        AutoClassifier().fit(np.where(X > 3, np.inf, X), y)
    with pytest.raises(FileNotFoundError):
        AutoClassifier.load("missing.json")
    (tmp_path / "cut.json").write_text('{"format": "al-model"')
    with pytest.raises(ValueError, match="truncated"):
        AutoClassifier.load("cut.json")
