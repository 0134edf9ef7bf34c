import json
from dataclasses import replace
from unittest.mock import Mock

import numpy as np
import pytest
from PIL import Image

from mnist_express import InputError, load_model, load_run
from mnist_express.analysis.scores import per_class
from mnist_express.data.synthesis.distortions import augmented
from mnist_express.data.synthesis.training_set import training_set
from mnist_express.estimators.classifier import Assessment, Classifier
from mnist_express.estimators.families import FamilyClassifier
from mnist_express.estimators.network import NetworkClassifier
from mnist_express.recipe import (
    AUGMENTATIONS,
    PRESETS,
    SETTINGS,
    Recipe,
    as_options,
    changed_settings,
    grid_from,
    parse_settings,
    run_name,
)
from mnist_express.train import train
from tests.drawings import drawn, folder_of

SMALL = replace(PRESETS["express"], dataset="digits", synthetic=500, pca=60, metric=40)


class Shares(Classifier):
    """Answers with the shares of the labels among the samples that equal the query."""

    knn = None

    def fit(self, Z, y, groups):
        self.classes_, self.Z, self.y = np.unique(y), Z, y
        return self

    def assess(self, Z):
        counts = (Z == self.Z.T) * 1.0 @ (self.y[:, None] == self.classes_)
        return Assessment(counts / counts.sum(axis=1, keepdims=True), None, None)


def test_plain_gives_the_reference_run(cli, store):
    printed = cli("train", "--preset", "plain").stdout
    report = json.loads((store.root / "metrics/report_plain.json").read_text())
    assert report["accuracy_global"] == pytest.approx(0.98333, abs=1e-5)
    recall = dict.fromkeys("0123456789", 1) | {"5": 0.9787, "7": 0.9706, "8": 0.9667, "9": 0.925}
    assert report["accuracy_per_class"] == pytest.approx(recall, abs=1e-4)
    assert [label for label, _ in report["weakest_classes"]] == [9, 8, 7]
    errors = np.argwhere(np.array(report["confusion_matrix"]) * (1 - np.eye(10)))
    assert errors.tolist() == [[5, 6], [7, 9], [8, 1], [9, 3], [9, 4], [9, 5]]
    matrix = np.loadtxt(store.root / "metrics/confusion_plain.csv", delimiter=",", skiprows=1)
    assert matrix[:, 1:].tolist() == report["confusion_matrix"]
    assert Image.open(store.root / "metrics/confusion_plain.png").width > 500
    assert "98.33%" in printed and "9 (recall 92.50%)" in printed and "plain.joblib" in printed


def test_the_same_recipe_gives_the_same_predictions():
    recipe = replace(SMALL, augment=("elastic",))
    first, second, other = (train(r, "a") for r in (recipe, recipe, replace(recipe, seed=1)))
    assert np.array_equal(first.probabilities, second.probabilities)
    assert not np.array_equal(first.probabilities, other.probabilities)


def test_changed_settings_make_the_name_and_the_command(cli, store):
    recipe = parse_settings(PRESETS["pca"], k="5", pca="OFF", rare="3, 8")
    assert run_name("pca", recipe) == "pca-rare-3+8-nopca-k5"
    cli("train", "--preset", "pca", *as_options(changed_settings("pca", recipe)))
    assert Recipe(**store.report("pca-rare-3+8-nopca-k5")["recipe"]) == recipe


@pytest.mark.parametrize("typed", ["1,3,15", "1 3 15", " 1, 3,\t15,", "1;3;15"])
def test_a_list_of_values_is_read_as_typed(typed):
    assert grid_from(PRESETS["plain"], {"k": typed})[1] == {"k": [1, 3, 15]}


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"k": "2000"}, "training has 1,437 samples"),
        ({"k": "0"}, "k must be a whole number from 1"),
        ({"pca": "800"}, "only 784 features"),
        ({"pca": "100", "size": "50"}, "cannot keep 100"),
        ({"size": "5000"}, "only 1,437"),
        ({"augment": "blur"}, "any of rotation"),
        ({"classifier": "mlp", "size": "20"}, "at least 50"),
        ({"dataset": "~nobody9/x"}, "No such file"),
    ],
)
def test_impossible_recipes_are_refused(store, settings, cause):
    with pytest.raises(InputError, match=cause):
        train(parse_settings(PRESETS["plain"], **settings), "never")
    assert not store.has("never")


