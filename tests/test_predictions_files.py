import gzip
import io
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl import Workbook
from sklearn.metrics import average_precision_score, confusion_matrix, log_loss

from mnist_express import InputError
from mnist_express.analysis import comparison, scores
from mnist_express.analysis.export import table_csv
from mnist_express.analysis.label_issues import suspect_labels
from mnist_express.data.predictions.objects import read_scores
from mnist_express.import_predictions import Columns, import_predictions
from tests.drawings import drawn


def workbook(**sheets):
    book, file = Workbook(), io.BytesIO()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(file)
    return file.getvalue()


CLEAN = "y_true,y_pred,p_2,p_7\n7,7,0.25,0.75\n2,7,0.5,0.5\n2,2,1,0\n"
FRAME = pd.read_csv(io.StringIO(CLEAN))
ROWS = [list(FRAME), *FRAME.values.tolist()]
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
    "a note with commas on its second line": FRAME.assign(note="a\nb, c, d, e, f")
    .to_csv()
    .encode(),
    "a heading of two lines": FRAME.assign(**{"my\nnote": "a"}).to_csv().encode(),
    "NumPy's comment": ("# " + CLEAN).replace(",", " ").encode(),
    "tensors": CLEAN.replace("\n2,7", "\nnp.int64(2),\"tensor(7, device='cuda:0')\"").encode(),
    "lists of one": CLEAN.replace("\n7,7", "\n[7],tensor([7.])").encode(),
    "Parquet": FRAME.to_parquet(),
    "Parquet of categories": FRAME.astype({"y_true": "category", "p_2": "f4"}).to_parquet(),
    "XLSX": workbook(about=[["Results"]], results=[["Tuesday"], [], *ROWS]),
    **{
        header: CLEAN.replace("y_true,y_pred,p_2,p_7", header).encode()
        for header in [
            "label,prediction,prob_2,prob_7",
            "Actual,Predicted,P(2),P(7)",
            "target,pred,p2,p7",
            "y_test,y_pred,2,7",
            "True Label,Predicted Label,proba_class_2,proba_class_7",
        ]
    },
    "one probability of two": FRAME.drop(columns="p_2").to_csv(index=False).encode(),
}


def imported(text, folder=None, **columns):
    content = text if isinstance(text, bytes) else text.encode()
    return import_predictions(content, "run", "file", folder, columns=Columns(**columns))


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
        ("y_true,y_pred,index\n7,7,0\n2,2,1\n7,7,10000\n", "line 4: index is 10000"),
        ("label,pred\n1,1\nlabel,pred\n", "line 3: 'label' is no label"),
        ("y_true,y_pred\ncat,cat\ndog,cat\n\nTotal,2\n", "line 5: 'Total' looks like a footer"),
        ("y_true,y_pred\n4,4\n5,4\nGenauigkeit,1\n", "line 4: 'Genauigkeit' looks like a footer"),
        ("id,y_true,y_pred\na,4,4\nb,5,4\nSum,9,8\n", "line 4: 'Sum' looks like a footer"),
        ("y_true,y_pred\ncat,cat\ndog,dog\nRichtig,2\n", "line 4: 'Richtig' looks like a footer"),
        ("y_true,y_pred\ncat,0\ndog,1\n", "share no label: y_true has cat, dog"),
        ("y_true,y_pred\n" + "yes,ja\nno,nein\n" * 2, "share no label"),
        ("label,target,pred\n1,2,1\n", "could be in label or target. Name them"),
        (workbook(a=ROWS, b=ROWS), "the sheets a, b each hold a table"),
        (workbook(a=[["title"], *ROWS, [7, None, 1, 0]]), "row 6: y_pred is empty"),
        (FRAME.assign(y_pred=[7, None, 2]).to_parquet(), "row 2: y_pred is empty"),
        (b"\x80\x04\x95", "a pickle"),
        (b"\xd0\xcf\x11\xe0\xa1", "old Excel.*Save it as XLSX"),
        ("y_true,y_pred\n" + "".join(f"{i},{i}\n" for i in range(1001)), "limit of 1000"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "bytes",
)
def test_flaws_are_named_with_their_line(text, message):
    with pytest.raises(InputError, match=message):
        imported(text)


def test_an_index_brings_mnists_pictures_unless_it_only_counts_rows(digits):
    run = imported("y_true,y_pred,index\n1,1,2\n7,1,0\n")
    assert np.array_equal(run.pictures_of([0, 1]), digits[0][[2, 0]])
    assert imported("index,y_true,y_pred\n0,3,3\n1,3,3\n").pictures is None


