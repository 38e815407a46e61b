"""Lists of pairs: LFW's own files, or a table of two names and whether they show one person."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from eigenfaces.data.lookup import NameLookup
from eigenfaces.data.naming import IMAGE_SUFFIX
from eigenfaces.data.text.delimited import open_text, read_rows
from eigenfaces.errors import EigenfacesError, some_of
from eigenfaces.support.arrays import Array, Indices

_ANSWERS = {
    **dict.fromkeys(("same", "1", "1.0", "true", "yes", "y", "match", "genuine"), True),
    **dict.fromkeys(
        ("different", "diff", "0", "0.0", "-1", "false", "no", "n", "mismatch", "impostor"), False
    ),
}


class Pairs(NamedTuple):
    """The (p, 2) names, whether each pair shows one person, and its fold if the file says so."""

    path: Path
    lines: list[int]
    names: list[tuple[str, str]]
    is_same: Array
    folds: Indices | None = None

    def entries_in(self, names: Sequence[str]) -> Indices:
        """(p, 2): where each photo is among a source's `names`, whatever its suffix."""
        exact = NameLookup((name, at) for at, name in enumerate(names))
        bare = NameLookup((IMAGE_SUFFIX.sub("", name), at) for at, name in enumerate(names))
        found, faults = [], []
        for line, pair in zip(self.lines, self.names, strict=True):
            for name in pair:
                own = exact.find(name) or bare.find(IMAGE_SUFFIX.sub("", name))
                found += own[:1]
                faults += [f"{name} (line {line})"] * (len(own) != 1)
        if faults:
            raise EigenfacesError(
                f"{self.path} names photos that the source lacks, or has twice: {some_of(faults)}."
            )
        return np.reshape(found, (-1, 2))


def read_pairs(path: Path, encoding: str | None) -> Pairs:
    if not path.is_file():
        raise EigenfacesError(f"there is no file {path} to read the pairs from.")
    with open_text(path, encoding) as text:
        rows = [(n, words) for n, line in enumerate(text, 1) if (words := line.split())]
    counts = rows[0][1] if rows and len(rows[0][1]) <= 2 and all(map(_is_count, rows[0][1])) else []
    is_lfw = counts or (rows and all(_lfw_pair(words) for _, words in rows))
    pairs = _lfw_pairs(path, rows[bool(counts) :], counts) if is_lfw else _table(path, encoding)
    if pairs.is_same.all() or not pairs.is_same.any():
        raise EigenfacesError(f"{path} needs pairs of the same person, and of different people.")
    return pairs


def _is_count(word: str) -> bool:
    return word.isascii() and word.isdigit() and len(word) < 10


def _lfw_pair(words: list[str]) -> tuple[str, str] | None:
    """From `name i j`, or `name i other j`."""
    words = [words[0], words[1], words[0], words[2]] if len(words) == 3 else words
    if len(words) != 4 or not (_is_count(words[1]) and _is_count(words[3])):
        return None
    first, second = (
        f"{name}/{name}_{int(number):04}.jpg" for name, number in (words[:2], words[2:])
    )
    return first, second


def _lfw_pairs(path: Path, rows: list[tuple[int, list[str]]], counts: list[str]) -> Pairs:
    names = []
    for line, words in rows:
        if (pair := _lfw_pair(words)) is None:
            raise EigenfacesError(f"line {line} of {path} is not `name i j` or `name i other j`.")
        names.append(pair)
    folds = None
    if len(counts) == 2:
        sets, each = map(int, counts)
        if len(rows) != 2 * sets * each:
            raise EigenfacesError(
                f"{path} promises {sets} folds of {2 * each} pairs, but holds {len(rows):,} pairs."
            )
        folds = np.arange(sets).repeat(2 * each) if sets > 1 else None
    is_same = np.array([len(words) == 3 for _, words in rows], bool)
    return Pairs(path, [line for line, _ in rows], names, is_same, folds)


def _table(path: Path, encoding: str | None) -> Pairs:
    rows = [
        (line, cells if len(cells) > 1 else cells[0].split())
        for line, cells in read_rows(path, encoding)
    ]
    lines, names, answers = list[int](), [], []
    for line, cells in rows:
        answer = _ANSWERS.get(cells[-1].casefold()) if len(cells) == 3 else None
        # A header's last cell may well be `same`, but its first is no file's name.
        is_header = (
            not lines and line == rows[0][0] and (answer is None or _is_unlike(cells, rows[-1][1]))
        )
        if answer is None and not is_header:
            raise EigenfacesError(f"line {line} of {path} is not two names and same or different.")
        if not is_header:
            lines.append(line)
            names.append((cells[0], cells[1]))
            answers.append(answer)
    return Pairs(path, lines, names, np.array(answers, bool))


def _is_unlike(first: list[str], last: list[str]) -> bool:
    def is_a_name(cell: str) -> bool:
        return bool(IMAGE_SUFFIX.search(cell)) or "/" in cell or "#" in cell

    return is_a_name(last[0]) and not is_a_name(first[0])
