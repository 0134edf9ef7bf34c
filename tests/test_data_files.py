import gzip
import io
import struct
import zipfile

import numpy as np
import pandas as pd
import pytest

from mnist_express import InputError
from mnist_express.data import arrays
from mnist_express.data.datasets import array_parts, labelled_pictures, load_dataset, open_files
from mnist_express.data.files import uploaded_files
from mnist_express.evaluate import evaluate
from mnist_express.import_predictions import import_predictions
from tests.drawings import drawn, saved

CLEAN = "y_true,y_pred,p_2,p_7\n7,7,0.25,0.75\n2,7,0.5,0.5\n2,2,1,0\n"
AS_SAVED = {
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ",").encode(),
    "tabs in UTF-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "byte-order mark and CRLF": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "floats for labels": CLEAN.replace("\n7,7", "\n7.0,7.00").encode(),
    "upper case": CLEAN.upper().encode(),
    "spaces": CLEAN.replace(",", ", ").encode(),
    "empty rows": CLEAN.replace("\n", "\n\n,,,\n  \n").encode(),
    "title": ("Résultats,,,\n\n" + CLEAN).encode("cp1252"),
    "percentages": CLEAN.replace("0.25", "25%").encode(),
    "a p_value column": CLEAN.replace("\n", ",0.01\n").replace("0.01", "p_value", 1).encode(),
    "a note of two lines": CLEAN.replace("\n", ',"a\nb"\n').replace('"a\nb"', "note", 1).encode(),
    "empty column": CLEAN.replace("\n", ",\n").encode(),
    "gzipped": gzip.compress(CLEAN.encode()),
}


def imported(text, folder=None):
    return import_predictions(
        text if isinstance(text, bytes) else text.encode(), "run", "file", folder
    )


@pytest.mark.parametrize("way", AS_SAVED)
def test_predictions_as_spreadsheets_save_them(way):
    run = imported(AS_SAVED[way])
    assert (run.labels, run.matrix.tolist()) == ([2, 7], [[1, 1], [0, 1]])
    assert run.probabilities.tolist() == [[0.25, 0.75], [0.5, 0.5], [1, 0]]


def test_labels_need_not_be_digits():
    run = imported("y_true,y_pred\ncat,Cat\nNA,None\nNA,NA\n")
    assert (run.labels, run.wrong.tolist()) == (["NA", "None", "cat"], [False, True, False])
    assert imported("y_true,y_pred\na,A\nA,A\n").labels == ["A", "a"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ("truth,guess\n1,1\n", "y_true and y_pred"),
        ("y_true,y_pred\n", "rows"),
        ("title\n\ny_true,y_pred\n1,1\n\n,\n2,\n", "line 7: y_pred is empty"),
        ("y_true,y_pred\n1,1\n2,2,2\n", "line 3: 3 cells where 2"),
        ('y_true,y_pred,note\n1,1,"5 inch\n2,3,a\n4,4,b\n', "line 2: a quote"),
        ("y_true,y_pred\n1,1\ny_true,y_pred\n2,2\n", "line 3: 'y_true' is no label"),
        ("y_true,y_pred\n1,1\n2,#N/A\n", "line 3: '#N/A' is no label"),
        ("y_true,y_pred\n1,0.93\n0,0.12\n", "line 2: '0.93' is no label"),
        ("y_true,y_pred,y_pred\n1,1,1\n", "two columns named y_pred"),
        (CLEAN.replace("0.5,0.5", "0.5,high"), "line 3: p_7 is 'high'"),
        (CLEAN.replace("0.5,0.5", "0.5,0.9"), "line 3: the probabilities sum to 1.4"),
        (CLEAN.replace("0.5,0.5", "-3.2,4.2"), "line 3: p_2 is -3.2"),
        (CLEAN + "3,2,1,0\n", "no column p_3"),
        ("y_true,y_pred,index\n7,7,10000\n", "line 2: index is 10000"),
        ("y_true,y_pred\n" + "".join(f"{i},{i}\n" for i in range(201)), "limit of 200"),
    ],
)
def test_flaws_are_named_with_their_line(text, message):
    with pytest.raises(InputError, match=message):
        imported(text)


def test_an_index_brings_mnists_pictures_unless_it_only_counts_rows(digits):
    run = imported("y_true,y_pred,index\n1,1,2\n7,1,0\n")
    assert np.array_equal(run.pictures_of([0, 1]), digits[0][[2, 0]])
    assert imported("index,y_true,y_pred\n0,3,3\n1,3,3\n").pictures is None


def test_paths_are_opened_only_for_a_local_file(model, tmp_path):
    drawn("4").save(tmp_path / "a.png")
    local = imported("y_true,y_pred,path\n4,9,a.png\n4,4,gone.png\n", tmp_path)
    assert (model.predict(local.pictures_of(0)), len(local)) == (4, 2)
    assert "gone.png" in local.about["problems"][0]
    assert imported(f"y_true,y_pred,path\n4,9,{tmp_path / 'a.png'}\n").pictures is None


def idx(array):
    return (
        struct.pack(f">HBB{array.ndim}I", 0, 8, array.ndim, *array.shape)
        + array.astype("u1").tobytes()
    )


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
}


@pytest.mark.parametrize("form", FORMS)
def test_data_sets_on_disk_and_uploaded(form, digits, tmp_path):
    X, y = digits[0][:20], digits[1][:20]
    files = FORMS[form](X, y)
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    for found in (uploaded_files(files), open_files(tmp_path / next(iter(files)))):
        ((pictures, labels),) = array_parts(found)
        assert np.array_equal(pictures, X) and np.array_equal(labels, y)


def test_a_test_part_is_kept_apart(digits, tmp_path):
    X, y = digits
    (tmp_path / "keras.npz").write_bytes(
        npz(X=X[:9], y=y[:9], x_train=X[:30], y_train=y[:30], x_test=X[30:35], y_test=y[30:35])
    )
    data = load_dataset(str(tmp_path / "keras.npz"))
    assert (data.y.tolist(), data.y_test.tolist()) == (y[:30].tolist(), y[30:35].tolist())


def test_a_zipped_folder_with_a_macs_clutter(model):
    members = {"2024/7/a.png": saved(drawn("7")), "2024/3/x/b.png": saved(drawn("3"))}
    members |= {"__MACOSX/2024/7/._a.png": b"junk", "2024/README.txt": b"hello"}
    run = evaluate(uploaded_files({"a.zip": zipped(members)}), model, "run", "a.zip")
    assert (run.y_true.tolist(), run.y_pred.tolist(), run.about["problems"]) == ([3, 7], [3, 7], [])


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
    ],
)
def test_bad_data_sets(files, message):
    with pytest.raises(InputError, match=message):
        array_parts(uploaded_files(files))


def test_archives_that_unpack_to_too_much_are_refused(monkeypatch):
    monkeypatch.setattr(arrays, "MAX_UNPACKED", 1000)
    for name, content in [
        ("a.zip", zipped({"7/a.png": bytes(2000)})),
        ("a.csv.gz", gzip.compress(bytes(2000))),
    ]:
        with pytest.raises(InputError, match="over the limit"):
            array_parts(uploaded_files({name: content}))
