"""Users' own models: real exports of skl2onnx, and small graphs shaped as PyTorch's and Keras's."""

import json

import numpy as np
import onnxruntime
import pytest
from onnx import TensorProto, helper, numpy_helper, save_model
from scipy.special import softmax
from skl2onnx import to_onnx
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.svm import SVC

from mnist_express import ErrorReport, InputError, load_model
from mnist_express.artifacts import model_file
from mnist_express.artifacts.manage import rename
from mnist_express.data.built_in import mnist
from mnist_express.data.files import uploaded_files
from mnist_express.reading.onnx_model import OnnxModel
from mnist_express.reading.onnx_model.external_data import self_contained
from mnist_express.runs.add_model import add_model
from mnist_express.runs.find_scaling import SAMPLES, best_scaling, score_scalings
from mnist_express.samples import stored_samples
from tests.drawings import drawn, ink_of, saved

pytestmark = pytest.mark.filterwarnings(
    "ignore::sklearn.exceptions.ConvergenceWarning", "ignore:Attribute `prob:FutureWarning"
)


@pytest.fixture(scope="module")
def training():
    X, y = mnist("train")
    return X[1:2000:2].astype(np.float32) / 255, y[1:2000:2]


@pytest.fixture(scope="module")
def linear(training):
    return LogisticRegression(max_iter=30).fit(*training)


def graph(linear, shape=("n", 784), *, before=(), after=None, dtype=TensorProto.FLOAT, **changes):
    """The linear model as ONNX: the nodes `before`, its logits, and the operator `after`."""
    constants = {"rows": np.array([-1, 784]), "W": linear.coef_.T, "b": linear.intercept_} | changes
    steps = [("Cast", [], {"to": TensorProto.FLOAT}), *before]
    steps += [("Reshape", ["rows"], {}), ("MatMul", ["W"], {}), ("Add", ["b"], {})]
    steps += [(after, [], {"axis": 1} if after == "ArgMax" else {})] if after else []
    nodes = [
        helper.make_node(operator, [f"x{n}", *inputs], [f"x{n + 1}"], **attributes)
        for n, (operator, inputs, attributes) in enumerate(steps)
    ]
    tensors = [
        numpy_helper.from_array(np.asarray(v, np.int64 if k == "rows" else np.float32), k)
        for k, v in constants.items()
    ]
    inputs = [helper.make_tensor_value_info("x0", dtype, shape)]
    outputs = [helper.make_empty_tensor_value_info(f"x{len(nodes)}")]
    return helper.make_model(
        helper.make_graph(nodes, "digits", inputs, outputs, tensors),
        ir_version=8,
        opset_imports=[helper.make_opsetid("", 17)],
    )


def mean_over(axis):
    return [("ReduceMean", [], {"axes": [axis]})]


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"shape": ("n", 1, 28, 28), "after": "LogSoftmax"},
        {"shape": (None, 28, 28, 1), "after": "Softmax"},
        {"shape": ("n", 28, 28)},
        {"shape": (1, 1, 28, 28)},
        {"shape": (16, 784)},
        {"shape": ("n", 1, "h", "w")},
        {"shape": ("n", 784), "rows": [1, 784]},
        {"shape": (784,)},
        {"shape": None},
        {"shape": ("n", 3, 28, 28), "before": mean_over(1)},
        {"shape": ("n", 28, 28, 3), "before": mean_over(3)},
        {"dtype": TensorProto.DOUBLE},
    ],
    ids=str,
)
def test_every_shape_gives_the_models_own_probabilities(linear, digits, options):
    X, model = digits[0][:150], OnnxModel(graph(linear, **options).SerializeToString(), "0..1")
    np.testing.assert_allclose(model.predict_proba(X), linear.predict_proba(X / 255), atol=1e-4)


@pytest.mark.parametrize("after", ["Sigmoid", "ArgMax"])
def test_other_outputs_give_the_models_own_answers(linear, digits, after):
    X, model = digits[0][:150], OnnxModel(graph(linear, after=after).SerializeToString(), "0..1")
    assert np.array_equal(model.predict(X), linear.predict(X / 255))
    np.testing.assert_allclose(model.predict_proba(X).sum(axis=1), 1)
    assert model.has_scores == (after == "Sigmoid")


