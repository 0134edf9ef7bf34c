"""`ErrorReport`, and the HTML file. What needs a mouse is in test_browser.py."""

import io
import re
import sys
from contextlib import nullcontext
from pathlib import Path
from types import SimpleNamespace

import nbformat
import numpy as np
import pandas as pd
import pytest
from nbclient import NotebookClient
from PIL import Image
from scipy.special import expit, log_softmax, softmax
from sklearn import metrics as sk
from sklearn.datasets import load_iris
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import scale

from mnist_express import ErrorReport, InputError, load_mnist, load_run
from mnist_express.analysis import confidence, confusions, scores, slices
from mnist_express.analysis.neighbors import feature_source, nearest_samples
from mnist_express.import_predictions import import_predictions
from tests.drawings import drawn

NOTEBOOK = Path(__file__).parents[1] / "docs/example.ipynb"


class Tensor:
    """As PyTorch's with a gradient: NumPy cannot read it until it is detached."""

    def __init__(self, values, attached=True):
        self.values, self.attached = values, attached

    def detach(self):
        return Tensor(self.values, False)

    def cpu(self):
        return self

    def __array__(self, dtype=None, copy=None):
        assert not self.attached
        return np.asarray(self.values)


def photos(count, side=40):
    return np.random.default_rng(0).integers(0, 256, (count, side, side, 3), np.uint8)


@pytest.mark.parametrize("classifier", [LogisticRegression(max_iter=500), RidgeClassifier()])
def test_an_estimator_is_scored_as_scikit_learn_scores_it(classifier):
    X, y = load_iris(return_X_y=True, as_frame=True)
    X, y = X.iloc[:, :2], y.map({0: "2", 1: "10", 2: "iris"})  # so "10" is the first column
    run = ErrorReport.from_estimator(classifier.fit(X, y), X, y).run
    assert np.array_equal(run.matrix, sk.confusion_matrix(y, classifier.predict(X)))
    given = getattr(classifier, "predict_proba", classifier.decision_function)(X)
    areas = [sk.roc_auc_score(y == c, given[:, i]) for i, c in enumerate(classifier.classes_)]
    np.testing.assert_allclose(scores.roc_areas(run).roc_area, areas)
    if isinstance(classifier, RidgeClassifier):
        with pytest.raises(InputError, match="decision scores"):
            confidence.reliability(run)


@pytest.mark.parametrize(
    "output", [lambda z: z, lambda z: log_softmax(z, 1), lambda z: softmax(z, 1)]
)
def test_a_function_may_give_logits_or_their_softmax(output):
    logits, y = np.random.default_rng(0).normal(size=(2500, 3)), np.arange(2500) % 3
    names = ["cat", "ant", "bee"]
    run = ErrorReport.from_estimator(lambda X: Tensor(output(X)), logits, Tensor(y), names).run
    assert run.labels == names and np.array_equal(run.y_pred, logits.argmax(axis=1))
    assert scores.summary(run).cross_entropy[0] == pytest.approx(sk.log_loss(y, softmax(logits, 1)))


def test_sigmoids_are_not_taken_for_logits():
    logits = np.random.default_rng(0).normal(size=(30, 3))
    run = ErrorReport.from_estimator(expit, logits, np.arange(30) % 3).run
    assert run.probabilities is None and np.array_equal(run.scores, expit(logits))


def test_a_module_is_called_in_eval_mode_and_left_as_it_was(monkeypatch):
    class Module:
        training = True

        def modules(self):
            return [self]

        def parameters(self):
            return iter([])

        def eval(self):
            self.training = False

        def __call__(self, batch):
            return np.eye(2)[np.zeros(len(batch), int) if self.training else batch]

    nn = SimpleNamespace(Module=Module)
    torch = SimpleNamespace(nn=nn, Tensor=Tensor, empty=np.empty, no_grad=nullcontext)
    monkeypatch.setitem(sys.modules, "torch", torch)
    module = Module()
    assert not ErrorReport.from_estimator(module, [0, 1], [0, 1]).run.wrong.any()
    assert module.training


