"""Reading landmarks: WebMorph's `.tem`, iBUG's `.pts`, and tables of x and y columns.

A face's points are an (m,) array of x + iy, in pixels from the top left of its photo.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from eigenfaces.errors import EigenfacesError, some_of
from eigenfaces.framing.eye_columns import header_and_data, name_column
from eigenfaces.support.arrays import Array
from eigenfaces.text.delimited import Row, open_text, read_words
from eigenfaces.text.names import IMAGE_SUFFIX
from eigenfaces.text.numbers import is_missing, is_number, plain_number

Reading = Callable[[], Array]
"""Gives one face's points. A point that is not known is NaN."""

_ROWS_TO_TELL = 200
_NUMBER = re.compile(r"\d+")
# The headings of x, as the text before and after that letter. The first kind that a table has is
# used: OpenFace writes x_0 for the pixels, and also X_0 and eye_lmk_x_0.
_X_HEADINGS = (
    re.compile(r"()x([ _.]?\d+)"),
    re.compile(r"()X([ _.]?\d+)"),
    re.compile(r"(.*[\d _.-]|.*[a-z](?=X))[xX]([ _.]?\d*)"),
)


def landmarks_in(path: Path, encoding: str | None) -> Iterator[tuple[str, Reading]]:
    """The name of each photo that a folder, a file or a table has points for, and their reading."""
    if not path.exists():
        raise EigenfacesError(f"there is no folder or table {path} to read the landmarks from.")
    if path.is_file() and path.suffix.lower() not in (".tem", ".pts"):
        yield from _named_rows(path, encoding)
        return
    files = sorted(path.rglob("[!.]*")) if path.is_dir() else [path]
    for file in files:
        if read := _READERS.get(file.suffix.lower()):
            name = file.relative_to(path if path.is_dir() else path.parent).with_suffix("")
            yield IMAGE_SUFFIX.sub("", name.as_posix()), partial(read, file, encoding)


def _lines_of(file: Path, encoding: str | None) -> list[Row]:
    with open_text(file, encoding) as text:
        return [(number, words) for number, line in enumerate(text, 1) if (words := line.split())]


def _points(file: Path, lines: Sequence[Row], promised: str) -> Array:
    if not promised.isdecimal() or not 0 < int(promised) <= len(lines):
        raise EigenfacesError(
            f"{file} does not start with its number of points, or holds fewer than that."
        )
    points = []
    for number, words in lines[: int(promised)]:
        values = [value for value in map(plain_number, words) if value is not None]
        if len(words) != 2 or len(values) != 2:
            raise EigenfacesError(
                f"line {number} of {file} is not an x and a y, but {promised} points are promised."
            )
        points.append(complex(*values))
    return np.array(points)


def _read_tem(file: Path, encoding: str | None) -> Array:
    """The number of points, a line for each, and then the lines that join them."""
    lines = _lines_of(file, encoding)
    return _points(file, lines[1:], lines[0][1][0] if lines else "")


def _read_pts(file: Path, encoding: str | None) -> Array:
    """`n_points:` among a few such lines, and then a line for each point between braces."""
    lines = [row for row in _lines_of(file, encoding) if row[1][0] not in "{}"]
    keys = ["".join(words).partition(":") for _, words in lines]
    points = [row for row, (_, colon, _) in zip(lines, keys, strict=True) if not colon]
    promised = next((value for key, _, value in keys if key == "n_points"), str(len(points)))
    return _points(file, points, promised)


def _read_one_row(file: Path, encoding: str | None) -> Array:
    """OpenFace writes a table for each photo, with a row for each face in it."""
    _, xs, ys, rows = _table(file, encoding)
    if len(rows) != 1:
        raise EigenfacesError(f"{file} has {len(rows)} rows of points. Keep that of one face.")
    return _row_points(file, rows[0], xs, ys)


_READERS = {".tem": _read_tem, ".pts": _read_pts, ".csv": _read_one_row}


def _named_rows(path: Path, encoding: str | None) -> Iterator[tuple[str, Reading]]:
    header, xs, ys, rows = _table(path, encoding)
    at = name_column(header, [cells for _, cells in rows], [*xs, *ys])
    if header[at].strip().casefold() in ("frame", "face") and is_number(rows[0][1][at]):
        raise EigenfacesError(
            f"{path} numbers its rows, but does not name their photos. Add a column `name`."
        )
    for row in rows:
        yield IMAGE_SUFFIX.sub("", row[1][at]), partial(_row_points, path, row, xs, ys)


def _table(path: Path, encoding: str | None) -> tuple[list[str], list[int], list[int], list[Row]]:
    """The header, the columns of x and of y, and the rows that hold points."""
    rows = read_words(path, encoding)
    header, _ = header_and_data([cells for _, cells in rows[:_ROWS_TO_TELL]])
    for pattern in _X_HEADINGS:
        xs, ys = _paired_columns(header, pattern)
        filled = [row for row in rows if any(is_number(_cell(row, at)) for at in xs)]
        if filled:
            _require_partners(path, header, xs, ys)
            return header, xs, ys, filled
    raise EigenfacesError(
        f"cannot find landmarks in {path}. It needs a header with an x and a y for each point, "
        "such as name, x_0, y_0, x_1, y_1, and then a row for each photo."
    )


def _paired_columns(header: list[str], pattern: re.Pattern[str]) -> tuple[list[int], list[int]]:
    pairs = []
    for at, heading in enumerate(header):
        if match := pattern.fullmatch(heading):
            before, after = match.groups()
            partner = before + ("y" if heading[len(before)] == "x" else "Y") + after
            if partner in header:
                number = _NUMBER.findall(heading)
                pairs.append((int(number[-1]) if number else 0, at, header.index(partner)))
    pairs.sort()
    return [x for _, x, _ in pairs], [y for _, _, y in pairs]


def _require_partners(path: Path, header: list[str], xs: list[int], ys: list[int]) -> None:
    """Leaving out a point that has lost its x or its y would renumber those after it."""
    paired = {header[at] for at in (*xs, *ys)}
    numbered = {_NUMBER.sub("0", heading) for heading in paired if _NUMBER.search(heading)}
    if lone := [own for own in header if own not in paired and _NUMBER.sub("0", own) in numbered]:
        raise EigenfacesError(
            f"{path} has only one of x and y for {some_of(lone)}. Each point needs both columns."
        )


def _cell(row: Row, at: int) -> str:
    return row[1][at] if at < len(row[1]) else ""


def _row_points(path: Path, row: Row, xs: list[int], ys: list[int]) -> Array:
    def number(at: int) -> float:
        cell = _cell(row, at)
        value = np.nan if is_missing(cell) else plain_number(cell)
        if value is None:
            raise EigenfacesError(f"line {row[0]} of {path} has {cell!r} where a number belongs.")
        return value

    return np.array([complex(number(x), number(y)) for x, y in zip(xs, ys, strict=True)])
