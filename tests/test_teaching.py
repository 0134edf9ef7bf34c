import numpy as np
import pytest

from mnist_express import load_model
from mnist_express.data.files import zip_files
from mnist_express.reading.lessons import Lessons
from mnist_express.reading.model import Model
from mnist_express.recipe import PRESETS
from mnist_express.samples import SampleFolder, Samples, stored_samples
from mnist_express.train import train
from tests.drawings import drawn, folder_of, ink_of


@pytest.mark.parametrize("shape", ["3", "4", "X"])
def test_a_correction_counts_for_that_drawing_and_the_next(model, shape):
    samples = Samples({})
    samples.add(model.read(drawn(shape)).digits[0].ink, 7)
    taught = samples.teach(model)
    again, alike = (
        taught.read(drawn(shape)),
        taught.read(drawn(shape, size=0.7, pen=7).rotate(3, fillcolor=255)),
    )
    assert (again.text, again.status, alike.text) == ("7", "ok", "7")
    assert taught.neighbors(again.digits[0].picture)[0].origin == "taught"
    assert model.read(drawn(shape)).text != "7"


@pytest.mark.parametrize("row", range(8))
def test_one_wrong_correction_spoils_no_ordinary_digits(model, digits, row):
    X, y = digits[0][100:3100], digits[1][100:3100]
    taught = model.taught([digits[0][row]], [(digits[1][row] + 3) % 10])
    assert np.sum(taught.predict(X) != y) <= np.sum(model.predict(X) != y) + 6


def test_samples_are_relabelled_deleted_downloaded_and_imported(store):
    samples = stored_samples()
    samples.add(ink_of("7"), 1)
    name = samples.add(ink_of("7"), 2)  # a second thought replaces the first
    four = samples.add(ink_of("4"), 4)
    samples.relabel(name, 7)
    assert [path.parent.name for path in sorted(store.root.glob("samples/*/*.png"))] == ["4", "7"]
    elsewhere = Samples({})
    assert elsewhere.add_files(zip_files(samples.as_zip())) == (len(samples.all()), [])
    samples.delete(four)
    assert [[s.label for s in own.all()] for own in (stored_samples(), elsewhere)] == [[7], [4, 7]]


@pytest.mark.parametrize("label", [5.0, np.float32(5), np.int64(5)])
def test_a_label_of_any_numeric_type_is_that_digit(store, label):
    stored_samples().add(ink_of("5"), 5)
    stored_samples().add(ink_of("5"), label)
    assert [path.parent.name for path in store.root.glob("samples/*/*")] == ["5"]


@pytest.mark.parametrize(("earlier", "later"), [(2, 1), (1, 2)])
def test_of_two_conflicting_lessons_the_later_wins(earlier, later):
    samples, model = stored_samples(), load_model("plain")
    first = samples.add(ink_of("1", pen=12), earlier)
    samples.add(ink_of("1", pen=13), later)
    samples.add(ink_of("7"), 7)
    elsewhere = Samples({})
    elsewhere.add_files(zip_files(samples.as_zip()))
    for own in (samples, elsewhere):
        assert own.teach(model).lessons.labels.tolist() == [later, 7]
        assert [(c.earlier.label, c.later.label) for c in own.conflicts] == [(earlier, later)]
    samples.relabel(first, earlier)  # which is to teach it again
    assert samples.teach(model).lessons.labels.tolist() == [7, earlier]


def test_a_wrong_lesson_is_mended_by_a_later_one(model):
    samples = Samples({})
    for pen, label in [(12, 2), (13, 1)]:
        samples.add(ink_of("1", pen=pen), label)
        assert samples.teach(model).predict(samples.all()[0].picture) == label


@pytest.mark.parametrize("pen", [5, 7, 12])
def test_a_lesson_is_the_very_digit_that_was_corrected(model, pen):
    samples, digit = Samples({}), model.read(drawn("1", pen=pen)).digits[0]
    samples.add(digit.ink, 7)
    assert samples.teach(model).distance_to_lessons(digit.picture[None]) < 0.1


def test_an_overruled_lesson_overrules_nothing():
    places = np.array([0.0, 1, 2, 9])
    lessons = Lessons(None, np.array([1, 2, 3, 4]), None, np.ones(4))
    assert lessons.overruled(abs(places - places[:, None])) == {1: 2}


def test_samples_outlive_retraining_and_stay_out_of_its_score(store):
    before = train(PRESETS["plain"], "plain")
    stored_samples().add(ink_of("4"), 9)
    (store.root / "samples/9/broken.png").touch()
    assert np.array_equal(train(PRESETS["plain"], "plain").probabilities, before.probabilities)
    assert load_model("plain").read(drawn("4")).text == "9"


def test_samples_never_flatter_their_own_score(cli, stocked, tmp_path):
    stored_samples().add(ink_of("4"), 9)
    assert "were left out" in cli("evaluate", stocked.root / "samples").stdout
    assert stocked.report("express-on-samples")["accuracy_global"] == 0
    assert "had 1 taught" in cli("evaluate", folder_of(tmp_path / "others", "23")).stdout


def test_samples_are_embedded_again_only_when_they_change(model, monkeypatch):
    samples, batches, embed = Samples({}), [], Model.embed
    monkeypatch.setattr(Model, "embed", lambda self, X: batches.append(len(X)) or embed(self, X))
    name = samples.add(ink_of("7"), 7)
    assert [samples.teach(model).lessons.labels.tolist() for _ in range(2)] == [[7], [7]]
    assert batches == [1]
    samples.relabel(name, 1)
    assert samples.teach(model).lessons.labels.tolist() == [1]


def test_a_sample_that_another_tab_deletes_meanwhile_is_passed_over(store, monkeypatch):
    samples = stored_samples()
    kept = samples.add(ink_of("7"), 7)
    monkeypatch.setattr(SampleFolder, "__iter__", lambda _: iter(["4/gone.png", kept]))
    assert [sample.name for sample in samples.all()] == [kept] and not samples.problems
    assert list(zip_files(samples.as_zip())) == [kept]
