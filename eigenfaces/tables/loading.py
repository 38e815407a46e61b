"""From a file or a DataFrame to a `Table`: choosing its columns and rows."""

import os
from collections.abc import Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np

from eigenfaces.errors import EigenfacesError, counted, require_choice, some_of, warn
from eigenfaces.pca.subspace import Subspace
from eigenfaces.support.arrays import Array
from eigenfaces.tables.gaps import MISSING, Numbers, fitted_filler, learning_filler
from eigenfaces.tables.reading.column_types import Readings, naming_column
from eigenfaces.tables.reading.dataframes import grid_in_memory
from eigenfaces.tables.reading.grid import Grid
from eigenfaces.tables.reading.spreadsheets import read_grid
from eigenfaces.tables.table import Table
from eigenfaces.text.labels import warn_of_look_alikes
from eigenfaces.text.names import composed
from eigenfaces.text.numbers import DECIMAL_MARKS

TableLike = Any
"""The path of a file, a DataFrame, a dictionary of columns, an (n, d) array or a `Table`."""


def load_table(
    path: TableLike,
    *,
    label: str | None = None,
    names: str | None = None,
    exclude: Sequence[str] = (),
    missing: str = "error",
    decimal: str | None = None,
    header: bool | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    supplementary: Sequence[str] = (),
    supplementary_rows: Sequence[str] = (),
    seed: int = 0,
) -> Table:
    """The numeric columns of a CSV, TSV or XLSX file, a DataFrame or an array.

    A warning names any columns that are left out.

    Args:
        label: the column that groups the rows.
        names: the column that names the rows; by default the first, if it holds text or IDs.
        exclude: columns to leave out.
        missing: for an empty or non-numeric cell: `error`, `drop` its row, use the column's `mean`,
            or fill it from the other columns by `pca`.
        decimal: `.` or `,`, where the file does not show which `1,234` means.
        header: whether the first row names the columns; by default told from the file.
        supplementary: columns to show without giving them a say in the fit. The first that holds
            text serves as the `label`, if there is no other.
        supplementary_rows: the same for rows, by their names or globs of those.
        seed: for the cells that `missing='pca'` hides, to choose its number of components.
    """
    require_choice("missing", missing, MISSING)
    grid = _grid(path, decimal=decimal, header=header, sheet=sheet, encoding=encoding)
    label, names = (None if name is None else grid.require(str(name)) for name in (label, names))
    if label is None and isinstance(path, Table) and path.labels is not None:
        label = path.label_column or "label"
    if isinstance(path, Table):
        _remark_on_lost_extras(path)
    extra = list(dict.fromkeys(map(grid.require, _listed(supplementary))))
    set_aside = {label, names, *extra, *map(grid.require, _listed(exclude))}
    free = [name for name in grid.columns if name not in set_aside]
    readings = Readings(grid, [*free, *extra])

    text = list(filter(readings.is_text, free))
    names = naming_column(grid, free, text) if names is None else names
    if unused := [repr(name) for name in text if name != names]:
        warn(
            f"left out, being text or an index: column {some_of(unused, 20)}. `label=` colours "
            "the rows by one."
        )
    left_out = {*text, names}
    columns = [name for name in free if name not in left_out]
    if not columns:
        raise EigenfacesError(f"{grid.source} has no column of numbers to analyse.")
    extra_text = [name for name in extra if name == label or readings.is_text(name)]
    extra_numbers = [name for name in extra if name not in extra_text]
    label = next(iter(extra_text), None) if label is None else label

    matrix = readings.matrix([*columns, *extra_numbers], decimal)
    rows = _row_names(grid, names)
    numbers = Numbers(grid, matrix[:, : len(columns)], rows, columns, names is not None)
    is_active = ~_matching(rows, _listed(supplementary_rows))
    numbers.require_some_in_each_column(is_active)
    values, is_kept, filled = numbers.mended(missing, learning_filler(missing, is_active, seed))

    is_used, is_shown = is_kept & is_active, is_kept & ~is_active
    for name in dict.fromkeys(filter(None, [label, *extra_text])):
        warn_of_look_alikes(_labels(grid, name, is_kept))
    extra_values = dict(zip(extra_numbers, matrix[is_used, len(columns) :].T, strict=True))
    for name, own in extra_values.items():
        if lacking := list(compress(compress(rows, is_used), np.isnan(own))):
            warn(
                f"the supplementary column {name!r} has no number in "
                f"{counted(len(lacking), 'row')}, which its correlations leave out: "
                f"{some_of(lacking)}."
            )
    return replace(
        _part(numbers, values, is_used, label),
        supplementary_columns=extra_values,
        supplementary_labels={name: _labels(grid, name, is_used) for name in extra_text},
        supplementary_rows=_part(numbers, values, is_shown, label) if is_shown.any() else None,
        filled=filled,
    )