@pytest.mark.parametrize(
    "settings",
    [
        {"scaler": "standard", "features": "gradients", "distance": "cosine"},
        {"scaler": "none", "distance": "manhattan", "search": "fast", "second_look": "on"},
        {"classifier": "mlp", "families": "3", "epochs": "4"},
        {"metric": "20", "weights": "distance", "balance": "undersample"},
    ],
)
def test_other_recipes_learn_and_read(settings):
    assert train(parse_settings(PRESETS["pca"], **settings), "other").wrong.mean() < 0.1
    assert load_model("other").read(drawn("0")).digits[0].probabilities.sum() == pytest.approx(1)


@pytest.mark.parametrize("way", SETTINGS["augment"].metadata["allowed"])
def test_each_augmentation_changes_digits_and_only_flips_change_their_meaning(model, digits, way):
    X, y = digits[0][:100], digits[1][:100]
    copies = augmented(X, [way], np.random.default_rng(0))
    assert way in AUGMENTATIONS and np.mean((copies != X).any(axis=1)) > 0.9
    assert (np.mean(model.predict(copies) == y) > 0.8) == (way != "flip")


def test_resampling_counts(digits):
    X, y = digits[0][:300], np.arange(300) % 3
    rare = Recipe(rare=(2,), rare_percent=10)
    for balance, counts in [
        ("none", [100, 100, 10]),
        ("oversample", [100] * 3),
        ("undersample", [10] * 3),
    ]:
        samples = training_set(replace(rare, balance=balance), X, y)
        assert np.bincount(samples.y).tolist() == counts
        assert np.array_equal(samples.X, X[samples.groups])


@pytest.mark.parametrize("remedy", ["oversample", "undersample", "weights"])
def test_remedies_raise_the_recall_of_a_rare_digit(remedy):
    rare = replace(PRESETS["pca"], rare=(8,), rare_percent=5, k=7)
    before, after = (
        per_class(train(r, "rare")).recall[8] for r in (rare, replace(rare, balance=remedy))
    )
    assert after > before + 0.15


def test_the_network_keeps_its_best_epoch():
    rng = np.random.default_rng(0)
    Z = rng.normal(size=(300, 20)).astype("f4")
    y = (Z[:, :3] + rng.normal(size=(300, 3))).argmax(axis=1)  # noisy, so that it overfits
    stopped = NetworkClassifier(epochs=200).fit(Z, y)
    losses = [point["validation_loss"] for point in stopped.curves_]
    assert len(losses) == stopped.best_epoch_ + 5 == np.argmin(losses) + 6
    ended_there = NetworkClassifier(epochs=stopped.best_epoch_).fit(Z, y)
    assert np.array_equal(stopped.predict_proba(Z), ended_there.predict_proba(Z))


def test_the_network_learns_digits():
    assert train(replace(SMALL, classifier="mlp"), "net").wrong.mean() < 0.05


def test_ctrl_c_stops_the_network(monkeypatch, recwarn):
    shuffle = "sklearn.neural_network._multilayer_perceptron.shuffle"
    monkeypatch.setattr(shuffle, Mock(side_effect=KeyboardInterrupt))
    with pytest.raises(KeyboardInterrupt):
        NetworkClassifier().fit(np.eye(60, dtype="f4"), np.arange(60) % 3)


def test_families_are_decided_first():
    # Of 300 like samples, 180 are 0 or 1, yet 2 is the likeliest digit. The others make 0 and 1
    # a family.
    Z = np.repeat(np.float32([[0], [10], [20]]), 300, axis=0)
    y = np.repeat([0, 1, 2, 0, 1, 2], [100, 80, 120, 150, 150, 300])
    tree = FamilyClassifier(Shares(), 2).fit(Z, y)
    assert tree.family_of_.tolist() == [0, 0, 1]
    assert (tree.flat_.predict(Z[:1]), tree.predict(Z[:1])) == (2, 0)


def test_a_hierarchy_is_reported_beside_the_flat_model():
    run = train(replace(PRESETS["pca"], families=4), "tree")
    hierarchy = run.about.hierarchy
    assert sorted(digit for family in hierarchy["families"] for digit in family) == list(range(10))
    own, flat = hierarchy["accuracy"]
    assert own["family"] >= own["digit"] == pytest.approx(1 - run.wrong.mean())
    assert flat["digit"] == pytest.approx(1 - train(PRESETS["pca"], "flat").wrong.mean())


def test_training_on_a_folder_with_few_digits(cli, tmp_path):
    folder = folder_of(tmp_path / "mine", "273" * 7)
    (folder / "2" / "broken.png").write_bytes(b"")
    result = cli("train", "--preset", "plain", "--dataset", folder, status=1)
    assert "2/broken.png: the file is empty" in result.stderr
    assert all((folder / name).is_file() for name in load_run("plain-mine").ids)
    reading = load_model("plain-mine").read(drawn("7"))
    assert (reading.text, len(reading.digits[0].probabilities)) == ("7", 10)