@pytest.mark.parametrize(
    ("rows", "labels", "wrong"),
    [
        ("0,False\n1,TRUE\n1,False", [0, 1], [0, 0, 1]),
        ("True,True\nFalse,True", ["False", "True"], [0, 1]),
        ("0310,310\n0310,0310\n5,5.0", [5, 310, "0310"], [1, 0, 0]),
        ("caf\u00e9,cafe\u0301\nthe\u0301,TH\u00c9", ["caf\u00e9", "th\u00e9"], [0, 0]),
        ("b'cat',cat\ndog,np.str_('dog')", ["cat", "dog"], [0, 0]),
        ("'007,007\nred fox,red\xa0fox", ["007", "red fox"], [0, 0]),
        ("total,total\nnet,total\ntotal,net", ["net", "total"], [0, 1, 1]),
    ],
)
def test_spellings_of_a_label(rows, labels, wrong):
    run = imported("y_true,y_pred\n" + rows)
    assert (run.labels, run.wrong.tolist()) == (labels, wrong)


def test_p_1_is_the_probability_of_true():
    run = imported("y_true,y_pred,p_1\nTrue,True,0.75\nFalse,True,0.5\n")
    assert (run.labels, run.probabilities[0].tolist()) == (["False", "True"], [0.25, 0.75])


def test_the_user_names_unknown_columns():
    text = "Bild,Soll,Ist,W 01,W 2,label\n007,01,2,0.25,0.75,x\n8,2,2,0,1,y\n"
    with pytest.raises(InputError, match=r"found the columns Bild, Soll, Ist.*--true"):
        imported(text)
    run = imported(text, true="soll", predicted="Ist", id="Bild", probabilities="W")
    assert (run.labels, run.wrong.tolist()) == ([2, "01"], [True, False])
    assert (run.ids.tolist(), run.probabilities[0].tolist()) == (["007", "8"], [0.75, 0.25])


@given(st.integers(0, 10**6), st.sampled_from(["csv", "parquet"]))
def test_figures_equal_scikit_learns_on_confident_probabilities(seed, form):
    rng = np.random.default_rng(seed)
    true = np.r_[0, 1, 2, rng.integers(3, size=40)]
    odds = np.exp(rng.normal(size=(43, 3)) * 15 + 10 * np.eye(3)[true])
    shares = odds / odds.sum(axis=1, keepdims=True)
    frame = pd.DataFrame(shares).add_prefix("p_").assign(y_true=true, y_pred=shares.argmax(axis=1))
    run = imported(getattr(frame, f"to_{form}")())
    assert np.array_equal(run.matrix, confusion_matrix(true, frame.y_pred))
    assert scores.summary(run).cross_entropy[0] == pytest.approx(log_loss(true, shares))
    _, precision = scores.curve_areas(scores.threshold_curve(run, 1))
    assert precision == pytest.approx(average_precision_score(true == 1, shares[:, 1]))


def test_rounded_probabilities_stay_as_they_are_written():
    run = imported("y_true,y_pred,p_0,p_1,p_2\n0,0,0.33,0.33,0.33\n1,1,0.33,0.34,0.33\n")
    assert run.probabilities[:, 0].tolist() == [0.33, 0.33]


def test_probabilities_under_other_labels_names_are_pointed_out():
    assert not imported(CLEAN).about.notes
    assert "highest probability" in imported(CLEAN.replace("p_2,p_7", "p_7,p_2")).about.notes[0]


@pytest.mark.parametrize(
    ("column", "ids"), [("index", [20_005, 3, 40]), ("id", ["b-2", "007", "é"]), ("", [9, 8, 70])]
)
def test_downloads_name_samples_by_the_users_ids(column, ids):
    run = imported(FRAME.set_index(pd.Index(ids, name=column or None)).to_csv())
    assert table_csv(suspect_labels(run, 1)).decode().splitlines()[1].startswith(f"{ids[1]},2,7,")


def test_ids_pair_shuffled_files():
    before = imported("id,y_true,y_pred\na,1,1\nb,1,2\nc,1,1\n")
    after = imported("id,y_true,y_pred\nb,1,1\nc,1,1\na,1,2\n")
    changed = comparison.changed_samples(before, after)
    assert changed[["id", "change"]].values.tolist() == [["b", "fixed"], ["a", "broken"]]


def test_line_breaks_in_cells_of_a_file_that_is_read_in_blocks():
    assert (
        len(imported("y_true,y_pred,note\n" + '1,2,"a\nlong\nnote"\n2,2,b\n' * 200_000)) == 400_000
    )