@pytest.mark.parametrize("method", ["predict", "predict_proba", "decision_function"])
@pytest.mark.parametrize("names", [["c", "a", "b"], [5.0, 7.0, 6.0]])
def test_a_classifiers_method_has_its_classes(method, names):
    X, y = load_iris(return_X_y=True)
    classifier = LogisticRegression(max_iter=500).fit(X, y := np.array(names)[y])
    run = ErrorReport.from_estimator(getattr(classifier, method), X[50:], y[50:]).run
    assert np.array_equal(run.wrong, classifier.predict(X[50:]) != y[50:])


def test_what_is_no_classifier_or_no_batch_is_named():
    X = np.eye(6)
    with pytest.raises(InputError, match="several columns of labels"):
        ErrorReport.from_estimator(KNeighborsClassifier().fit(X, X), X, X)
    with pytest.raises(InputError, match="Join its batches"):
        ErrorReport.from_estimator(expit, iter(X), X)


@pytest.mark.parametrize(
    ("function", "shapes"),
    [
        (np.squeeze, r"shape \(3,\) for the batch X\[1024:1025\], not \(1, 3\)"),
        (lambda X: X[:, : len(X)], r"shape \(1, 1\) for the batch X\[1024:1025\], not \(1, 3\)"),
        (lambda X: (X, X[:, :2]), "a tuple that is not one array. Have it return only the scores"),
        (np.transpose, r"shape \(3, 1024\) for the batch X\[0:1024\].*a row for each sample"),
    ],
)
def test_a_batch_of_the_wrong_shape_is_named(function, shapes):
    y = np.arange(1025) % 3
    with pytest.raises(InputError, match=shapes):
        ErrorReport.from_estimator(function, np.eye(3)[y], y)


def test_tensors_may_be_in_lists_and_pictures_of_any_size_in_any_scale(tmp_path):
    pictures = [Tensor(np.full((3, 9, 12), -2.0)), Tensor(np.full((3, 20, 12), 2.0))]
    rows, metadata = [Tensor([1.0, 0]), Tensor([0, 1.0])], {"size": Tensor([1, 2])}
    run = ErrorReport.from_predictions([0, 1], None, rows, None, pictures, None, metadata).run
    shown = [Image.open(io.BytesIO(file)).convert("L") for file in run.thumbnails]
    assert [own.getextrema() for own in shown] == [(0, 0), (255, 255)] and not run.wrong.any()
    shown[0].save(path := tmp_path / "one.png")
    assert ErrorReport.from_predictions(["a"], ["a"], pictures=pd.DataFrame([path])).run.thumbnails


def test_robustness_is_not_measured_where_each_pixel_has_its_own_scale():
    X, y = (part[:300] for part in load_mnist("test"))
    X = scale(X.astype(float))
    with pytest.raises(InputError, match="one scale"):
        ErrorReport.from_estimator(RidgeClassifier().fit(X, y), X, y).measure_robustness()


def test_the_charts_put_each_point_in_its_place():
    html = ErrorReport.from_predictions([0, 1, 1, 1], probabilities=[0.25, 0.25, 1, 1]).to_html()
    assert 'points="0,260 0,87 520,0"' in html
    assert re.findall(r'cx="(\d+)" cy="(\d+)"', html) == [("390", "130"), ("520", "0")]


def test_estimators_are_paired_on_the_same_samples_however_they_are_sorted_or_scaled():
    X, y = load_iris(return_X_y=True)
    for rows, factor in [(np.arange(150), 1), (np.random.default_rng(0).permutation(150), 2)]:
        one, other = (
            ErrorReport.from_estimator(RidgeClassifier().fit(own, y[rows]), own, y[rows])
            for own in (X[rows], X[rows] * factor)
        )
        assert "not paired" not in repr(one.compare(other))


