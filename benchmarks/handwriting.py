"""Errors, refusals and calibration on MNIST and on any folders, `express` beside `textbook`.

A folder has a subfolder a label. Where the labels are letters, only refusals are counted.
"""

import argparse
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
import pandas as pd

from mnist_express import load_model, load_run
from mnist_express.analysis.confidence import calibration_error
from mnist_express.analysis.label_issues import suspect_labels
from mnist_express.data.files import local_files, walk
from mnist_express.data.synthesis.synthetic import paint
from mnist_express.reading.batch import read_all
from mnist_express.runs.evaluate import evaluate
from mnist_express.samples import Samples

MODELS = ("express", "textbook")

# Found wrong or undecidable by Northcutt, Athalye and Mueller (2021). For scoring only.
KNOWN_LABEL_ERRORS = [
    *(947, 1621, 1901, 2130, 2462, 2597, 2654, 3520, 3558, 5937, 6651, 6783, 8527, 9679, 9729)
]


def on_mnist(name):
    run = load_run(name)
    scores = {"wrong": run.wrong.mean(), "calibration error": calibration_error(run)}
    return {"samples": len(run), **scores}


def on_folder(folder, name):
    model = load_model(name, taught=False)
    if any(path.name[0].isdigit() for path in folder.iterdir()):
        run = evaluate(local_files(folder), model, "benchmark", folder.name)
        reading = run.about.reading
        count, statuses = reading["pictures"], reading["statuses"]
        scores = {
            "wrong": 1 - reading["whole_right"],
            "digit error rate": reading["digit_error_rate"],
            "wrong among ok": reading["wrong_among_ok"],
            "calibration error": calibration_error(run),
        }
    else:
        statuses = Counter(reading.status for _, reading in read_all(model, walk(folder), Path))
        count, scores = statuses.total(), {}
    shares = {status: statuses[status] / count for status in ("ok", "not_a_digit")}
    return {"samples": count, **scores, **shares}


def refused_tangles(count=300):
    """The share of one-stroke tangles of 16 random points that read as no digit."""
    model, rng = load_model(taught=False), np.random.default_rng(0)
    tangles = (
        paint(np.zeros((280, 280), np.uint8), [rng.uniform(30, 250, (16, 2))], rng.uniform(4, 16))
        for _ in range(count)
    )
    return np.mean([model.read(tangle).status == "not_a_digit" for tangle in tangles])


def teaching(folder, draws=20):
    """Teach 2 samples a digit by one writer, and count errors in that writer's other pictures."""
    model, rng = load_model(taught=False), np.random.default_rng(0)
    by_writer = defaultdict(lambda: defaultdict(list))
    for path, reading in read_all(model, walk(folder), Path):
        by_writer[path.name.split("-")[0]][int(path.parent.name)].append((path, reading))
    before = after = 0
    for own in list(by_writer.values()) * draws:
        samples, others = Samples({}), []
        for label, read in own.items():
            order = sorted(rng.permutation(len(read)), key=lambda i: len(read[i][1].digits) != 1)
            for place in order[:2]:
                samples.add(read[place][1].digits[0].ink, label)
            others += [(*read[place], label) for place in order[2:]]
        taught = samples.teach(model)
        before += sum(reading.text != str(label) for _, reading, label in others)
        readings = read_all(taught, others, lambda other: other[0])
        after += sum(reading.text != str(label) for (_, _, label), reading in readings)
    print(
        f"Teaching, mean of {draws} draws over {len(by_writer)} writers: "
        f"{before / draws:.1f} errors "
        f"become {after / draws:.1f}, {1 - after / before:.0%} fewer"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*", type=Path)
    parser.add_argument("--teach", type=Path, help="a folder of files named <writer>-<anything>")
    arguments = parser.parse_args()
    rows = {("MNIST test", name): on_mnist(name) for name in MODELS}
    rows |= {(f.name, name): on_folder(f, name) for f in arguments.folders for name in MODELS}
    table = pd.DataFrame.from_dict(rows, "index").loc[list(rows)]
    formats = {"calibration error": "{:.4f}".format, "samples": "{:,}".format}
    print(table.to_string(na_rep="-", float_format="{:.2%}".format, formatters=formats))
    found = suspect_labels(load_run(), 100)["sample"].isin(KNOWN_LABEL_ERRORS).sum()
    print(f"Known label errors among the first 100 suspects: {found} of {len(KNOWN_LABEL_ERRORS)}")
    print(f"Tangles that are refused: {refused_tangles():.1%}")
    if arguments.teach:
        teaching(arguments.teach)


if __name__ == "__main__":
    main()
