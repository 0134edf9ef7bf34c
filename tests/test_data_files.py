import gzip
import io
import struct
import tarfile
import zipfile

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.datasets import load_digits
from sklearn.preprocessing import StandardScaler

from mnist_express import InputError
from mnist_express.data.arrays import array_parts
from mnist_express.data.datasets import holds_arrays, load_dataset, open_files
from mnist_express.data.files import uploaded_files
from mnist_express.data.folders import labelled_pictures, picture_parts
from mnist_express.data.formats import detection
from mnist_express.preprocessing import to_digits
from mnist_express.runs.evaluate import evaluate
from tests.drawings import drawn, saved
from tests.test_predictions_files import workbook


def idx(array, code=8, dtype="u1"):
    header = struct.pack(f">HBB{array.ndim}I", 0, code, array.ndim, *array.shape)
    return header + array.astype(dtype).tobytes()


def npy(array):
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


def tar_gz():
    file = io.BytesIO()
    with tarfile.open(fileobj=file, mode="w:gz") as archive:
        archive.addfile(tarfile.TarInfo("7/a.png"))
    return file.getvalue()


def frame_csv(array, **options):
    return pd.DataFrame(array).to_csv(**options).encode()


def square(X):
    return X.reshape(-1, 28, 28)


def npz(**arrays):
    file = io.BytesIO()
    np.savez(file, **arrays)
    return file.getvalue()


def pixel_csv(X, y, separator=",", header=True):
    rows = [["label", *(f"pixel{i}" for i in range(784))]] * header + np.c_[y, X].tolist()
    return "\n".join(separator.join(map(str, row)) for row in rows).encode()


def zipped(files):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return file.getvalue()


FORMS = {
    "IDX": lambda X, y: {
        "a-images-idx3-ubyte.gz": gzip.compress(idx(X.reshape(-1, 28, 28))),
        "a-labels.idx1-ubyte": idx(y),
    },
    "NPZ": lambda X, y: {"a.npz": npz(X=X, y=y)},
    "NPZ from 0 to 1, one-hot": lambda X, y: {
        "a.NPZ": npz(images=X.reshape(-1, 28, 28, 1) / 255, labels=np.eye(10)[y])
    },
    "NPZ with dark ink": lambda X, y: {"a.npz": npz(x=255 - X, y=y)},
    "Kaggle": lambda X, y: {"a.csv": pixel_csv(X, y)},
    "no header": lambda X, y: {"a.csv": pixel_csv(X, y, header=False)},
    "from a spreadsheet": lambda X, y: {
        "a.csv": b"\xef\xbb\xbfDigits\r\n" + pixel_csv(X, y / 1, ";").upper().replace(b".", b",")
    },
    "numbered columns": lambda X, y: {
        "a.csv": pd.DataFrame(np.c_[y, X]).to_csv(index=False).encode()
    },
    "zipped CSV": lambda X, y: {"a.zip": zipped({"train.csv": pixel_csv(X, y)})},
    "pandas' index": lambda X, y: {"a.csv": frame_csv(np.c_[y, X])},
    "pandas' index, no header": lambda X, y: {"a.csv": frame_csv(np.c_[y, X], header=False)},
    "labels last": lambda X, y: {"a.csv": frame_csv(np.c_[X, y], header=False, index=False)},
    "labels last, dark ink": lambda X, y: {"a.csv": frame_csv(np.c_[255 - X, y])},
    "joined frames": lambda X, y: {
        "a.csv": frame_csv(pd.concat([pd.DataFrame(X), pd.Series(y)], axis=1))
    },
    "signed bytes": lambda X, y: {"a.npz": npz(X=X.astype("i1"), y_true=y, y_pred=y * 0)},
    "two CSV files": lambda X, y: {"X_test.csv": frame_csv(X), "y_test.csv": frame_csv(y)},
    "Parquet": lambda X, y: {"a.pq": pd.DataFrame(X).add_prefix("px").assign(y=y).to_parquet()},
    "XLSX": lambda X, y: {"a.xlsx": workbook(digits=np.c_[y, X].tolist())},
    "two NPY files": lambda X, y: {"trainX.npy": npy(square(X)), "trainY.npy": npy(y.astype(str))},
    "one NPY file": lambda X, y: {"a.npy": npy(np.c_[X, y])},
    "NPZ under another name": lambda X, y: {"a.dat": npz(scans=X, answers=y[:, None])},
    "NPZ with objects to spare": lambda X, y: {"a.npz": npz(X=X, y=y, notes=np.array([{}]))},
    "colour": lambda X, y: {"a.npz": npz(X=np.stack([square(X)] * 3, 3), y=y)},
    "colour first": lambda X, y: {"a.npz": npz(X=np.stack([square(X) / 255] * 3, 1), y=y)},
    "samples last": lambda X, y: {"a.npz": npz(X=X.T, y=y)},
    "PyTorch": lambda X, y: {"a.npz": npz(X=(square(X)[:, None] / 255 - 0.1307) / 0.3081, y=y)},
    "from -1 to 1": lambda X, y: {"a.csv": frame_csv(np.c_[y, X / 127.5 - 1])},
    "16 bits": lambda X, y: {"a.npz": npz(X=X.astype("u2") * 257, y=y)},
    "EMNIST": lambda X, y: {"a.csv": pixel_csv(square(X).mT.reshape(-1, 784), y, header=False)},
    "QMNIST": lambda X, y: {
        "q-test-images-idx3-ubyte": idx(square(X)),
        "q-test-labels-idx2-int": idx(np.c_[y, np.full((len(y), 7), 2578)], 12, ">i4"),
    },
    "one-hot IDX": lambda X, y: {"images.idx": idx(X), "labels.idx": idx(np.eye(10)[y])},
    "packed and unpacked": lambda X, y: {
        "a.zip": zipped(
            {"raw/X.npy": npy(X), "raw/X.npy.gz": gzip.compress(npy(X)), "raw/y.npy": npy(y)}
            | {"README.txt": "Digits, and their labels"}
        )
    },
}