def test_headings_name_the_classes_and_booleans_are_numbers():
    table = pd.DataFrame({"b": [0.7, 0.9], "a": [0.3, 0.1]})
    run = ErrorReport.from_predictions(["a", "b"], probabilities=table).run
    assert run.named(run.y_pred).tolist() == ["b", "b"]
    assert ErrorReport.from_predictions([0, 1], table.b > 0.8).run.matrix.trace() == 2


def test_one_column_one_hot_truth_and_an_unseen_class():
    run = ErrorReport.from_predictions([[1, 0], [0, 1]], probabilities=[0.2, 0.3]).run
    np.testing.assert_allclose(run.probabilities, [[0.8, 0.2], [0.7, 0.3]])
    assert run.matrix.tolist() == [[1, 0], [1, 0]]
    run = ErrorReport.from_predictions(["b", "c"], ["b", "a"], np.eye(2), ["b", "a"]).run
    assert run.labels == ["b", "a", "c"] and run.probabilities.tolist() == [[1, 0, 0], [0, 1, 0]]


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        ({"y_pred": [0, 1]}, "3 true labels, but y_pred has 2 rows"),
        ({"y_pred": [0.2, 0.9, 0.4]}, "Pass scores as probabilities="),
        ({"y_pred": ["a", "b", "a"]}, "Write both in the same way"),
        ({"y_pred": [0, None, 1]}, "no label in row 1"),
        ({"y_true": [5, 6, 7], "y_pred": [5, 5, 5], "probabilities": np.eye(3, 4)}, "Pass labels="),
        ({"probabilities": [0.1, np.nan, 0.2]}, "NaN or infinity in row 1"),
        ({"labels": [0, 7]}, "labels lacks 1"),
        ({"pictures": np.zeros((3, 10))}, r"pictures has shape \(3, 10\)"),
        ({"pictures": ["gone.png"] * 3}, "gone.png"),
        ({"metadata": {"age": [1]}}, "metadata has 1 rows"),
    ],
)
def test_a_wrong_call_says_how_to_mend_it(arguments, advice):
    with pytest.raises(InputError, match=advice):
        ErrorReport.from_predictions(**{"y_true": [0, 1, 1], "y_pred": [0, 1, 0]} | arguments)


def test_only_digits_are_treated_as_digits():
    X, y = (part[:100] for part in load_mnist("test"))
    standardised = (X.reshape(-1, 1, 28, 28) / 255 - 0.1307) / 0.3081
    assert np.array_equal(ErrorReport.from_predictions(y, y, pictures=standardised).run.pictures, X)
    for others in (photos(100, 28)[..., 0], photos(100).transpose(0, 3, 1, 2)):
        run = ErrorReport.from_predictions(y, y, pictures=others).run
        assert run.pictures is None and run.noun == "class"
    assert np.array_equal(Image.open(io.BytesIO(run.thumbnails[7])), photos(100)[7])


def test_files_are_shown_as_they_look_and_other_columns_are_metadata(tmp_path):
    Image.new("RGB", (400, 200), (200, 30, 30)).save(tmp_path / "red.jpg")
    text = b"y_true,y_pred,path,site,age\ncat,dog,red.jpg,Oslo,3\ndog,dog,gone.jpg,Rome,\n"
    run = import_predictions(text, "pets", "pets", tmp_path)
    shown = Image.open(io.BytesIO(run.thumbnails[0]))
    assert shown.size == (96, 48) and shown.getpixel((9, 9)) == pytest.approx((200, 30, 30), abs=4)
    assert run.pictures is None and "gone.jpg" in run.about.problems[0]
    assert list(run.metadata) == ["site", "age"] and run.metadata.age[0] == 3
    for digit in "237":
        drawn(digit).save(tmp_path / f"{digit}.png")
    paths = [tmp_path / f"{digit}.png" for digit in "237"]
    assert ErrorReport.from_predictions([2, 3, 7], [2, 3, 1], pictures=paths).run.pictures.any()


