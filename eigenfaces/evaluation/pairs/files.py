"""Lists of pairs: as LFW, CPLFW and CALFW write them, or a table of two names and an answer."""

import re
from pathlib import Path

import numpy as np

from eigenfaces.errors import EigenfacesError
from eigenfaces.evaluation.pairs.lfw import lfw_family_pairs
from eigenfaces.evaluation.pairs.listed import PairList
from eigenfaces.text.delimited import Row, read_rows
from eigenfaces.text.names import IMAGE_SUFFIX

_ANSWERS = {
    **dict.fromkeys(("same", "1", "1.0", "true", "yes", "y", "match", "genuine"), True),
    **dict.fromkeys(
        ("different", "diff", "0", "0.0", "-1", "false", "no", "n", "mismatch", "impostor"), False
    ),
}


def read_pairs(path: Path, encoding: str | None) -> PairList:
    if not path.is_file():
        raise EigenfacesError(f"there is no file {path} to read the pairs from.")
    listed = read_rows(path, encoding)
    rows = [(line, cells if len(cells) > 1 else cells[0].split()) for line, cells in listed]
    pairs = lfw_family_pairs(path, rows) or _table(path, rows)
    if pairs.is_same.all() or not pairs.is_same.any():
        raise EigenfacesError(
            f"{path} needs pairs of the same person, and of different people. If those are in "
            "two files, join them into one."
        )
    return pairs


def _table(path: Path, rows: list[Row]) -> PairList:
    width = max(len(rows[-1][1]) if rows else 0, 3)
    table = [cells + [""] * (width - len(cells)) for _, cells in rows]
    answer_at, first_at, second_at = _columns(table, width)
    has_files = any(_names_a_file(cells[first_at]) for cells in table)
    lines, names, answers = list[int](), [], []
    for (line, _), cells in zip(rows, table, strict=True):
        answer = _ANSWERS.get(cells[answer_at].casefold())
        if has_files:
            # A header's last cell may well be `same`, but its first is no file's name.
            first, second = cells[first_at], cells[second_at]
            has_answer_and_file = answer is not None and any(map(_names_a_file, (first, second)))
            is_heading = not (has_answer_and_file or (_names_a_file(first) and second))
        else:
            is_heading = answer is None and line == rows[0][0]
        if is_heading and not lines:
            continue
        if answer is None or not (cells[first_at] and cells[second_at]):
            raise EigenfacesError(f"line {line} of {path} is not two names and same or different.")
        lines.append(line)
        names.append((cells[first_at], cells[second_at]))
        answers.append(answer)
    return PairList(path, lines, names, np.array(answers, bool))


def _columns(table: list[list[str]], width: int) -> list[int]:
    """Of the answers and of the two names, by what they hold."""
    columns = [[cells[at] for cells in table] for at in range(width)]
    answers = [sum(cell.casefold() in _ANSWERS for cell in column) for column in columns]
    answer_at = max(reversed(range(width)), key=answers.__getitem__)
    others = [at for at in range(width) if at != answer_at]
    others.sort(key=lambda at: not _names_a_file(columns[at][-1] if table else ""))
    return [answer_at, *others[:2]]


def _names_a_file(cell: str) -> bool:
    return bool(IMAGE_SUFFIX.search(cell) or re.search(r"\w/\w|\w#\d", cell))
