"""Writes all of a run's files as one transaction. The caller holds the write lock.

The files are first written into a staging folder. Renaming the report into place commits the run.
The other files follow; if the writer dies before they have, the next reader or writer moves them.
"""

import shutil
import zlib
from collections.abc import Mapping
from contextlib import suppress
from typing import BinaryIO

from mnist_express.artifacts.layout import FILES, Layout
from mnist_express.artifacts.report_file import Report, encode_report, read_report
from mnist_express.artifacts.whole_file import Content, write_whole
from mnist_express.errors import InputError, as_input_error

MODEL_FILES = ("model", "onnx")  # a run has at most one, and its report has that one's checksum


def commit(folder: Layout, report: Report, files: Mapping[str, Content]) -> None:
    name = report["name"]
    stage = folder.staging(name) / report["id"]
    finish_commit(folder, name)
    try:
        stage.mkdir(parents=True)
        for key, content in files.items():
            folder.path(name, key).parent.mkdir(exist_ok=True)
            write_whole(stage / key, content)
            if key in MODEL_FILES and "model_checksum" not in report:
                with (stage / key).open("rb") as file:
                    report = report | {"model_checksum": checksum(file)}
        folder.path(name, "report").parent.mkdir(exist_ok=True)
        check_not_in_use(folder, name)
        write_whole(folder.path(name, "report"), encode_report(report))
    except BaseException:
        finish_commit(folder, name)
        raise
    with as_input_error(
        f"{name} is stored, but a file of the earlier run is in the way. Close it "
        "wherever it is open, and it is replaced when the run is next opened"
    ):
        finish_commit(folder, name)


def finish_commit(folder: Layout, name: str) -> None:
    """Move a committed run's staged files into place, and delete any uncommitted ones."""
    if not folder.staging(name).exists():
        return
    with suppress(InputError):  # no readable report, so nothing was committed
        stage = folder.staging(name) / read_report(folder.path(name, "report"))["id"]
        for key in FILES:
            if (stage / key).exists():
                (stage / key).replace(folder.path(name, key))
    shutil.rmtree(folder.staging(name))


def check_not_in_use(folder: Layout, name: str) -> None:
    """Windows refuses to rename a file that a program has open, even to its own name."""
    for path in folder.files(name).values():
        try:
            path.replace(path)
        except PermissionError as error:
            raise InputError(
                f"{path} is open in another program, or protected. {name} is unchanged."
            ) from error


def checksum(file: BinaryIO) -> int:
    crc = 0
    while block := file.read(1 << 20):
        crc = zlib.crc32(block, crc)
    return crc