@pytest.mark.parametrize("form", FORMS)
def test_data_sets_on_disk_and_uploaded(form, digits, tmp_path):
    X, y = digits[0][:20], digits[1][:20]
    files = FORMS[form](X, y)
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    for found in (uploaded_files(files), open_files(tmp_path / next(iter(files)))):
        (part,) = array_parts(found)
        assert np.array_equal(part.X, X) and np.array_equal(part.y, y)
    assert holds_arrays(tmp_path / next(iter(files)))


def read(notes=None, **arrays):
    return array_parts(uploaded_files({"a.npz": npz(**arrays)}), notes)[0]


@given(st.integers(0, 255), st.integers(0, 255), st.sampled_from([1, 16, 255]))
def test_any_ink_on_any_paper_gives_the_same_digits(digits, paper, ink, white):
    X, notes = digits[0][:10], []
    ink = ink if abs(ink - paper) > 60 else (paper + 128) % 256
    pixels = paper + (ink - paper) * (X / 255)
    found = read(notes, X=pixels * white / 255).X
    assert np.corrcoef(found.ravel(), X.ravel())[0, 1] > 0.995
    assert np.median(found) <= 12 and found.max(axis=1).min() >= 190
    assert np.corrcoef(to_digits(pixels).ravel(), X.ravel())[0, 1] > 0.995


def test_notes_say_what_was_assumed_and_nothing_else(digits):
    X = digits[0][:30]
    for pixels, said in [(X, ""), (255 - X, "dark"), (X / 16, "scaled"), (square(X).mT, "EMNIST")]:
        read(notes := [], X=pixels)
        assert [said in note for note in notes] == [True] * bool(said)


def test_digits_that_lie_on_their_side_are_not_taken_for_transposed(digits):
    for turns in (1, -1):
        X = np.rot90(square(digits[0][:30]), turns, (1, 2))
        assert np.array_equal(square(read(X=X).X), X)


