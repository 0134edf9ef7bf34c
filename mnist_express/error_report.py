"""An error analysis of any classifier, from Python."""

import os
import sys
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

from mnist_express.analysis.comparison import comparison_verdict
from mnist_express.analysis.protocols import Predictor
from mnist_express.analysis.report import findings
from mnist_express.analysis.robustness import robustness
from mnist_express.analysis.styles import style_samples
from mnist_express.artifacts import Artifacts
from mnist_express.artifacts.naming import check_given_name
from mnist_express.artifacts.whole_file import write_whole
from mnist_express.data.predictions.objects import as_array, check_length
from mnist_express.errors import InputError, as_input_error
from mnist_express.export import markup
from mnist_express.export.html_report import html_report
from mnist_express.progress import part_of
from mnist_express.publish import publish
from mnist_express.run import KINDS_WITH_A_MODEL, Run, new_id
from mnist_express.runs.catalog import Folder
from mnist_express.runs.from_python import predictions_run
from mnist_express.runs.tensors import without_tensors
from mnist_express.runs.user_estimator import (
    DigitPredictor,
    classes_of,
    has_one_scale,
    holds_pictures,
    length_of,
    outputs_of,
    row_keys,
)


class ErrorReport:
    """Where a classifier goes wrong. It shows itself in a notebook.

    Make one with `from_estimator` or `from_predictions`, or of a stored run.

    Parameters
    ----------
    run : Run
        The predictions, which the functions of `mnist_express.analysis` take.
    against : Run, optional
        A baseline to compare them with.
    """

    def __init__(self, run: Run, against: Run | None = None) -> None:
        self.run, self.against = run, against
        self._predictor: Predictor | None = None

    @classmethod
    def from_estimator(
        cls,
        estimator: Any,
        X: Any,
        y: Any,
        labels: Any = None,
        pictures: Any = None,
        embeddings: Any = None,
        metadata: Any = None,
        *,
        name: str | None = None,
    ) -> Self:
        """Predict on test data, and analyse the errors.

        Parameters
        ----------
        estimator : fitted classifier or callable
            A scikit-learn classifier, or a function from a batch of `X` to probabilities,
            log-probabilities or logits.
        X : array-like, DataFrame or tensor with n_samples rows
            The samples, as the estimator takes them. They are also the `pictures` if they have
            784 columns or the shape of pictures.
        y : array-like of shape (n_samples,)
            The true labels.
        labels, pictures, embeddings, metadata, name
            As in `from_predictions`. `labels` defaults to the classifier's `classes_`.
        """
        check_length("X", length_of(X), len(as_array(without_tensors(y), "y")))
        predicted, scores, logits = outputs_of(estimator, X)
        shows_X = pictures is None and holds_pictures(X)
        run = predictions_run(
            y,
            predicted,
            scores,
            _column_labels(estimator, labels),
            name=name or getattr(estimator, "__name__", type(estimator).__name__).strip("<>"),
            logits=logits,
            pictures=X if shows_X else pictures,
            embeddings=embeddings,
            metadata=metadata,
        )
        report = cls(
            replace(run, keys=row_keys(X)) if run.keys is None and run.ids is None else run
        )
        if shows_X and run.pictures is not None and has_one_scale(run.pictures):
            report._predictor = DigitPredictor(estimator, X, run.labels)
        return report

    @classmethod
    def from_predictions(
        cls,
        y_true: Any,
        y_pred: Any = None,
        probabilities: Any = None,
        labels: Any = None,
        pictures: Any = None,
        embeddings: Any = None,
        metadata: Any = None,
        *,
        logits: bool = False,
        name: str = "predictions",
    ) -> Self:
        """Analyse predictions that were made already.

        Parameters
        ----------
        y_true, y_pred : array-like of shape (n_samples,)
            Labels, as numbers or text. `y_pred` defaults to the class with the highest score.
        probabilities : array-like of shape (n_samples, n_classes), optional
            Probabilities, log-probabilities, logits or decision scores. Of two classes, the
            second one's column is enough.
        labels : array-like of shape (n_classes,), optional
            The class of each column, or the name of each class number. By default, the sorted
            labels.
        pictures : array of n_samples pictures, or list of paths, arrays or PIL images, optional
            Of any size, grey or in colour.
        embeddings : array-like of shape (n_samples, n_features), optional
            For the map and the nearest neighbours.
        metadata : DataFrame or dict of columns, optional
            Facts about each sample, by which the errors are sliced.
        logits : bool, default=False
            Whether scores that are no probabilities are logits, which softmax makes into some.
        name : str, default="predictions"
            What the report calls the model.
        """
        more = {"pictures": pictures, "embeddings": embeddings, "metadata": metadata}
        return cls(
            predictions_run(y_true, y_pred, probabilities, labels, name=name, logits=logits, **more)
        )

    def compare(self, other: ErrorReport | Run) -> ErrorReport:
        """This report, with what it fixes and breaks against the baseline `other`."""
        if not isinstance(other, ErrorReport | Run):
            raise InputError(f"Compare with an ErrorReport or a run, not a {type(other).__name__}.")
        before = other.run if isinstance(other, ErrorReport) else other
        if before.name == self.run.name:
            before = replace(before, name=f"the other {before.name}")
        report = ErrorReport(self.run, before)
        report._predictor = self._predictor
        return report

    def to_html(self, path: str | os.PathLike[str] | None = None) -> str:
        """Return the report as one page that needs no network, and write it to `path` if given."""
        html = html_report(self.run, self.against)
        if path is not None:
            with as_input_error(f"{path} cannot be written"):
                write_whole(Path(path), html.encode())
        return html

    def measure_robustness(self) -> Self:
        """Try the estimator on distorted digits and on styles of writing, and add the results.

        This takes far longer than the rest of the report. It needs a report that `from_estimator`
        made of 28×28 digits.
        """
        if self._predictor is None:
            raise InputError(
                "This needs a report that from_estimator made of 28×28 digits, with all pixels on "
                "one scale. A scaler of each pixel belongs in the estimator's Pipeline."
            )

        def progress(doing: str, share: float) -> None:
            print(f"\rMeasuring robustness: {share:.0%}", end="", file=sys.stderr, flush=True)

        tables = {
            "robustness": robustness(self.run, self._predictor, part_of(progress, 0, 0.9)),
            "style_samples": style_samples(self._predictor, part_of(progress, 0.9, 1)),
        }
        print("\rMeasuring robustness: done", file=sys.stderr)
        self.run = replace(self.run, tables=tables)
        return self

    def save(self, name: str, artifacts: Folder = None, *, with_robustness: bool = True) -> Run:
        """Store the predictions where the app and the commands find them, and return their run.

        Parameters
        ----------
        name : str
            The run's name. It replaces any imported predictions of that name.
        artifacts : path, optional
            The folder of runs, in place of the default one.
        with_robustness : bool, default=True
            Whether to `measure_robustness` first, where that is possible. The estimator is not
            stored, so the app cannot do it later.
        """
        store = Artifacts(artifacts)
        # A report holds no model, so it must not take the place of a run that has one.
        kind = "import" if self.run.kind in KINDS_WITH_A_MODEL else self.run.kind
        check_given_name(store, name, kind)
        if with_robustness and self._predictor and not self.run.tables:
            self.measure_robustness()
        return publish(replace(self.run, name=name, kind=kind, id=new_id()), store)

    def __repr__(self) -> str:
        accuracy = f"{self.run.name}: {1 - self.run.wrong.mean():.2%} of {len(self.run):,} right."
        verdict = [] if self.against is None else [comparison_verdict(self.against, self.run)]
        return "\n".join([accuracy, *verdict, *findings(self.run)])

    def _repr_html_(self) -> str:
        return str(markup.macros("parts").frame(self.to_html()))


def _column_labels(estimator: Any, labels: Any) -> Any:
    """The labels in the order of the estimator's scores. The user's may name class numbers."""
    if (classes := classes_of(estimator)) is None:
        return labels
    names = classes if labels is None else as_array(labels, "labels").tolist()
    return (
        names if classes == list(range(len(names))) and set(names).isdisjoint(classes) else classes
    )
