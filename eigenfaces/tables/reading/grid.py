"""A grid of named columns of cells, and finding one among the rows of a file."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from eigenfaces.errors import EigenfacesError, some_of, warn
from eigenfaces.support.arrays import Vector
from eigenfaces.tables.reading.header import find_header, numeric_columns
from eigenfaces.text.delimited import Row
from eigenfaces.text.headings import is_total
from eigenfaces.text.names import composed
from eigenfaces.text.numbers import is_missing, is_number, without_unit


class StoredNumber(str):
    """A cell that its source stores as a number, so that its point is surely decimal."""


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
        alike = (other for other in self.columns if _loosely(other) == _loosely(name))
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


def find_grid(path: Path, rows: list[Row], has_header: bool | None) -> Grid:
    """Pass over titles, units, notes and totals, saying so."""
    numeric, first = numeric_columns(path, rows)
    header = find_header(path, rows, numeric, first, has_header)
    passed_over, body = rows[: header.top], list[Row]()
    for row in rows[header.end :]:
        if row[1] != header.names:
            (passed_over if _is_note(row[1]) else body).append(row)
    if header.names and body and _is_units_row(body[0][1], numeric):
        passed_over.append(body.pop(0))
    while body and is_total(body[-1][1]):
        passed_over.append(body.pop())
    if passed_over:
        lines = [f"{at} ({next(filter(None, cells))[:30]})" for at, cells in sorted(passed_over)]
        warn(f"not read as data, being a title, units, a note or a total: line {some_of(lines)}.")
    if not body:
        raise EigenfacesError(f"{path} has no rows below its header.")
    columns = _named_columns(path, header.names, body)
    return Grid(str(path), [line for line, _ in body], columns, header.index_names)


def _is_note(cells: list[str]) -> bool:
    text, *others = filter(None, cells)
    is_prose = " " in text or text[0] == "#"
    return not others and is_prose and not (is_number(text) or is_missing(text))


def _is_units_row(cells: list[str], numeric: set[int]) -> bool:
    """Whether there is text, and no number, over the numeric columns."""
    above = [cell for at, cell in enumerate(cells) if at in numeric]
    has_values = any(is_number(cell) or without_unit(cell) for cell in above)
    return not has_values and not all(map(is_missing, above))


def _named_columns(path: Path, names: list[str], body: list[Row]) -> dict[str, Sequence[str]]:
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
    return columns