def test_small_digits_and_photographed_ones_are_read(model, digits):
    small = load_digits()
    assert np.mean(model.predict(read(X=small.data[:100]).X) == small.target[:100]) > 0.9
    shaded = np.linspace(150, 230, 28) * (1 - square(digits[0][:40]) / 350)
    assert np.mean(model.predict(read(X=shaded).X) == digits[1][:40]) > 0.9


@pytest.mark.parametrize(("rows", "header"), [(6, True), (30, True), (30, False)])
def test_pandas_index_is_no_label(digits, rows, header):
    (part,) = array_parts(uploaded_files({"a.csv": frame_csv(digits[0][:rows], header=header)}))
    assert part.y is None and np.array_equal(part.X, digits[0][:rows])


def test_kaggles_three_files(model, digits, tmp_path):
    X, y = digits
    members = {
        "sample_submission.csv": "ImageId,Label\n" + "".join(f"{i},0\n" for i in range(1, 6)),
        "test.csv": pd.DataFrame(X[20:25]).add_prefix("pixel").to_csv(index=False),
        "train.csv": pixel_csv(X[:20], y[:20]),
    }
    (path := tmp_path / "kaggle.zip").write_bytes(zipped(members))
    assert evaluate(open_files(path), model, "run", "kaggle").y_true.tolist() == y[:20].tolist()
    data = load_dataset(str(path))
    assert len(data.y) == 16 and np.array_equal(data.X_test, X[data.ids_test])
    assert np.array_equal(array_parts(open_files(path))[-1].X, X[20:25])


def test_folders_train_and_test(model, tmp_path):
    names = ["set/train/1/a.png", "set/train/2/a.png", "set/val/4/a.png", "set/Test/3/a.png"]
    members = {name: saved(drawn(name.split("/")[2])) for name in names}
    (path := tmp_path / "a.zip").write_bytes(zipped(members))
    data = load_dataset(str(path))
    assert (data.y.tolist(), data.y_test.tolist()) == ([1, 2], [3])
    assert data.notes == ["Not used: val."] and not holds_arrays(path)
    assert evaluate(open_files(path), model, "run", "a").ids.tolist() == ["set/Test/3/a.png"]


@pytest.mark.parametrize("writers", [("1", "2"), ("ann", "bo"), ("set/11", "set/12")])
def test_a_folder_for_each_writer_is_refused(writers):
    files = {f"{writer}/{label}/a.png": bytes for writer in writers for label in "37"}
    with pytest.raises(InputError, match="writer/label"):
        list(labelled_pictures(files, []))


def test_labels_in_a_list():
    listing = 'Path;Label\n.\\x\\a.png;007\nb.png;"4,26"\nc.png;\'-3\nd.png;\ngone.png;1\n'
    names = ["s/x/a.png", "s/b.png", "s/c.png", "s/d.png", "s/blank/e.png", "s/f.png"]
    files, problems = dict.fromkeys(names, bytes) | {"s/labels.csv": listing.encode}, []
    assert [label for _, label in labelled_pictures(files, problems)] == [
        "007",
        "4,26",
        "-3",
        "",
        "",
    ]
    assert [problem.split(":")[0] for problem in problems] == ["s/f.png", "gone.png"]
    for row, message in [("f.png;12 kg", "line 7: the label '12 kg'"), ("b.png;4", "second")]:
        with pytest.raises(InputError, match=message):
            list(labelled_pictures(files | {"s/labels.csv": (listing + row).encode}, []))
    with pytest.raises(InputError, match="label is empty"):
        list(labelled_pictures({"a.png": bytes, "labels.csv": "path,label\na.png,\n".encode}, []))


def test_pixels_that_were_each_standardised_are_refused(digits):
    with pytest.raises(InputError, match="StandardScaler"):
        read(X=StandardScaler().fit_transform(digits[0][:500])[:100])