@pytest.mark.parametrize(
    ("estimator", "labels", "zipmap"),
    [
        (RandomForestClassifier(4, random_state=0), str, True),  # with many ties
        (RandomForestClassifier(4, random_state=0), int, False),
        (RidgeClassifier(), int, None),
        (SVC(), int, None),
    ],
    ids=repr,
)
def test_skl2onnx_exports_answer_as_onnxruntime_does(training, digits, estimator, labels, zipmap):
    X, y = (part[:200] for part in training)
    options = None if zipmap is None else {"zipmap": zipmap}
    content = to_onnx(
        estimator.fit(X, y.astype(labels)), X[:1], options=options
    ).SerializeToString()
    queries = digits[0][:200]
    theirs = onnxruntime.InferenceSession(content).run(None, {"X": queries / np.float32(255)})[0]
    assert OnnxModel(content, "0..1").predict(queries).tolist() == list(map(int, theirs))


@pytest.mark.parametrize(
    ("scaling", "times", "plus", "dtype"),
    [
        ("0..1", 1, 0, TensorProto.FLOAT),
        ("0..255", 1 / 255, 0, TensorProto.FLOAT),
        ("0..255", 1 / 255, 0, TensorProto.UINT8),
        ("standardised", 0.3081, 0.1307, TensorProto.FLOAT),
        ("-1..1", 0.5, 0.5, TensorProto.FLOAT),
    ],
)
def test_the_scaling_is_found(linear, digits, scaling, times, plus, dtype):
    before = [("Mul", ["times"], {}), ("Add", ["plus"], {})]
    onnx = graph(linear, before=before, dtype=dtype, times=times, plus=plus)
    model, X = OnnxModel(onnx.SerializeToString()), digits[0][:50]
    assert best_scaling(score_scalings(model)) == scaling
    expected = softmax(linear.decision_function(X / 255), axis=1)
    np.testing.assert_allclose(model.with_scaling(scaling).predict_proba(X), expected, atol=1e-4)


def test_a_model_that_knows_the_digits_by_heart_is_not_given_0_to_255():
    X, y = (part[:SAMPLES] for part in mnist("train"))  # the very ones that are tried
    fitted = LogisticRegression(fit_intercept=False, max_iter=40).fit(X / 255, y)
    scores = score_scalings(OnnxModel(graph(fitted).SerializeToString()))
    assert scores["0..1"].accuracy == scores["0..255"].accuracy > 0.99
    assert best_scaling(scores) == "0..1"


def test_an_added_model_works_like_ours(cli, store, tmp_path, monkeypatch, linear, digits):
    file, (X, y) = tmp_path / "my net.onnx", digits
    file.write_bytes(to_onnx(linear, np.zeros((1, 784), np.float32)).SerializeToString())
    theirs = onnxruntime.InferenceSession(file).run(None, {"X": X / np.float32(255)})[0]
    assert "is 0..1, as found" in cli("add", file).stdout
    report = store.report("my-net")
    assert (report["errors"], report["shared"]) == (np.sum(theirs != y), False)

    file.unlink()
    monkeypatch.setattr(model_file, "code_version", lambda: "a later version")
    stored_samples().add(ink_of("0"), 8)
    rename(store, "my-net", "mine")
    with pytest.raises(InputError, match="belongs to an added model"):
        ErrorReport(store.load("mine")).save("mine")
    model = load_model("mine")
    assert np.array_equal(model.predict(X[:500]), theirs[:500]) and not hasattr(model, "pipeline")
    (mark,) = model.read(drawn("0")).digits
    np.testing.assert_allclose(mark.probabilities, model.predict_proba(mark.picture)[0])

    (picture := tmp_path / "zero.png").write_bytes(saved(drawn("0")))
    printed = cli("predict", picture, "--model", "mine", "--json").stdout
    assert json.loads(printed)["text"] == str(linear.predict([mark.picture / 255])[0])
    np.savez(arrays := tmp_path / "few.npz", X=X[:40], y=y[:40])
    assert len(cli("predict", arrays, "--model", "mine", "--json").stdout.splitlines()) == 40
    cli("evaluate", arrays, "--model", "mine")
    assert np.array_equal(store.load("mine-on-few").y_pred, theirs[:40])

    store.path("mine", "onnx").write_bytes(b"cut")
    with pytest.raises(InputError, match=r"mine is damaged.*`add` the ONNX file again"):
        load_model("mine")


