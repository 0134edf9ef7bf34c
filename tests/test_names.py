"""No run is replaced by accident; and the commands that list, remove and share runs."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mnist_express import InputError
from mnist_express.artifacts.layout import check_name
from mnist_express.artifacts.naming import free_name, shortened
from mnist_express.import_predictions import import_predictions
from mnist_express.publish import publish
from mnist_express.recipe import PRESETS, slug
from mnist_express.train import train


def predictions(name, row):
    rows = f"y_true,y_pred\n{row}\ncat,cat\ndog,dog\n"
    return import_predictions(rows.encode(), name, f"{name}.csv")


def test_files_of_one_name_each_keep_their_run(cli, store, tmp_path):
    for folder, p in [("a", 0.6), ("b", 0.7), ("c", 0.8), ("copy of c", 0.8)]:
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "out.csv").write_text(f"y_true,y_pred,p_0,p_1\n0,0,{p},{1 - p}\n")
    said = [cli("analyze", tmp_path / folder / "out.csv").stderr for folder in "abc"]
    assert "taken" not in said[0] and "out is taken, so this run is out-2" in said[1]
    cli("remove", "out-2")
    assert "Replaced the earlier run out-3" in cli("analyze", tmp_path / "copy of c/out.csv").stderr
    kept = {name: store.load(name).probabilities[0, 0] for name in store.names()}
    assert kept == pytest.approx({"out": 0.6, "out-3": 0.8})


@pytest.mark.parametrize(
    ("words", "name", "first", "other"),
    [
        ("train --preset plain --dataset", "plain-d", "a/d.npz", "b/d.npz"),
        ("evaluate --model plain", "plain-on-d", "a/d.npz", "b/d.npz"),
        ("validate --preset plain --folds", "plain-kfold", "2", "3"),
        (
            "validate --preset plain --scheme leave-k-out --repeats 2 --leave-out",
            "plain-leave-k-out",
            "5",
            "6",
        ),
        ("sweep --preset plain --folds 2 --k", "plain-sweep", "1,50", "1,60"),
    ],
)
def test_only_the_same_work_replaces_a_run(
    cli, store, digits, tmp_path, monkeypatch, words, name, first, other
):
    monkeypatch.chdir(tmp_path)
    for shift, folder in enumerate("ab"):  # the same pictures, labelled otherwise
        (tmp_path / folder).mkdir()
        np.savez(f"{folder}/d.npz", X=digits[0][:60], y=np.roll(digits[1][:60], shift))
    cli(*words.split(), first)
    kept = store.report(name)["id"]
    assert f"this run is {name}-2" in cli(*words.split(), other).stderr
    replaced = store.report(f"{name}-2")["id"]
    assert cli(*words.split(), other).stdout.count(f"{name}-2: ") == 1
    assert store.report(name)["id"] == kept and store.report(f"{name}-2")["id"] != replaced
    assert not store.has(f"{name}-3")


def test_a_presets_name_holds_only_that_preset(cli, store):
    for name in ("express", "EXPRESS", "pca"):
        refusal = cli("train", "--preset", "plain", "--name", name, status=1).stderr
        assert f"belongs to the preset {name.lower()}" in refusal
    with pytest.raises(InputError, match="belongs to the preset"):
        train(replace(PRESETS["plain"], k=1), "plain")
    with pytest.raises(InputError, match="belongs to the preset"):
        publish(predictions("mlp", "cat,dog"), store)
    publish(predictions("express", "cat,dog"), store, derived=True)
    assert store.names() == ["express-2"]


def test_a_damaged_run_keeps_its_name_until_it_is_removed(cli, store):
    publish(predictions("pets", "cat,dog"), store)
    store.path("pets", "report").write_text("{")
    assert publish(predictions("pets", "cat,dog"), store, derived=True).name == "pets-2"
    assert "report_pets.json is damaged" in cli("runs").stderr
    store.cache("pets").mkdir(parents=True)
    cli("remove", "pets")
    assert not [path for path in store.root.rglob("*pets*") if "pets-2" not in path.name]
    assert "There is no run pets" in cli("remove", "pets", status=1).stderr


def test_runs_stored_at_once_all_stay(store):
    runs = [predictions("pets", row) for row in ("cat,dog", "dog,cat", "cat,cat")]
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda run: publish(run, store, derived=True), runs))
    assert {store.load(name).id for name in store.names()} == {run.id for run in runs}


def test_sharing_follows_the_work_and_not_the_name(cli, store):
    def listed():
        return {line.split()[0]: line.split() for line in cli("runs").stdout.splitlines()}

    assert "no runs yet" in cli("runs").stdout
    train(PRESETS["plain"], "plain")
    publish(predictions("pets", "cat,dog"), store)
    assert listed()["plain"][1:4] == ["train", "98.33%", "360"]
    assert (listed()["plain"][6], listed()["pets"][6]) == ("yes", "no")
    cli("share", "pets")
    assert publish(predictions("pets", "cat,dog"), store).shared
    other = publish(predictions("pets", "dog,cat"), store)
    assert other.notice == "Replaced the earlier run pets." and listed()["pets"][6] == "no"
    cli("share", "pets")
    owners = pd.DataFrame({"owner": ["Ann", "Bo", "Ann"]})
    assert not publish(replace(predictions("pets", "dog,cat"), metadata=owners), store).shared
    cli("share", "pets")
    cli("share", "pets", "--off")
    assert not store.load("pets").shared
    assert "is a preset" in cli("share", "plain", "--off", status=1).stderr


@given(st.lists(st.text(), min_size=1, max_size=6), st.integers(1, 12))
def test_derived_names_are_valid_and_differ_in_any_case(words, count):
    taken = []
    for turn in range(count):
        name = free_name(shortened("-".join(map(slug, words))), taken)
        taken.append(check_name(name).casefold() if turn % 2 else check_name(name))
    assert len({name.casefold() for name in taken}) == count
