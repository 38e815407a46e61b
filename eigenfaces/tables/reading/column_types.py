"""What each column of a grid holds: numbers, text, or the names of the rows."""

import re
from collections.abc import Collection, Iterable, Sequence

import numpy as np

from eigenfaces.errors import EigenfacesError, some_of, warn
from eigenfaces.support.arrays import Matrix, Vector
from eigenfaces.tables.reading.grid import Grid, NumberColumn, StoredNumber
from eigenfaces.text.headings import name_columns
from eigenfaces.text.numbers import DECIMAL_MARKS, is_missing, readings, without_unit


class ParsedColumns:
    """Some columns of a grid, each read with a decimal point and with a decimal comma."""

    def __init__(self, grid: Grid, columns: Iterable[str]) -> None:
        self._grid = grid
        self._values = {name: _both_ways(name, grid.columns[name]) for name in columns}

    def is_text(self, name: str) -> bool:
        """Whether it is an index or categorical, or under half its filled cells are numbers."""
        cells = self._grid.columns[name]
        numbers = int(np.isfinite(self._values[name]).any(axis=1).sum())
        if name in self._grid.index or name in self._grid.categories or not numbers:
            return True
        if isinstance(cells, NumberColumn) or 2 * numbers >= len(cells):
            return False
        return 2 * numbers < sum(not is_missing(cell) for cell in cells)

    def matrix(self, columns: Sequence[str], decimal: str | None) -> Matrix:
        """(n, d), with NaN where a cell is no number."""
        matrix = np.empty((len(self._grid.lines), len(columns)))
        for at, name in enumerate(columns):
            matrix[:, at] = self._numbers(name, columns, decimal)
        matrix[np.isinf(matrix)] = np.nan
        return matrix

    def _numbers(self, name: str, others: Sequence[str], decimal: str | None) -> Vector:
        """A column under the decimal mark that it shows, or else that the other columns show."""
        grid, values = self._grid, self._values[name]
        if decimal is not None:
            return values[:, DECIMAL_MARKS.index(decimal)]
        ambiguous = np.flatnonzero(np.isfinite(values).all(axis=1) & (values[:, 0] != values[:, 1]))
        if not len(ambiguous):
            return np.asarray(np.fmax(*values.T))
        for evidence in ([name], others):
            only_point, only_comma = np.any([self._marks_shown(one) for one in evidence], axis=0)
            if only_point != only_comma:
                return values[:, int(only_comma)]
        cells = grid.columns[name]
        if not (
            grid.is_european or only_comma or any("," in cells[at] for at in ambiguous.tolist())
        ):
            return values[:, 0]
        row = int(ambiguous[0])
        with_point, with_comma = values[row]
        raise EigenfacesError(
            f"{grid.place(row)}, column {name!r} of {grid.source} holds {cells[row]}, which could "
            f"be {with_point:g} or {with_comma:g}. Say which with `decimal='.'` or `decimal=','`"
        )

    def _marks_shown(self, name: str) -> Vector:
        """For each mark, whether some cell is a number under it alone."""
        values = self._values[name]
        return np.asarray((np.isfinite(values) & np.isnan(values[:, ::-1])).any(axis=0))


def naming_column(grid: Grid, free: Collection[str], text: Sequence[str]) -> str | None:
    """A first column of IDs or of mostly distinct text, or else any of wholly distinct text.

    It is one of the `free` columns, of which `text` are those that hold text.
    """
    first, cells = next(iter(grid.columns.items()))
    is_given_index = first in grid.index and grid.row_names is not None
    if first in text and (is_given_index or len(set(cells)) > len(cells) / 2):
        return first
    if first in free and (name_columns([first]) or _has_leading_zeros(cells)):
        found: str | None = first
    else:
        found = next((name for name in text if len(set(grid.columns[name])) == len(cells)), None)
    if found and not (found == first and first in text):
        warn(f"the column {found!r} is taken to name the rows. `names=` chooses another.")
    return found


def _has_leading_zeros(cells: Sequence[str]) -> bool:
    if isinstance(cells, NumberColumn) and np.any(np.floor(cells.values) < cells.values):
        return False
    return any(re.fullmatch(r"0\d+", cell) for cell in cells)


def _both_ways(name: str, cells: Sequence[str]) -> Matrix:
    """(n, 2): each cell's value with a decimal point and with a decimal comma, or NaN."""
    if isinstance(cells, NumberColumn):
        return np.broadcast_to(cells.values[:, None], (len(cells), 2))
    pairs = [
        (float(cell),) * 2 if isinstance(cell, StoredNumber) else readings(cell)
        for cell in _without_units(name, cells)
    ]
    return np.array(pairs, float)


def _without_units(name: str, cells: Sequence[str]) -> Sequence[str]:
    """A column's cells, without the unit if all of them have the same."""
    first = next((cell for cell in cells if not is_missing(cell)), "")
    if not without_unit(first):
        return cells
    parts = {cell: without_unit(cell) for cell in cells if not is_missing(cell)}
    units = sorted({found[1] for found in parts.values() if found})
    # `12a` beside `13a` is more likely a name.
    is_name = all(re.fullmatch(r"\W?\d+[^\W\dgms]", cell) for cell in parts)
    if is_name or None in parts.values():
        return cells
    if len(units) > 1:
        warn(f"the column {name!r} mixes the units {some_of(units)}. Convert it to one of them.")
        return cells
    warn(f"the column {name!r} is read as numbers, without its unit {units[0]}.")
    return [found[0] if (found := parts.get(cell)) else cell for cell in cells]