def test_a_test_part_is_kept_apart(digits, tmp_path):
    X, y = digits
    (tmp_path / "keras.npz").write_bytes(
        npz(X=X[:9], y=y[:9], x_train=X[:30], y_train=y[:30], x_test=X[30:35], y_test=y[30:35])
    )
    data = load_dataset(str(tmp_path / "keras.npz"))
    assert (data.y.tolist(), data.y_test.tolist()) == (y[:30].tolist(), y[30:35].tolist())


def test_four_arrays_without_names_are_two_parts(digits):
    X, y = digits
    for arrays in [(X[:9], y[:9], X[9:12], y[9:12]), (X[:9], X[9:12], y[:9], y[9:12])]:
        content = npz(**{f"arr_{place}": array for place, array in enumerate(arrays)})
        train, test = array_parts(uploaded_files({"a.npz": content}))
        assert np.array_equal(np.r_[train.y, test.y], y[:12]) and np.array_equal(test.X, X[9:12])


def test_a_zipped_folder_with_a_macs_clutter(model):
    members = {"2024/7/a.png": saved(drawn("7")), "2024/3/x/b.png": saved(drawn("3"))}
    members |= {"__MACOSX/2024/7/._a.png": b"junk", "2024/README.txt": b"hello"}
    run = evaluate(uploaded_files({"a.zip": zipped(members)}), model, "run", "a.zip")
    assert (run.y_true.tolist(), run.y_pred.tolist(), run.about.problems) == ([3, 7], [3, 7], ())


def test_a_picture_without_a_label_is_named():
    problems = []
    assert list(labelled_pictures({"7/a.png": bytes, "seven/b.png": bytes}, problems)) == [
        ("7/a.png", "7")
    ]
    assert problems[0].startswith("seven/b.png")
    wrapped = dict.fromkeys(["2024/1/a.png", "2024/2/a.png", "2024/cover.png"], bytes)
    assert [label for _, label in labelled_pictures(wrapped, problems)] == ["1", "2"]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"a.npz": npz(X=np.array([{}]), y=np.zeros(1))}, "not a readable NPZ"),  # never unpickled
        ({"a.npz": npz(X=np.zeros((2, 784)), y=np.zeros(3))}, "2 pictures but 3 labels"),
        ({"a.npz": npz(X=np.zeros((1, 784)), y=np.array([12]))}, "12, no digit"),
        ({"images.idx": idx(np.zeros((2, 28, 28)))[:-5]}, "cut off"),
        ({"a.csv": pixel_csv(np.full((1, 784), 256), [1])}, "line 2: a pixel is 256"),
        ({"a.zip": b"PK no"}, "not a readable ZIP"),
        ({"a.tar.gz": tar_gz()}, "this is a tar"),
        ({"a.pt": zipped({"a/data.pkl": b""})}, "this is a pickle or a PyTorch file"),
        ({"a.h5": b"\x89HDF\r\n"}, "this is an HDF5"),
        ({"a.npy": npy(np.array([{}]))}, "never unpickled"),
        ({"a.npz": npz(X=np.r_[-1, np.arange(783) % 256][None])}, "from -1 to 255"),
        ({"a.npz": npz(X_a=np.zeros((1, 784)), X_b=np.ones((1, 784)))}, "several sets"),
        ({"a.csv": pixel_csv(np.zeros((1, 784)), [1]).replace(b"label", b"Ziffer")}, "Ziffer"),
    ],
)
def test_bad_data_sets(files, message):
    with pytest.raises(InputError, match=message):
        array_parts(uploaded_files(files))


def test_archives_that_unpack_to_too_much_are_refused(monkeypatch):
    monkeypatch.setattr(detection, "MAX_UNPACKED", 1000)
    for name, content in [
        ("a.zip", zipped({"7/a.png": bytes(2000)})),
        ("a.csv.gz", gzip.compress(bytes(2000))),
    ]:
        with pytest.raises(InputError, match="over the limit"):
            array_parts(uploaded_files({name: content}))