def test_too_many_rows_end_in_a_refusal_and_no_abort(tmp_path):
    (tmp_path / "big.csv").write_text("y_true,y_pred\n" + "1,1\n" * 2_000_001)
    command = [sys.executable, "-c", "from mnist_express.cli import main; main()", "analyze"]
    done = subprocess.run([*command, tmp_path / "big.csv"], capture_output=True, text=True)
    assert (done.returncode, "2,000,000 rows" in done.stderr) == (1, True)


def test_paths_are_opened_only_for_a_local_file(model, tmp_path):
    drawn("4").save(tmp_path / "a.png")
    local = imported("y_true,y_pred,path\n4,9,a.png\n4,4,gone.png\n", tmp_path)
    assert (model.predict(local.pictures_of(0)), len(local)) == (4, 2)
    assert "gone.png" in local.about.problems[0]
    assert imported(f"y_true,y_pred,path\n4,9,{tmp_path / 'a.png'}\n").pictures is None


@pytest.mark.parametrize(
    ("rows", "labels", "said"),
    [
        ("CO,Co\nCo,CO\nNi,Ni\n", ["CO", "Co", "Ni"], "kept apart: CO/Co"),
        ("US,us\nus,us\n" * 3, ["US", "us"], "kept apart"),
        ("Pb,Pb\n" * 90 + "PB,PB\n" * 2, ["PB", "Pb"], "kept apart"),
        ("cat,cat\n" * 5 + "Cat,Cat\n", ["cat"], "taken for one: Cat/cat"),
        ("Cat,cat\nDog,dog\n" * 5, ["cat", "dog"], "taken for one"),
    ],
    ids=range(5),
)
def test_case_is_kept_where_it_is_meant(rows, labels, said):
    run = imported("y_true,y_pred\n" + rows)
    assert run.labels == labels and said in run.about.notes[0]


@pytest.mark.parametrize(
    ("header", "no", "yes"),
    [
        *((header, -1, 1) for header in ["p_-1,p_1", "p_-1,x", "p-1,x", "-1,1", "x,y_score"]),
        *((header, 0, 1) for header in ["p-0,p-1", "x,y_prob", "x,probability", "class_0,class_1"]),
        *((header, "a", "b") for header in ["a_prob,b_prob", "score_a,score_b", "p - a,p - b"]),
        ("False,True", False, True),
        ("x,y_pred_proba", False, True),
        ("fake,real", "fake", "real"),
    ],
)
def test_headings_of_probabilities(header, no, yes):
    run = imported(f"label,prediction,{header}\n{no},{yes},0.25,0.75\n{no},{no},1,0\n")
    assert run.wrong.tolist() == [True, False]
    assert run.probabilities.tolist() == [[0.25, 0.75], [1, 0]]


@pytest.mark.parametrize(
    "text",
    [
        "y_prob\n0,0,0.9\n1,1,0.8",
        "y_score\n0,0,-2\n1,1,3",
        "probability\ncat,cat,0.1\ndog,dog,0.8",
        "class_0,class_1\n0,1,1,0\n1,1,0,1",
    ],
)
def test_doubtful_probabilities_are_named_and_not_read(text):
    run = imported("y_true,y_pred," + text)
    assert run.probabilities is None and "Not read as probabilities" in run.about.notes[0]


def test_the_user_names_a_lone_probability():
    run = imported("y_true,y_pred,risk\n0,0,0.25\n1,1,1\n", probabilities="risk")
    assert run.probabilities[:, 1].tolist() == [0.25, 1] and "risk" in run.about.notes[0]
    with pytest.raises(InputError, match="after its label, as in p_a"):
        imported("y_true,y_pred,risk\na,a,0.25\nb,b,1\n", probabilities="risk")


def test_the_tolerance_grows_with_the_rounding():
    frame = pd.DataFrame([[0.6] + [0.4 / 99] * 99]).add_prefix("p_").assign(y_true=0, y_pred=0)
    assert imported(frame.round(2).to_csv()).probabilities.sum() == 0.6
    for wrong in (frame.assign(p_0=0.5), frame.round(2).assign(p_1=0.6)):
        with pytest.raises(InputError, match="sum to"):
            imported(wrong.to_csv())
    rounded, tiny = frame.round(2).filter(like="p_"), np.full((1, 100), -50.0)
    assert [read_scores(own, 1, logits=False)[1] for own in (rounded, tiny)] == [True, False]


@pytest.mark.parametrize("row", ["Average,Average", "Average,Good"])
def test_a_rare_class_is_no_footer(row):
    assert "Average" in imported(f"y_true,y_pred\nGood,Good\nBad,Bad\n{row}\n").labels