def load_new_rows(
    source: TableLike,
    columns: Sequence[str],
    space: Subspace,
    label: str | None,
    *,
    names: str | None = None,
    missing: str = "error",
    **reading: Any,
) -> Table:
    """The `columns` of a table, by their names, to project on the `space` of those columns."""
    require_choice("missing", missing, MISSING)
    grid = _grid(source, columns, **reading)
    if absent := [repr(name) for name in columns if grid.find(name) is None]:
        raise EigenfacesError(
            f"{grid.source} lacks {counted(len(absent), 'column')} of the analysis: "
            f"{some_of(absent, 20)}. It has {some_of(list(grid.columns), 20)}."
        )
    found, label = list(map(grid.require, columns)), label and grid.find(label)
    if len(set(found)) < len(found):
        raise EigenfacesError(f"{grid.source} has one column for several that differ only in case.")
    readings = Readings(grid, grid.columns)
    used = {*found, label}
    free = [name for name in grid.columns if name not in used]
    text = list(filter(readings.is_text, free))
    names = naming_column(grid, free, text) if names is None else grid.require(names)

    matrix = readings.matrix(found, reading.get("decimal"))
    numbers = Numbers(grid, matrix, _row_names(grid, names), found, names is not None)
    values, is_kept, filled = numbers.mended(missing, fitted_filler(missing, space))
    return replace(_part(numbers, values, is_kept, label), filled=filled)


def _grid(source: TableLike, headings: Sequence[str] | None = None, **reading: Any) -> Grid:
    require_choice("decimal", reading.get("decimal") or ".", DECIMAL_MARKS)
    if isinstance(source, str | os.PathLike):
        return read_grid(Path(source).expanduser(), **reading)
    return grid_in_memory(source, headings)


def _remark_on_lost_extras(table: Table) -> None:
    if table.supplementary_columns or table.supplementary_rows is not None:
        warn(
            "a Table that is read anew loses its supplementary rows and columns. To keep them, "
            "give every keyword when you first load it."
        )


def _listed(names: Sequence[str]) -> list[str]:
    return [str(names)] if np.isscalar(names) else list(map(str, names))


def _row_names(grid: Grid, column: str | None) -> Sequence[str]:
    if column is None:
        return grid.row_names or [str(at + 1) for at in range(len(grid.lines))]
    return [str(cell) or grid.place(at) for at, cell in enumerate(grid.columns[column])]


def _matching(rows: Sequence[str], globs: Sequence[str]) -> Array:
    """Which rows have one of these names, or else a name that one of them matches."""
    is_matched = np.zeros(len(rows), bool)
    for glob in map(composed, globs):
        is_own = np.array([composed(row) == glob for row in rows])
        if not is_own.any():
            is_own = np.array([fnmatchcase(composed(row), glob) for row in rows])
        if not is_own.any():
            raise EigenfacesError(
                f"`supplementary_rows={glob!r}` matches no row. They are {some_of(rows)}."
            )
        is_matched |= is_own
    if globs and (~is_matched).sum() < 2:
        raise EigenfacesError("`supplementary_rows=` leaves fewer than two rows to analyse.")
    return is_matched


def _part(numbers: Numbers, values: Array, is_in: Array, label: str | None) -> Table:
    return Table(
        values if is_in.all() else values[is_in],
        tuple(compress(numbers.rows, is_in.tolist())),
        tuple(numbers.columns),
        None if label is None else _labels(numbers.grid, label, is_in),
        label,
    )


def _labels(grid: Grid, column: str, is_in: Array) -> tuple[str, ...]:
    return tuple(composed(str(cell)) for cell in compress(grid.columns[column], is_in.tolist()))
