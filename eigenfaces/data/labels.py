"""Telling each image's class from its path, a pattern, or a table."""

import re
from collections import defaultdict
from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from eigenfaces.data.text.delimited import read_rows
from eigenfaces.errors import EigenfacesError, some_of, warn

IMAGE_SUFFIX = re.compile(r"\.(p[bgpn]m|png|jpe?g|jfif|gif|bmp|tiff?|webp|avif|hei[cf])$", re.I)

_SPLIT_FOLDER = re.compile(r"(train|test|val|valid|dev|eval)(ing|ation)?([ _-]?(set|data))?", re.I)
_NAMES_NOBODY = re.compile(
    r"(img|image|dsc[nf]?|pxl|p|photo|pic|frame|face|)[ _(-]*\d[\d _.()-]*", re.I
)
_BEFORE_COUNTER = re.compile(r"(.+?)(?:[ _.-]+\d+|[ _]*\(\d+\))")
_LOOSER_RULES = (
    re.compile(r"([^.]+)\..*"),
    re.compile(r"([^_-]+)[_-].*"),
    re.compile(r"(.*\D)\d+"),
)
_NAME_HEADINGS = (
    "name",
    "file",
    "filename",
    "file name",
    "file_name",
    "path",
    "image",
    "photo",
    "id",
)
_LABEL_HEADINGS = ("label", "class", "person", "subject", "identity", "target", "category", "name")


def matches(path: str, globs: Sequence[str]) -> bool:
    """Whether a glob matches the path, or any run of its folders and file name."""
    parts = path.split("/") if globs else []
    runs = ["/".join(parts[a:b]) for b in range(len(parts) + 1) for a in range(b)]
    return any(fnmatchcase(run, glob.rstrip("/")) for run in runs for glob in globs)


def wrapper_of(paths: Sequence[str]) -> str:
    """The folders that all paths start with, with a closing slash."""
    first, last = min(paths).split("/")[:-1], max(paths).split("/")[:-1]
    shared = next((n for n, (a, b) in enumerate(zip(first, last, strict=False)) if a != b), None)
    return "".join(
        folder + "/" for folder in first[: min(len(first), len(last)) if shared is None else shared]
    )


def stem_of(path: str) -> str:
    return IMAGE_SUFFIX.sub("", path.rpartition("/")[2])


def names_nobody(names: Sequence[str]) -> bool:
    """Whether the files are only numbered, as a camera names them."""
    stems = [stem_of(name) for name in names]
    # In 007_1.png and 008_1.png the numbers are the labels.
    pairs = [re.fullmatch(r"(\d{1,6})[ _.-]\d{1,4}", stem) for stem in stems]
    return all(map(_NAMES_NOBODY.fullmatch, stems)) and not all(pairs)


def labels_from_paths(names: Sequence[str], folder: str) -> list[str]:
    """The class folder of each name or, where there are none, what the file names say."""
    in_folders = [name for name in names if "/" in name]
    if not in_folders:
        return [folder] * len(names) if names_nobody(names) else _from_file_names(names)
    if loose := [name for name in names if "/" not in name]:
        warn(f"outside the class folders, and so labelled by file name: {some_of(loose)}.")
    by_path = dict(zip(loose, _from_file_names(loose), strict=True))
    by_path.update(zip(in_folders, _from_folders(in_folders), strict=True))
    return [by_path[name] for name in names]


def _from_folders(names: Sequence[str]) -> list[str]:
    folders = [name.split("/")[:-1] for name in names]
    if all(_SPLIT_FOLDER.fullmatch(top) for top in {path[0] for path in folders}):
        return labels_from_paths([name.partition("/")[2] for name in names], folders[0][0])
    while len({path[0] for path in folders}) == 1 and min(map(len, folders)) > 1:
        folders = [path[1:] for path in folders]
    if max(map(len, folders)) == 1:
        return [path[0] for path in folders]
    tops_above = defaultdict(set)
    for path in folders:
        tops_above[path[-1]].add(path[0])
    # ada/2023 beside bob/2023 is a person and a session; men/bob beside women/ada is not.
    sessions = min(map(len, folders)) == 1 or max(map(len, tops_above.values())) > 1
    labels = [path[0 if sessions else -1] for path in folders]
    deepest = max(range(len(names)), key=lambda index: len(folders[index]))
    warn(
        f"the folders are several deep, so {names[deepest]} is taken to be of class "
        f"{labels[deepest]!r}. `label_pattern=` chooses otherwise."
    )
    return labels


