"""Data sets that are folders of pictures: each picture's label, and the training and test parts."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable
from contextlib import suppress
from pathlib import PurePosixPath

from mnist_express.data.files import Files
from mnist_express.data.formats.detection import is_picture_name
from mnist_express.data.naming import split_of, train_and_test
from mnist_express.errors import InputError, prefix_error
from mnist_express.reading.finder.network import SIGNS

BLANK = "blank"  # the subfolder of pictures with nothing written, whose label is ""
FEWEST_PADDED = 3  # fewer folders such as 07 may well be numbers with a leading zero

_FOLDER_LABEL = re.compile(r"[0-9 ]*[0-9](_[0-9 ]+)*")
_LISTED_LABEL = re.compile(rf"[0-9_{re.escape(SIGNS)}]*")
_LIST = re.compile(r"labels\.(csv|tsv|xlsx)", re.IGNORECASE)
_PATH_NAMES = ("path", "file", "filename", "file_name", "image_path", "image", "name")
_LABEL_NAMES = ("label", "text", "digit", "number", "y_true", "class", "target")


def picture_parts(files: Files, notes: list[str]) -> list[Files]:
    """The files of the folders train and test or, without such folders, all files.

    Whatever is assumed about them and their labels goes to `notes`.
    """
    parts, assumed = _parts(files, notes), list[str]()
    for part in parts:
        with suppress(InputError):  # it is raised where the labels are needed
            labelled_pictures(part, [], assumed)
    notes += dict.fromkeys(assumed)
    return parts


def _parts(files: Files, notes: list[str]) -> list[Files]:
    pictures = [name.split("/") for name in files if is_picture_name(name)]
    depth = 0
    while len(folders := {parts[depth] for parts in pictures if len(parts) > depth + 1}) == 1:
        depth += 1
    if _label_list(files, depth) or sum(bool(split_of(folder)) for folder in folders) < 2:
        return [files]
    parts: dict[str, Files] = {
        folder: {name: files[name] for name in files if name.split("/")[depth:-1][:1] == [folder]}
        for folder in train_and_test(sorted(folders))
    }
    if unused := sorted(folders - parts.keys()):
        notes.append(f"Not used: {', '.join(unused)[:300]}.")
    train, test = parts
    if not _has_labels(parts[test]):
        notes.append(f"{test} has no labels, and was not used.")
        return [parts[train]]
    return list(parts.values())


def labelled_pictures(
    files: Files, problems: list[str], notes: list[str] | None = None
) -> Iterable[tuple[str, str]]:
    """Each picture's name and label, from labels.csv or else from its subfolder.

    In a label, "_" ends a line. Pictures without a label go to `problems`.
    """
    notes = [] if notes is None else notes
    if listing := _label_list(files):
        return _listed(files, listing, problems, notes).items()
    depth, labels = _wrapper_depth(files), dict[str, str]()
    _check_layout(files, depth)
    for name in files:
        if (label := _label(name, depth)) is not None:
            labels[name] = label
        elif is_picture_name(name):
            problems.append(f"{name}: not in a subfolder that is named by its digits")
    if _are_padded_digits(set(labels.values()) - {""}):
        notes.append(
            "Folders such as 07 were taken for single digits. If the pictures show the zeros too, "
            "list them in a labels.csv (path,label)."
        )
        return [(name, label[-1:]) for name, label in labels.items()]
    return labels.items()


def _are_padded_digits(labels: set[str]) -> bool:
    one_width = len(labels) >= FEWEST_PADDED and len(set(map(len, labels))) == 1
    return one_width and all(re.fullmatch(r"0+\d", label) for label in labels)


def _label_list(files: Files, deepest: int | None = None) -> str | None:
    """The labels.csv that lies above all the others, if there is one."""
    lists = [name for name in files if _LIST.fullmatch(name.rpartition("/")[2])]
    depths = [name.count("/") for name in lists]
    if not lists or (deepest is not None and min(depths) > deepest):
        return None
    top = [name for name, depth in zip(lists, depths, strict=True) if depth == min(depths)]
    if len(top) > 1:
        raise InputError(
            f"there are several lists of labels ({', '.join(top)[:300]}). Name one folder"
        )
    return top[0]


def _listed(files: Files, listing: str, problems: list[str], notes: list[str]) -> dict[str, str]:
    with prefix_error(listing):
        listed = _read_list(files[listing](), notes)
    folder, labels = listing[: listing.rfind("/") + 1], dict[str, str]()
    paths = {name: _path_key(name.removeprefix(folder)) for name in files}
    present = set(paths.values())
    entries = _matched_by_ending(listed.keys() - present, present - listed.keys())
    if entries:
        notes.append(f"The paths in {listing} were matched to the pictures by their endings.")
    for name, path in paths.items():
        if (entry := entries.get(path, path)) in listed:
            labels[name] = listed.pop(entry)
        elif is_picture_name(name) and path.lower().startswith(f"{BLANK}/"):
            labels[name] = ""
        elif is_picture_name(name):
            problems.append(f"{name}: not in {listing}")
    problems += [f"{path}: in {listing}, but there is no such file, or several" for path in listed]
    return labels


def _matched_by_ending(entries: set[str], paths: set[str]) -> dict[str, str]:
    """The entry of each path, where one ends in the other and neither has a second match.

    Only names are compared, so an entry never leads to a file outside the folder.
    """
    longer = defaultdict(list)
    for path in paths:
        for ending in _endings(path):
            longer[ending].append(path)
    pairs = [
        (path, entry)
        for entry in entries
        for path in [ending for ending in _endings(entry) if ending in paths][:1] or longer[entry]
    ]
    uses = Counter(name for pair in pairs for name in pair)
    return {path: entry for path, entry in pairs if uses[path] == uses[entry] == 1}


def _endings(path: str) -> list[str]:
    """a/b/c ends in b/c and in c."""
    return [path[slash.end() :] for slash in re.finditer("/", path)]


def _read_list(content: bytes, notes: list[str]) -> dict[str, str]:
    from mnist_express.data.formats.table import Table  # pandas and Arrow are slow to import

    table = Table(
        content,
        lambda names: all(set(names) & set(known) for known in (_PATH_NAMES, _LABEL_NAMES)),
        "a header line with the columns path and label",
        lambda _: True,
    )
    path, label = (
        next(c for c in map(table.find, known) if c is not None)
        for known in (_PATH_NAMES, _LABEL_NAMES)
    )
    (path_rows, paths), (label_rows, texts) = table.texts(path), table.texts(label, required=False)
    if not any(texts):  # only some labels may be empty, which means a blank picture
        raise InputError(f"the column {table.headings[label]} is empty")
    if all(re.fullmatch(r"-?(0|[1-9]\d*)[.,]0", text) for text in texts if text):
        texts = [text[:-2] for text in texts]
        notes.append(
            "Labels such as 7.0 were taken for whole numbers. If the pictures show the .0 too, "
            "write '7.0."
        )
    labels = [_listed_label(text) for text in texts]
    for place, text in enumerate(labels):
        if not _LISTED_LABEL.fullmatch(text):
            cause = f"the label {texts[place][:40]!r} is not made of digits and {' '.join(SIGNS)}"
            table.refuse(label_rows == place, cause)
    listed: dict[str, str] = {}
    for path_row, label_row in zip(path_rows, label_rows, strict=True):
        if listed.setdefault(_path_key(paths[path_row]), labels[label_row]) != labels[label_row]:
            cause = f"{paths[path_row][:80]} has a second, different label"
            table.refuse((path_rows == path_row) & (label_rows == label_row), cause)
    return listed


def _listed_label(text: str) -> str:
    """Without spaces, and without the apostrophe that keeps it a text in a spreadsheet."""
    lines = ("".join(line.split()) for line in text.removeprefix("'").splitlines())
    label = "_".join(lines).replace("−", "-")
    return "" if label.lower() == BLANK else label


def _path_key(path: str) -> str:
    return unicodedata.normalize("NFC", str(PurePosixPath(path.replace("\\", "/"))))


def _has_labels(files: Files) -> bool:
    folders = {folder for name in files for folder in name.split("/")[:-1]}
    return bool(_label_list(files)) or any(map(_is_label, folders))


def _is_label(folder: str) -> bool:
    return bool(_FOLDER_LABEL.fullmatch(folder)) or folder.lower() == BLANK


def _label(name: str, depth: int) -> str | None:
    folders = name.split("/")[depth:-1]
    if not folders or not _is_label(folders[0]):
        return None
    return folders[0].replace(" ", "").lower().replace(BLANK, "")


def _check_layout(files: Files, depth: int) -> None:
    nested = [name for name in files if any(map(_is_label, name.split("/")[depth + 1 : -1]))]
    labelled = [name for name in files if _label(name, depth) is not None]
    if nested and len(nested) >= len(labelled) / 2:
        raise InputError(
            f"there are two levels of folders, as in writer/label/a.png ({nested[0]}). Put the "
            "pictures of each label into one subfolder, name one of the outer folders, or list "
            "them in a labels.csv (path,label)"
        )
    if not labelled:
        raise InputError(
            "expected a subfolder for each label (such as 7/a.png) or a labels.csv (path,label) "
            "beside the pictures; or digits in a CSV, NPZ or IDX file"
        )


def _wrapper_depth(files: Files) -> int:
    """The depth of the labels' folders, which is more than 0 if their parent was zipped too."""
    folders = [name.split("/")[:-1] for name in files if is_picture_name(name)]
    depth = 0
    while len(names := {folder[depth] for folder in folders if len(folder) > depth}) == 1:
        inner = [folder[depth + 1] for folder in folders if len(folder) > depth + 1]
        if _is_label(min(names)):
            inner = list(filter(_is_label, inner))
        if len(inner) <= len(folders) / 2:
            break
        depth += 1
    return depth
