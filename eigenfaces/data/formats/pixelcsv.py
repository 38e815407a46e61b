"""CSV files with one image a row, and perhaps a header and a column of labels."""

import math
import re
from collections.abc import Iterator
from itertools import chain, islice, pairwise
from operator import itemgetter
from pathlib import Path

import numpy as np

from eigenfaces.data.formats.layout import Stack, shape_of_row, unknown_shape
from eigenfaces.data.formats.rawarrays import NewSpool
from eigenfaces.data.levels import compact
from eigenfaces.data.preparation import Size
from eigenfaces.data.text.delimited import Row, read_rows
from eigenfaces.errors import EigenfacesError, counted, warn
from eigenfaces.support.arrays import Array

_BLOCK_CELLS = 200_000
_ROWS_TO_TELL_LABELS = 20_000
_INDEX_HEADING = re.compile(r"|unnamed: 0|id|index|file(name)?", re.I)
_LABEL_HEADING = re.compile(r"(label|class|target|digit|person|subject|name|category|y)s?", re.I)


def read_pixel_csv(
    path: Path, size: Size | None, encoding: str | None, new_spool: NewSpool
) -> Stack:
    rows = read_rows(path, encoding)
    header, first = _header_and_first_row(path, rows)
    width = len(first[0][1])
    label_at = _column_named(header, _LABEL_HEADING)
    aside = {label_at, _column_named(header, _INDEX_HEADING)} - {None}
    shape = shape_of_row(width - len(aside), size)
    if shape is None and not aside and (shape := shape_of_row(width - 1, size)):
        label_at = _label_column(path, encoding, width, shape)
    if shape is None:
        raise unknown_shape(path, width - len(aside), size)
    pixels_at = [at for at in range(width) if at not in aside and at != label_at]

    spool, labels, shared = new_spool(len(pixels_at)), [], dict[str, str]()
    rows = _data_rows(path, chain(first, rows), header, width)
    while block := list(islice(rows, max(1, _BLOCK_CELLS // width))):
        spool.append(compact(_numbers(path, block, pixels_at)))
        for line, cells in block if label_at is not None else ():
            if not (label := cells[label_at or 0]):
                raise EigenfacesError(f"line {line} of {path} has an empty label.")
            labels.append(shared.setdefault(label, label))
    return Stack(spool.rows(), shape, None if label_at is None else labels)


def _column_named(header: list[str] | None, heading: re.Pattern[str]) -> int | None:
    return next((at for at, cell in enumerate(header or ()) if heading.fullmatch(cell)), None)


def _data_rows(
    path: Path, rows: Iterator[Row], header: list[str] | None, width: int
) -> Iterator[Row]:
    wanted = (row for row in rows if row[1] != header and not row[1][0].startswith("# "))
    for (line, cells), following in pairwise(chain(wanted, [(0, [])])):
        if not following[0] and cells[0].casefold() in ("total", "sum"):
            warn(f"line {line} of {path} is taken to be a total, and left out.")
        elif len(cells) != width:
            raise EigenfacesError(
                f"line {line} of {path} has {counted(len(cells), 'cell')}, and the others have "
                f"{width:,}. Complete or remove it."
            )
        else:
            yield line, cells


def _number(cell: str) -> float | None:
    # A comma before exactly three digits could as well mark thousands.
    if re.fullmatch(r"[1-9]\d{0,2},\d{3}", cell):
        return None
    try:
        value = float(cell.replace(",", ".").replace("\u2212", "-"))
    except ValueError:
        return None
    return value if np.isfinite(value) else None


def _numbers(path: Path, block: list[Row], pixels_at: list[int]) -> Array:
    texts = list(map(itemgetter(*pixels_at), (cells for _, cells in block)))
    try:
        values = np.array(texts, np.float64).reshape(len(block), -1)
    except ValueError:
        values = np.array([[_number(cells[at]) for at in pixels_at] for _, cells in block], float)
    for row, column in np.argwhere(~np.isfinite(values))[:1]:
        (line, cells), at = block[row], pixels_at[column]
        raise EigenfacesError(
            f"line {line}, column {at + 1} of {path} holds {cells[at]!r}, which is not a "
            "plain number."
        )
    return values


def _header_and_first_row(path: Path, rows: Iterator[Row]) -> tuple[list[str] | None, list[Row]]:
    """Pass over titles, and stop at the first row of numbers."""
    header = None
    for line, cells in islice(rows, 50):
        numbers = [_number(cell) for cell in cells]
        # pandas names the columns of an array 0, 1, 2...
        counting = [number for number in numbers if number is not None]
        is_header = (
            len(counting) > 8 and counting[:-1] == list(range(len(counting) - 1)) and header is None
        )
        if 2 * len(counting) > len(cells) and not is_header:
            return (header if header and len(header) == len(cells) else None), [(line, cells)]
        header = cells if len(cells) > 2 else None
    raise EigenfacesError(
        f"{path} is neither an image, an archive, an array nor rows of pixels. "
        "For a table of measurements, use `analyze_table()`."
    )


def _label_column(path: Path, encoding: str | None, width: int, shape: tuple[int, ...]) -> int:
    """First or last: the end that does not behave like the pixels next to it."""
    below = min(math.prod(shape[1:]), width - 2)
    rows = read_rows(path, encoding)
    header, first = _header_and_first_row(path, rows)
    # Files sorted by label show no second one for thousands of rows.
    full = (cells for _, cells in chain(first, rows) if len(cells) == width and cells != header)
    ends = [
        (cells[0], cells[1], cells[below], cells[-1], cells[-2], cells[-1 - below])
        for cells in islice(full, _ROWS_TO_TELL_LABELS)
    ]
    values = np.array([[_number(cell) for cell in row] for row in ends], float).reshape(-1, 2, 3)
    end, inner = values[..., 0], values[..., 1:]
    padded = [any(re.match(r"0\d", row[at]) for row in ends) for at in (0, 3)]
    distinct = np.array([len(np.unique(column)) for column in end.T])
    step = np.nan_to_num(np.abs(end[..., None] - inner)).mean(axis=(0, 2))
    signs_of_labels = (
        np.isnan(end).any(axis=0) | padded,
        (end % 1 == 0).all(axis=0),
        step > 2 * step[::-1],
        (distinct > 1) & (distinct * 3 <= distinct[::-1]),
    )
    for at_start, at_end in signs_of_labels:
        if at_start != at_end:
            return 0 if at_start else width - 1
    raise EigenfacesError(
        f"cannot tell whether the first or the last column of {path} holds the labels. "
        "Add a header row that calls it `label`."
    )
