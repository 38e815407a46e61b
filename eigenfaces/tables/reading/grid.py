"""Finding the header and the data among the rows of a file."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from eigenfaces.errors import EigenfacesError, some_of, warn
from eigenfaces.support.arrays import Vector
from eigenfaces.tables.reading.header import join_levels
from eigenfaces.text.delimited import Row, trimmed
from eigenfaces.text.headings import is_total
from eigenfaces.text.names import composed
from eigenfaces.text.numbers import is_missing, is_number, readings, without_unit

_ROWS_TO_TELL = 200


class NumberColumn(Sequence[str]):
    """Cells whose `values` are known, with NaN for a gap. Their text is made only if it is used."""

    def __init__(self, values: Vector, read_cells: Callable[[], list[str]]) -> None:
        self.values = values
        self._cells = cache(read_cells)

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, at: Any) -> Any:
        return self._cells()[at]


@dataclass(frozen=True)
class Grid:
    """Named columns of text cells.

    Attributes:
        source: what a message calls the table.
        lines: the line that each row came from. In memory, it is the row's number.
        index: the columns that the header shows to name the rows, even if they hold numbers.
        is_european: it looks saved where a point may mark thousands.
        row_names: for a table in memory, the names of the rows unless a column gives them.
        categories: the columns that a DataFrame marks as categorical, even if they hold numbers.
    """

    source: str
    lines: Sequence[int]
    columns: Mapping[str, Sequence[str]]
    index: tuple[str, ...] = ()
    is_european: bool = False
    row_names: Sequence[str] | None = None
    categories: tuple[str, ...] = ()

    def place(self, row: int) -> str:
        return f"line {self.lines[row]}" if self.row_names is None else f"row {self.row_names[row]}"

    def find(self, name: str) -> str | None:
        """The column of this name, or else of this name in another case."""
        if name in self.columns:
            return name
        alike = (own for own in self.columns if _loosely(own) == _loosely(name))
        return next(alike, None)

    def require(self, name: str) -> str:
        found = self.find(name)
        if found is None:
            raise EigenfacesError(
                f"{self.source} has no column {name!r}. It has {some_of(list(self.columns), 20)}."
            )
        return found


def _loosely(name: str) -> str:
    return " ".join(composed(name).casefold().split())


def find_grid(path: Path, rows: list[Row], header: bool | None) -> Grid:
    """Pass over titles, notes and totals, saying so. `header` None tells it from the first row."""
    start = rows[:_ROWS_TO_TELL]
    has_bare_numbers = any(is_number(cell) for _, cells in start for cell in cells)
    # Among bare numbers, `400nm` is more likely a heading.
    is_value = is_number if has_bare_numbers else lambda cell: bool(without_unit(cell))
    numeric = Counter(at for _, cells in start for at, cell in enumerate(cells) if is_value(cell))
    usual = {at for at, count in numeric.items() if 2 * count >= max(numeric.values())}
    if not usual:
        held = (
            "is empty" if not rows else "has only one row" if len(rows) == 1 else "has no numbers"
        )
        raise EigenfacesError(f"{path} {held}. PCA needs rows of numbers.")

    def filled(row: Row) -> int:
        return sum(map(bool, row[1]))

    def is_data(row: Row) -> bool:
        numbers = sum(is_value(cell) for at, cell in enumerate(row[1]) if at in usual)
        return 2 * numbers > len(usual)

    first = next((at for at, row in enumerate(start) if is_data(row)), len(start) - 1)
    top = max(
        range(first + 1), key=lambda at: (min(filled(rows[at]), filled(rows[first]) - 1), -at)
    )
    if first > 0 and 2 * filled(rows[first - 1]) > filled(rows[first]):
        top = max(range(first), key=lambda at: (filled(rows[at]), -at))
    joined = None if header is False else join_levels([cells for _, cells in start], usual)
    if joined:
        top, names, body = joined.top, trimmed(joined.names), rows[joined.end :]
        if not joined.is_sure:
            warn(
                f"lines {rows[top][0]} to {rows[joined.end - 1][0]} of {path} are joined into "
                f"the column names {some_of([repr(name) for name in names if name], 3)}. If that "
                "is wrong, give the file one row of distinct names."
            )
    else:
        if header is None:
            header = top < first or _is_numeric_header(path, rows[first][1])
        names, body = (rows[top][1], rows[top + 1 :]) if header else ([], rows[top:])
        if repeated := [name for name, count in Counter(names).items() if name and count > 1]:
            warn(
                f"line {rows[top][0]} of {path} names several columns {some_of(repeated)}. If the "
                "next line tells them apart, join the two into one row of distinct names."
            )
    body = [row for row in body if row[1] != names]

    def is_note(row: Row) -> bool:
        text = next(filter(None, row[1]))
        return (
            filled(row) == 1
            and not is_number(text)
            and not is_missing(text)
            and (" " in text or text[0] == "#")
        )

    passed = rows[:top] + [row for row in body if is_note(row)]
    body = [row for row in body if not is_note(row)]
    if names and body and _is_units_row(body[0][1], usual):
        passed.append(body.pop(0))
    while body and is_total(body[-1][1]):
        passed.append(body.pop())
    if passed:
        lines = some_of(
            [f"{line} ({next(filter(None, cells))[:30]})" for line, cells in sorted(passed)]
        )
        warn(f"not read as data, being a title, units, a note or a total: line {lines}.")
    if not body:
        raise EigenfacesError(f"{path} has no rows below its header.")
    grid = _grid(path, names, body)
    return replace(grid, index=joined.index_names) if joined else grid


def _is_units_row(cells: list[str], numeric: set[int]) -> bool:
    """Whether there is text, and no number, over the numeric columns."""
    above = [cell for at, cell in enumerate(cells) if at in numeric]
    has_values = any(is_number(cell) or without_unit(cell) for cell in above)
    return not has_values and not all(map(is_missing, above))


def _is_numeric_header(path: Path, cells: list[str]) -> bool:
    """Years or wavelengths count up evenly. Any other row of numbers is data."""
    values = np.array([readings(cell)[0] for cell in cells if is_number(cell)], float)
    steps = np.diff(values)
    years = bool(
        np.all((values >= 1800) & (values <= 2200) & (values % 1 == 0)) and np.all(steps > 0)
    )
    is_header = len(values) > 1 and (
        years or (len(values) > 3 and steps[0] > 0 and np.allclose(steps, steps[0]))
    )
    taken, other = ("column names", "`header=False`") if is_header else ("data", "`header=True`")
    warn(
        f"the first row of {path} holds numbers, and is taken as {taken}. If that is wrong, "
        f"give {other}."
    )
    return is_header


def _grid(path: Path, names: list[str], body: list[Row]) -> Grid:
    width = max(len(cells) for _, cells in body)
    too_long = [line for line, cells in body if len(cells) > len(names) > 0]
    are_names = not is_number(body[0][1][0]) or all(
        cells[0] == str(number) for number, (_, cells) in enumerate(body, 1)
    )
    if len(too_long) == len(body) and width == len(names) + 1 and are_names:
        # R writes no heading over the row names.
        names = ["", *names]
    elif too_long and any(is_number(cell) for _, cells in body for cell in cells[len(names) :]):
        raise EigenfacesError(
            f"line {too_long[0]} of {path} has more cells than the header's {len(names)}. "
            "Name every column, and quote numbers that hold the delimiter."
        )
    columns: dict[str, Sequence[str]] = {}
    for at in range(max(width, len(names))):
        cells = [row[at] if at < len(row) else "" for _, row in body]
        heading = " ".join(names[at].split()) if at < len(names) else ""
        if heading or any(cells):
            name = heading or ("" if names and not columns else f"column {at + 1}")
            columns[name if name not in columns else f"{name} (column {at + 1})"] = cells
    return Grid(str(path), [line for line, _ in body], columns)


class StoredNumber(str):
    """A cell that the workbook stores as a number, so that its point is surely decimal."""