def _from_file_names(names: Sequence[str]) -> list[str]:
    stems = [stem_of(name) for name in names]

    def by(rule: re.Pattern[str]) -> tuple[list[str], int]:
        found = [rule.fullmatch(stem) for stem in stems]
        labels = [match[1] if match else stem for match, stem in zip(found, stems, strict=True)]
        return labels, sum(map(bool, found))

    counted, hits = by(_BEFORE_COUNTER)
    if 2 * hits >= len(stems):
        return counted
    for rule in _LOOSER_RULES:
        labels, hits = by(rule)
        classes = len(set(labels))
        # A loose rule has to show real groups, or john_doe and john_smith would become one.
        is_yale_style = rule is _LOOSER_RULES[0] and not any(map(IMAGE_SUFFIX.search, names))
        if hits >= 0.9 * len(stems) and (is_yale_style or 2 <= classes <= len(stems) / 2):
            return labels
    return counted


def labels_from_pattern(names: Sequence[str], pattern: str) -> list[str]:
    """The group `label`, or the first group, or the whole match: in the path or the file name."""
    try:
        rule = re.compile(pattern)
    except re.error as error:
        raise EigenfacesError(f"`label_pattern=` is not a regular expression: {error}.") from error
    group = "label" if "label" in rule.groupindex else min(rule.groups, 1)
    found = [rule.search(name) or rule.search(name.rpartition("/")[2]) for name in names]
    labels = [match[group] or "" if match else "" for match in found]
    if missed := [name for name, label in zip(names, labels, strict=True) if not label]:
        raise EigenfacesError(
            f"`label_pattern=` {pattern} finds no label in {some_of(missed)}. "
            "Widen the pattern, or leave those out with `exclude=`."
        )
    return labels


def labels_from_table(names: Sequence[str], path: Path, encoding: str | None) -> list[str]:
    """From rows of a name and a label or, in a table of one column, from the order of the rows."""
    rows = [cells for _, cells in read_rows(path, encoding)]
    wide = [cells for cells in rows if sum(map(bool, cells)) > 1]
    if len(wide) * 2 <= len(rows):
        column = [next(filter(None, cells)) for cells in rows]
        if any(map(IMAGE_SUFFIX.search, column)):
            raise EigenfacesError(f"{path} lists file names, but no labels beside them.")
        if len(column) == len(names) + 1 and column[0] not in column[1:]:
            return column[1:]
        if len(column) != len(names):
            raise EigenfacesError(
                f"{path} has {len(column):,} labels for {len(names):,} images. "
                "Give one label a row, or two columns: name and label."
            )
        return column

    name_at, label_at = _label_columns(wide[0])
    # Every way of writing a name points to the labels of the rows that it could mean.
    exact, by_ending = defaultdict(set), defaultdict(set)
    for cells in wide:
        if len(cells) > max(name_at, label_at) and cells[label_at]:
            written = cells[name_at].replace("\\", "/")
            exact[written].add(cells[label_at])
            for ending in _endings(written):
                by_ending[ending].add(cells[label_at])
    labels = []
    for name in names:
        spellings = [
            *_endings(name),
            *_endings(IMAGE_SUFFIX.sub("", name)),
            name.rpartition("#")[2],
        ]
        found = exact.get(name) or by_ending.get(name)
        found = found or next((exact[key] for key in spellings if key in exact), set())
        if len(found) != 1:
            problem = f"the labels {some_of(sorted(found))}" if found else "no label"
            raise EigenfacesError(
                f"{path} gives {problem} for {name}. Give it one, or leave it out with `exclude=`."
            )
        labels.append(min(found))
    return labels


def _label_columns(first_row: list[str]) -> tuple[int, int]:
    headings = [cell.casefold() for cell in first_row]
    label_at = next((headings.index(word) for word in _LABEL_HEADINGS if word in headings), None)
    names = [headings.index(word) for word in _NAME_HEADINGS if word in headings]
    name_at = next((index for index in names if index != label_at), None)
    if name_at is not None and label_at is not None:
        return name_at, label_at
    first, second, *_ = (index for index, cell in enumerate(first_row) if cell)
    return first, second


def _endings(path: str) -> list[str]:
    parts = path.split("/")
    return ["/".join(parts[start:]) for start in range(len(parts))]
