"""A run's results, as a few lines of text."""

from collections.abc import Iterator

import pandas as pd

from mnist_express.about import About
from mnist_express.analysis.confusions import confusions
from mnist_express.analysis.presence import digit_presence
from mnist_express.analysis.report import chance_warning, counted
from mnist_express.analysis.scores import summary, weakest
from mnist_express.artifacts import Artifacts
from mnist_express.run import Run

_FILE_TITLES = {
    "report": "Report",
    "picture": "Picture",
    "matrix": "Matrix",
    "model": "Model",
    "onnx": "Model",
}


def describe(run: Run, store: Artifacts, threshold: float = 0.5) -> Iterator[str]:
    scores = summary(run).iloc[0]
    yield from filter(None, [chance_warning(run)])
    yield f"{run.name}: {run.about.data}"
    yield from _search(run.about)
    yield _row(
        "Accuracy",
        f"{scores.accuracy:.2%} (95% interval {scores.accuracy_low:.2%} to "
        f"{scores.accuracy_high:.2%}), {counted(int(scores.errors), 'error')} in {len(run):,}",
    )
    if scores.errors:
        weak = weakest(run).itertuples()
        yield _row("Weakest", ", ".join(f"{c.label} (recall {c.recall:.2%})" for c in weak))
        common = confusions(run).head(5).values
        yield _row("Confusions", ", ".join(f"{a} as {b} ({count})" for a, b, count, *_ in common))
    yield from _details(run, threshold)
    yield from (_row("Note", note) for note in run.about.notes)
    files = store.files(run.name)
    yield from (_row(title, files[key]) for key, title in _FILE_TITLES.items() if key in files)


def _search(about: About) -> Iterator[str]:
    if sweep := about.sweep:
        table = pd.DataFrame(sweep["points"])
        table["winner"] = table.winner.map({True: "<- winner", False: ""})
        formats = {"accuracy": "{:.2%}", "spread": "{:.2%}", "ms_per_sample": "{:.4f}"}
        text = table.rename(columns={"winner": ""}).to_string(
            index=False, formatters={name: f.format for name, f in formats.items()}
        )
        yield f"Accuracy over {sweep['folds']} validation folds:"
        yield from text.splitlines()
        yield "The winner on the test part:"


def _details(run: Run, threshold: float) -> Iterator[str]:
    if folds := run.about.validation:
        if folds["spread"] is not None:
            spread = f"standard deviation {folds['spread']:.2%}"
            yield _row("Folds", f"{folds['folds']:,}, mean {folds['mean']:.2%}, {spread}")
        if "test_accuracy" in folds:
            yield _row("Test part", f"{folds['test_accuracy']:.2%}")
    if run.about.curves:
        yield _row("Epochs", f"{len(run.about.curves)}, the best was {run.about.best_epoch}")
    if hierarchy := run.about.hierarchy:
        yield _row(
            "Families", "  ".join(" ".join(map(str, f)).join("{}") for f in hierarchy["families"])
        )
        for row in hierarchy["accuracy"]:
            yield _row(
                row["model"].title(), f"family {row['family']:.2%}, digit {row['digit']:.2%}"
            )
    if reading := run.about.reading:
        yield _row("Statuses", ", ".join(f"{n:,} {s}" for s, n in reading["statuses"].items() if n))
    if reading and run.presence is not None:
        right = f"{reading['whole_right']:.2%} of {reading['pictures']:,} wholly right"
        yield _row("Numbers", f"{right}, digit error rate {reading['digit_error_rate']:.2%}")
        yield f"Digits present in each picture, from a probability of {threshold:g}:"
        table = digit_presence(run, threshold)[["label", "precision", "recall", "support"]]
        yield from table.to_string(
            index=False, na_rep="-", float_format="{:.1%}".format
        ).splitlines()


def _row(heading: str, text: object) -> str:
    return f"{heading:<13}{text}"