def test_the_user_may_set_the_scaling(cli, store, tmp_path, linear):
    (file := tmp_path / "net.onnx").write_bytes(graph(linear).SerializeToString())
    assert "-1..1, as set, though 0..1 fits better" in cli("add", file, "--scaling", "-1..1").stdout
    assert load_model("net").scaling == "-1..1"
    assert "must be one of" in cli("add", file, "--scaling", "big", status=2).stderr


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"shape": ("n", 3, 224, 224)}, r"takes the shape \(n, 3, 224, 224\)"),
        ({"dtype": TensorProto.STRING}, r"takes a tensor\(string\)"),
        ({"W": np.ones((784, 26)), "b": 0}, r"gives the shape \(26,\)"),
        ({"W": np.ones((784, 26)), "b": range(26), "after": "ArgMax"}, "one is '25'"),
        ({"W": np.eye(784, 10)}, "does not classify MNIST's digits: its accuracy is"),
        ({"b": np.nan}, "NaN"),
        ({"after": "NoSuchOperator"}, "cannot load it.*NoSuchOperator"),
        ({"shape": ("n", "d"), "rows": [-1, 5], "W": np.ones((5, 10))}, "fails on 28×28 digits"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_no_digit_classifier_is_refused(store, linear, capfd, options, cause):
    with pytest.raises(InputError, match=cause):
        add_model(graph(linear, **options).SerializeToString(), "mine")
    assert not store.names() and not capfd.readouterr().err


@pytest.mark.parametrize("content", [b"", b"PK\x03\x04 a PyTorch file", b"\x80\x04 a pickle"])
def test_other_files_are_refused(content):
    with pytest.raises(InputError, match="not an ONNX file"):
        OnnxModel(content)


def test_classes_that_are_no_digits_are_refused(training):
    X, y = (part[:50] for part in training)
    forest = RandomForestClassifier(1).fit(X, np.where(y < 5, "low", "tall"))
    with pytest.raises(InputError, match="one is 'low'"):
        OnnxModel(to_onnx(forest, X[:1]).SerializeToString())


def test_weights_in_a_second_file_are_stored_with_the_model(cli, tmp_path, linear, digits):
    file, weights = tmp_path / "net.onnx", tmp_path / "net.onnx.data"
    save_model(
        graph(linear), file, save_as_external_data=True, location=weights.name, size_threshold=32
    )
    whole = weights.read_bytes()
    weights.write_bytes(whole[:-1])
    assert "'net.onnx.data' is cut short" in cli("add", file, status=1).stderr
    weights.write_bytes(whole)
    cli("add", file)
    file.unlink()
    weights.unlink()
    X = digits[0][:100]
    expected = linear.predict_proba(X / 255)
    np.testing.assert_allclose(load_model("net").predict_proba(X), expected, atol=1e-4)


def with_bias_in(location, linear, in_a_node=False):
    """A model that takes its bias from a file, and that file's content."""
    model = graph(linear)
    bias = model.graph.initializer[-1]
    values = bias.raw_data
    bias.ClearField("raw_data")
    bias.data_location = TensorProto.EXTERNAL
    bias.external_data.add(key="location", value=location)
    if in_a_node:
        model.graph.node.insert(0, helper.make_node("Constant", [], ["b"], value=bias))
        model.graph.initializer.pop()
    return model.SerializeToString(), values


@pytest.mark.parametrize("in_a_node", [False, True])
def test_an_upload_reads_only_what_came_with_it(tmp_path, monkeypatch, linear, digits, in_a_node):
    monkeypatch.chdir(tmp_path)
    content, bias = with_bias_in("bias.bin", linear, in_a_node)
    (tmp_path / "bias.bin").write_bytes(bias)
    with pytest.raises(InputError, match=r"'bias.bin' \(external data\)"):
        OnnxModel(content)
    model = OnnxModel(self_contained(content, uploaded_files({"bias.bin": bias})), "0..1")
    assert np.array_equal(model.predict(digits[0][:100]), linear.predict(digits[0][:100] / 255))


@pytest.mark.parametrize("location", ["../bias.bin", "{above}/bias.bin", "link.bin"])
def test_no_file_outside_the_models_folder_is_read(cli, tmp_path, linear, location):
    content, bias = with_bias_in(location.format(above=tmp_path), linear)
    (tmp_path / "bias.bin").write_bytes(bias)
    (folder := tmp_path / "model").mkdir()
    (folder / "link.bin").symlink_to(tmp_path / "bias.bin")
    (folder / "net.onnx").write_bytes(content)
    assert "external data" in cli("add", folder / "net.onnx", status=1).stderr