def test_a_submission_keeps_the_ids_and_replaces_only_a_submission(cli, stocked, digits, tmp_path):
    frame = pd.DataFrame(digits[0][:2]).add_prefix("pixel")
    data, out = tmp_path / "a.csv", tmp_path / "out.csv"
    for text, rows in [
        (frame.assign(id=["a,b", "c"]).to_csv(), '"a,b",7\nc,2\n'),
        (frame.assign(id=[0, 1]).to_csv(), "0,7\n1,2\n"),
        (frame.to_csv(), "1,7\n2,2\n"),
    ]:
        data.write_text(text)
        cli("predict", data, "--submission", out)
        assert out.read_text() == "ImageId,Label\n" + rows
    own = frame.assign(ImageId=[5, 6], Label=[7, 2]).set_index(["ImageId", "Label"]).to_csv()
    for path, text in [
        (data, own),
        (out, "ImageId,Label,Comment\n1,7,mine\n"),
        (out, "ImageId,Label\n1,7 or 1\n"),
    ]:
        path.write_text(text)
        cli("predict", data, "--submission", path, status=1)
        assert path.read_text() == text


@pytest.mark.parametrize("truth", ["ground_truth", "true", "gt", "y_true"])
@pytest.mark.parametrize("other", ["y_pred", "predicted_labels", "yhat", "y"])
def test_predictions_are_not_the_labels(digits, truth, other):
    X, y = digits[0][:9], digits[1][:9]
    assert np.array_equal(read(X=X, **{other: y * 0, truth: y}).y, y)
    assert other == "y" or read(scans=X, **{other: y}).y is None


def test_tables_of_pictures_and_of_labels_are_aligned(digits):
    X, y = pd.DataFrame(digits[0][:20]), pd.Series(digits[1][:20])

    def labels(X, y, notes=None, **options):
        files = {"X.csv": X.to_csv(**options).encode(), "y.csv": y.to_csv(**options).encode()}
        return array_parts(uploaded_files(files), notes)[0].y.tolist()

    assert labels(X, y[::-1], notes := []) == y.tolist() and "joined" in notes[0]
    assert labels(X[5:][::-1], y) == y[5:][::-1].tolist()
    assert labels(X, y.set_axis(range(50, 70)), notes := []) == y.tolist() and "by row" in notes[0]
    assert labels(X, y, notes := [], index=False) == y.tolist() and "header" in notes[0]
    with pytest.raises(InputError, match="lacks the id 1"):
        labels(X[1:-1], y[2:])


def labels_in(names, listing=None):
    files = dict.fromkeys(names, bytes) | ({"labels.csv": listing.encode} if listing else {})
    (part,) = picture_parts(files, notes := [])
    return [label for _, label in labelled_pictures(part, [])], len(notes)


def test_floats_and_padded_folders_are_digits():
    assert labels_in(["00/a.png", "03/a.png", "09/a.png"]) == (["0", "3", "9"], 1)
    assert labels_in(["00/a.png", "03/a.png", "12/a.png"]) == (["00", "03", "12"], 0)
    names, listing = ["a.png", "b.png"], "path,label\na.png,7.0\nb.png,"
    assert labels_in(names, listing + "10.0") == (["7", "10"], 1)
    assert labels_in(names, listing + "2.5") == (["7.0", "2.5"], 0)


@pytest.mark.parametrize("start", ["", "/home/ann/set/images/", "C:\\set\\images\\", "../images/"])
def test_listed_paths_are_matched_by_their_endings(start):
    listing = f"path,label\n{start}b.png,2\n{start}a.png,1\n{start}gone.png,3\n"
    assert labels_in(["images/a.png", "images/b.png"], listing) == (["1", "2"], 1)


def test_a_path_that_fits_twice_is_not_matched():
    assert labels_in(["x/a.png", "y/a.png"], "path,label\na.png,1\n") == ([], 0)
    assert labels_in(["a.png"], "path,label\n/x/a.png,1\n/y/a.png,2\n") == ([], 0)
