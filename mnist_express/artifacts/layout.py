"""Where the artifacts folder is, and where in it each file of a run lies."""

import os
import re
from pathlib import Path

from platformdirs import user_data_path

from mnist_express.errors import InputError

# In the order in which a commit moves them into place: what a reader needs comes first.
FILES = {
    "report": "metrics/report_{}.json",
    "predictions": "predictions/{}.npz",
    "model": "models/{}.joblib",
    "references": "models/{}.npz",
    "onnx": "models/{}.onnx",
    "picture": "metrics/confusion_{}.png",
    "matrix": "metrics/confusion_{}.csv",
}
_NAME = re.compile(r"\w([\w.+ -]{0,158}[\w+-])?")


def default_folder() -> Path:
    """Never the current folder: loading a model runs code, so it must come from a known place."""
    if folder := os.environ.get("MNIST_EXPRESS_ARTIFACTS"):
        return Path(folder)
    checkout = Path(__file__).resolve().parents[2]
    if (checkout / "pyproject.toml").is_file() and (checkout / "artifacts/README.md").is_file():
        return checkout / "artifacts"
    return user_data_path("mnist-express", appauthor=False)


def check_name(name: str) -> str:
    if not _NAME.fullmatch(name) or len(name.encode()) > 200:
        raise InputError(
            f"{name[:80]!r} cannot name a run. Use up to 160 letters, digits and the signs "
            "- _ + . and start with a letter or a digit."
        )
    return name


class Layout:
    """The paths in one artifacts folder."""

    def __init__(self, folder: str | os.PathLike[str] | Layout | None = None) -> None:
        self.root: Path = (
            folder.root
            if isinstance(folder, Layout)
            else Path(folder or default_folder()).expanduser().resolve()
        )
        self.work = self.root / ".work"  # locks and unfinished writes

    def path(self, name: str, file: str) -> Path:
        """Where the run `name` keeps `file`, which is a key of `FILES`."""
        return self.root / FILES[file].format(check_name(name))

    def files(self, name: str) -> dict[str, Path]:
        """Those of a run's files that exist."""
        return {key: path for key in FILES if (path := self.path(name, key)).exists()}

    def cache(self, name: str) -> Path:
        return self.root / "cache" / check_name(name)

    def staging(self, name: str) -> Path:
        return self.work / f"{check_name(name)}.staging"

    def has(self, name: str) -> bool:
        return self.path(name, "report").exists()

    def names(self) -> list[str]:
        """Every stored run, readable or not."""
        paths = self.root.glob(FILES["report"].format("*"))
        return sorted(path.stem.removeprefix("report_") for path in paths)
