"""Numbers and tables on real paper: errors, the trust in `ok`, and speed, beside RapidOCR.

    uv run --with rapidocr --with img2table python -m benchmarks.paper FOLDER

FOLDER holds a subfolder for each set, as docs/figures.md describes. Of a set of 50 pictures or
more, every third picture counts: the others were looked at while the finder was made.
"""

import argparse
import csv
import re
from functools import cache
from pathlib import Path

import cv2
import pandas as pd
from rapidfuzz.distance import Levenshtein

from benchmarks.measure import race, report_speedup
from mnist_express import load_model
from mnist_express.reading.finder.network import SIGNS

# The most that may be wrong, and wrong and ok; the least that must be ok.
TARGETS = {
    "cheques": (0.14, 0.015, 0.5),
    "cells": (0.025, 0.005, 0.85),
    "signs": (0.10, 0.02, 0.7),
    "traps": (0.08, 0.02, 0),
    "parish": (0.45, 0.05, 0),
    "sheets": (0.02, 0, 0),
    "rows": (0.02, 0, 0),
    "boxes": (1 / 6, 0, 0),
    "marks": (0.03, 0.01, 0.8),
    "sudoku": (0.05, 0.005, 0.7),
}
BY_DIGIT = ("sheets", "rows")
PAGES = ("parish", "sheets", "rows")  # RapidOCR has to find the writing on these first
TABLES = ("marks", "sudoku")
WHOLE_BELOW = 50


def all_pictures(folder):
    return sorted((p for p in folder.rglob("*") if p.suffix in (".png", ".jpg")), key=Path.as_posix)


def pictures_of(folder):
    paths = all_pictures(folder)
    return paths if len(paths) < WHOLE_BELOW else paths[2::3]


def rows_of(path):
    return list(csv.reader(path.read_text("utf-8").splitlines()))


def label_of(path):
    if (listing := path.with_name("labels.csv")).exists():
        return dict(rows_of(listing))[path.name]
    return path.parent.name.replace("blank", "")


def comparable(text, name):
    """Without spaces, and without signs where the labels have none. A ? stays, as an error."""
    ignored = " " if name == "signs" else f" {SIGNS}"
    return "_".join(re.sub(f"[{re.escape(ignored)}]", "", text).split())


def our_text(reading):
    """A lone mark that is refused counts as its likeliest digit."""
    return str(reading.digits[0].guesses[0]) if reading.text == "?" else reading.text


@cache
def rapidocr():
    from rapidocr import RapidOCR

    return RapidOCR(params={"Global.log_level": "error"})


def peer_text(path, name):
    """RapidOCR's answer. Where labels hold digits alone, all else in it is dropped."""
    whole = name in PAGES + TABLES
    found = rapidocr()(cv2.imread(str(path)), use_det=whole, use_cls=whole, use_rec=True)
    if not whole or not found.txts:
        text = "".join(found.txts or ())
    else:
        lines, bottom = [], 0
        for box, words in sorted(zip(found.boxes, found.txts, strict=True), key=_middle):
            if box[:, 1].mean() > bottom:
                lines.append([])
                bottom = box[:, 1].max()
            lines[-1].append((box[0, 0], words))
        text = "\n".join("".join(words for _, words in sorted(line)) for line in lines)
    return text if name == "signs" else re.sub(r"[^\d\n]", "", text)


def _middle(found):
    return found[0][:, 1].mean()


@cache
def table_ocr():
    from img2table.ocr import RapidOCR

    return RapidOCR(params={"Global.log_level": "error"})


def peer_tables(path):
    from img2table.document import Image

    tables = Image(str(path)).extract_tables(ocr=table_ocr())
    return [[[c.value or "" for c in row] for row in table.content.values()] for table in tables]


def error_rate(labels, texts, name):
    if name in BY_DIGIT:
        edits = sum(map(Levenshtein.distance, labels, texts, strict=True))
        return edits / sum(len(label.replace("_", "")) for label in labels)
    return sum(label != text for label, text in zip(labels, texts, strict=True)) / len(labels)


def read_numbers(paths, name, model):
    readings = [model.read(path) for path in paths]
    return pd.DataFrame(
        {
            "label": [label_of(path) for path in paths],
            "ours": [comparable(our_text(reading), name) for reading in readings],
            "status": [reading.status for reading in readings],
            "peer": [comparable(peer_text(path, name), name) for path in paths],
        }
    )


def read_cells(paths, model):
    """The cells that hold a number. Our table is all wrong unless it has just the right shape."""
    cells = []
    for path in paths:
        truth = rows_of(path.with_suffix(".csv"))
        labels = {(i, j): label for i, row in enumerate(truth) for j, label in enumerate(row)}
        labels = {place: label for place, label in labels.items() if label not in ("?", "")}
        tables = (table.rows for table in model.read(path).tables)
        ours = next((rows for rows in tables if [*map(len, rows)] == [*map(len, truth)]), None)
        theirs = best_placed(peer_tables(path), labels)
        for (i, j), label in labels.items():
            own = (ours[i][j].text, ours[i][j].status) if ours else ("", "lost")
            cells.append((label, *own, theirs.get((i, j), "")))
    return pd.DataFrame(cells, columns=["label", "ours", "status", "peer"])


def best_placed(tables, labels):
    """The peer's cells, shifted to where most are right, since it often misses a column."""
    placed = (
        {
            (i + down, j + right): text.replace(" ", "")
            for i, row in enumerate(table)
            for j, text in enumerate(row)
        }
        for table in tables
        for down in range(-3, 15)
        for right in range(-3, 9)
    )
    return max(placed, key=lambda cells: len(cells.items() & labels.items()), default={})


def scores(read, name):
    wrong = error_rate(read.label, read.ours, name)
    wrong_and_ok = ((read.label != read.ours) & (read.status == "ok")).mean()
    ok = (read.status[read.label != ""] == "ok").mean()
    most, most_ok, least = TARGETS[name]
    return {
        "count": len(read),
        "wrong": wrong,
        "at most": most,
        "peer": error_rate(read.label, read.peer, name),
        "wrong and ok": wrong_and_ok,
        "at most ": most_ok,
        "ok": ok,
        "at least": least,
        "met": wrong <= most and wrong_and_ok <= most_ok and ok >= least,
    }


def speed(folder, model):
    def compare(what, name, peer, target):
        paths = pictures_of(folder / name)[: 8 if name in TABLES else None]
        ours, theirs = race(
            lambda: [model.read(path) for path in paths],
            lambda: [peer(path) for path in paths],
            rounds=1 if name in TABLES else 5,
        )
        report_speedup(f"{name}, against {what}", ours / len(paths), theirs / len(paths), target)

    for name in ("cheques", "sheets", *TABLES):
        compare("RapidOCR", name, lambda path, name=name: peer_text(path, name), 2)
    for name in TABLES:
        compare("img2table with RapidOCR", name, peer_tables, 4)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", choices=["errors", "speed"])
    arguments = parser.parse_args()
    model, rows = load_model(taught=False), {}
    for name in TARGETS if arguments.only != "speed" else []:
        paths = pictures_of(arguments.folder / name)
        read = read_cells(paths, model) if name in TABLES else read_numbers(paths, name, model)
        seen = paths == all_pictures(arguments.folder / name)
        rows[name + " (seen)" * seen] = scores(read, name)
    print(pd.DataFrame.from_dict(rows, "index").to_string(float_format="{:.1%}".format))
    if arguments.only != "errors":
        speed(arguments.folder, model)


if __name__ == "__main__":
    main()
