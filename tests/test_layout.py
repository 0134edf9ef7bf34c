"""The package's layers, and the sources that a stored model depends on."""

import ast
import re
from pathlib import Path
from pkgutil import resolve_name

import pytest

import mnist_express
from mnist_express.artifacts.model_file import model_sources

PACKAGE = Path(mnist_express.__file__).parent

# From the top down. A module or folder imports only from the lines below its own.
LAYERS = [
    "ui cli",
    "__init__",
    "error_report",
    "export",
    "runs",
    "sweep experiments",
    "train validation import_predictions",
    "publish samples",
    "artifacts",
    "analysis fitting",
    "data",
    "reading",
    "estimators",
    "run",
    "about",
    "recipe metrics preprocessing",
    "errors progress",
]
DEPTH = {part: depth for depth, layer in enumerate(LAYERS) for part in layer.split()}


def file_of(module):
    """The file of a module in the package, or None for any other name."""
    path = PACKAGE.parent.joinpath(*module.split("."))
    files = (path.with_suffix(".py"), path / "__init__.py")
    return next((f for f in files if f.is_relative_to(PACKAGE) and f.exists()), None)


def imports(path):
    """The modules that a file imports, in functions too, but not when it runs as a script."""
    for statement in ast.parse(path.read_text("utf-8")).body:
        if isinstance(statement, ast.If) and "__main__" in ast.unparse(statement.test):
            continue
        for node in ast.walk(statement):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                assert not node.level, f"{path} has a relative import"
                names = (f"{node.module}.{alias.name}" for alias in node.names)
                yield from (name if file_of(name) else node.module for name in names)


def own_imports(path):
    return set(filter(None, map(file_of, imports(path))))


def part_of(path):
    return path.relative_to(PACKAGE).parts[0].removesuffix(".py")


def test_imports_point_down():
    files = list(PACKAGE.rglob("*.py"))
    assert set(map(part_of, files)) == set(DEPTH), "LAYERS must list every module and folder"
    assert not [
        f"{file.relative_to(PACKAGE)} imports {target.relative_to(PACKAGE)}"
        for file in files
        for target in own_imports(file)
        if part_of(target) != part_of(file) and DEPTH[part_of(target)] <= DEPTH[part_of(file)]
    ]


def test_analyses_import_no_model():
    models = {
        file_of(f"mnist_express.reading.{name}") for name in ("model", "reader", "onnx_model")
    }
    assert None not in models
    assert not [file for file in PACKAGE.glob("analysis/**/*.py") if own_imports(file) & models]


def test_the_code_version_covers_all_that_training_imports():
    sources = set(model_sources())
    no_effect = {"errors", "progress", "recipe", "reading", "artifacts"}
    needed = own_imports(PACKAGE / "fitting.py").union(
        *(own_imports(source) for source in sources if source.suffix == ".py")
    )
    assert {file for file in needed if part_of(file) not in no_effect} <= sources
    assert {PACKAGE / "fitting.py", *PACKAGE.glob("data/synthesis/*.toml")} <= sources
    assert all(source.is_file() for source in sources)
    assert PACKAGE / "data/synthesis/examples.py" not in sources


# The names in the documentation of version 0.1.0 that its examples do not run.
DOCUMENTED = """
fitting:build_pipeline preprocessing:to_canonical_X
metrics:accuracy,accuracy_per_class,compute_confusion_matrix,weakest_classes
analysis.scores:summary,per_class,averages,threshold_curve,at_thresholds
analysis.confusions:matrix_cells,confusions,cell_samples,sample_probabilities
analysis.slices:traits,error_by_slice
analysis.confidence:reliability,risk_coverage,neighbor_distances
analysis.feature_map:feature_map,place_on_map,explained_variance
analysis.comparison:side_by_side,classes_side_by_side,matrix_difference,changed_samples,mcnemar
analysis.robustness:robustness analysis.label_issues:suspect_labels analysis.presence:digit_presence
"""


@pytest.mark.parametrize(("module", "names"), re.findall(r"(\S+):(\S+)", DOCUMENTED))
def test_documented_names_stay(module, names):
    assert all(callable(resolve_name(f"mnist_express.{module}:{n}")) for n in names.split(","))