def test_the_group_where_errors_were_planted_is_named_and_no_other():
    rng, y = np.random.default_rng(0), np.arange(3000) % 2
    metadata = pd.DataFrame({"site": rng.choice(["Oslo", "Rome", None], 3000)})
    metadata = metadata.assign(age=rng.normal(size=3000), tag=[f"s{i}" for i in range(3000)])
    wrong = rng.random(3000) < np.where(metadata.site == "Rome", 0.2, 0.05)
    report = ErrorReport.from_predictions(y, y ^ wrong, metadata=metadata)
    found = slices.error_by_slice(report.run)
    assert found[found.worse]["slice"].tolist() == ["Rome"] and len(found) == 3 + 5
    assert found.error_rate[0] == pytest.approx(wrong[metadata.site == "Rome"].mean())
    assert "“site: Rome”" in repr(report)


def test_neighbours_go_by_embeddings_before_pixels():
    more = {"pictures": photos(4), "embeddings": [[0], [9], [1], [5]]}
    run = ErrorReport.from_predictions(list("abab"), list("aaab"), **more).run
    assert feature_source(run) == "embeddings"
    assert nearest_samples(run, 0)[["sample", "distance"]].values.tolist() == [
        [2, 1],
        [3, 5],
        [1, 9],
    ]


def test_of_many_classes_the_most_confused_come_first_and_any_is_found():
    true = [f"class {n:03}" for n in [*range(1000), 700, 700, 700, 20]]
    predicted = [*true[:1000], *["class 900"] * 3, "class 030"]
    cells = confusions.matrix_cells(ErrorReport.from_predictions(true, predicted).run)
    shown = confusions.most_confused(cells, 3)
    assert shown.predicted[:3].tolist() == ["class 700", "class 900", "class 020"]
    assert set(confusions.most_confused(cells, search="S 03").true) >= {"class 030", "class 020"}


def test_galleries_are_capped_and_say_what_they_leave_out(monkeypatch):
    monkeypatch.setattr("mnist_express.export.html_report.GALLERY_BYTES", 200_000)
    y = np.arange(400) % 2
    html = ErrorReport.from_predictions(y, y * 0, pictures=photos(400)).to_html()
    errors = html.split('<div data-gallery="')[1]
    shown, (left_out,) = errors.count("<img"), re.findall(r"(\d+) more are left out", errors)
    assert len(html) < 250_000 and shown > 0 and shown + int(left_out) == 200


def test_a_saved_report_is_a_run_for_the_commands(cli, tmp_path):
    y = np.arange(60) % 3
    before = ErrorReport.from_predictions(y, np.where(np.arange(60) < 12, (y + 1) % 3, y))
    after = ErrorReport.from_predictions(y, y, metadata={"site": ["a", 1] * 30})
    assert "fixes 12 and breaks 0" in repr(after.compare(before))
    assert before.save("before").id != before.save("before").id  # or the app would show the first
    after.save("after")
    assert load_run("after").metadata.site[:2].tolist() == ["a", "1"]
    printed = cli("compare", "before", "after").stdout
    assert "after is better than before" in printed and "0 read as 1: 4 before, 0 after" in printed
    cli("report", "after", "--against", "before", "-o", tmp_path / "r.html")
    assert "Fixed: 12" in (tmp_path / "r.html").read_text("utf-8")
    assert "cannot be written" in cli("report", "after", "-o", tmp_path, status=1).stderr


def test_a_label_from_a_folder_name_that_is_no_unicode_is_shown():
    assert r"caf\udce9" in ErrorReport.from_predictions(["caf\udce9", "b"], ["b", "b"]).to_html()


def test_the_example_notebook_shows_a_report(tmp_path):
    notebook = nbformat.read(NOTEBOOK, 4)
    NotebookClient(notebook, timeout=120, resources={"metadata": {"path": tmp_path}}).execute()
    (shown,) = [o.data for cell in notebook.cells for o in cell.get("outputs", []) if "data" in o]
    assert "<iframe" in shown["text/html"] and "is the weakest digit" in shown["text/html"]
    assert (tmp_path / "report.html").stat().st_size < 5e6
