"""The grid of cells in a DataFrame, an array, a dictionary of columns or a `Table`."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import partial
from numbers import Real
from typing import Any

import numpy as np

from eigenfaces.errors import EigenfacesError, some_of
from eigenfaces.support.arrays import Array
from eigenfaces.tables.reading.grid import Grid, NumberColumn, StoredNumber
from eigenfaces.tables.table import Table
from eigenfaces.text.labels import label_text

_SOURCE = "the table"
_GAPS = ("None", "nan", "<NA>", "NaT")


def grid_in_memory(source: Any, headings: Sequence[str] | None = None) -> Grid:
    """An array's columns get the `headings`, if those are given. pandas is never imported."""
    if isinstance(source, Table):
        return _of_table(source)
    if _is_series(source):
        source = source.to_frame().T.infer_objects()
    if isinstance(source, Mapping) or hasattr(source, "items"):
        columns = list(source.items())
    elif hasattr(source, "columns"):
        columns = [(name, source[name]) for name in source.columns]
    else:
        columns = _columns_of_array(source, headings)

    names = [_text(name) for name, _ in columns]
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise EigenfacesError(f"several columns are named {some_of(repeated)}. Rename them.")
    cells = {name: _column(values) for name, (_, values) in zip(names, columns, strict=True)}
    lengths = {len(column) for column in cells.values()}
    if len(lengths) > 1:
        raise EigenfacesError("the table's columns differ in length.")
    if not any(lengths):
        raise EigenfacesError("the table is empty. PCA needs rows of numbers.")
    numbers = range(1, lengths.pop() + 1)
    categories = tuple(
        _text(name) for name, values in columns if str(getattr(values, "dtype", "")) == "category"
    )

    index = getattr(source, "index", None) if hasattr(source, "columns") else None
    row_names = list(map(_text, numbers if index is None else index))
    if index is None or (index.name is None and index.dtype.kind in "iu"):
        # Such an index only counts, so a column of names may do better.
        return Grid(_SOURCE, numbers, cells, row_names=row_names, categories=categories)
    heading = "" if index.name is None or _text(index.name) in cells else _text(index.name)
    cells = {heading: row_names, **cells}
    return Grid(_SOURCE, numbers, cells, (heading,), row_names=row_names, categories=categories)


def _is_series(source: Any) -> bool:
    return hasattr(source, "to_frame") and hasattr(source, "index") and source.ndim == 1


def _of_table(table: Table) -> Grid:
    columns: dict[str, Sequence[str]] = {"": table.rows}
    columns |= zip(table.columns, map(_column, table.values.T), strict=True)
    if table.labels is not None:
        columns[table.label_column or "label"] = table.labels
    numbers = range(1, len(table.rows) + 1)
    return Grid(_SOURCE, numbers, columns, ("",), row_names=table.rows)


def _columns_of_array(source: Any, headings: Sequence[str] | None) -> list[tuple[str, Array]]:
    try:
        array = source if np.ma.isMaskedArray(source) else np.asarray(source)
    except ValueError as error:
        raise EigenfacesError("the table's rows differ in length.") from error
    if array.dtype.names:
        return [(name, array[name]) for name in array.dtype.names]
    if array.ndim == 1 and headings is not None:
        array = array[None]
    if array.ndim != 2:
        raise EigenfacesError(
            "a table is a file, a DataFrame or an array of rows and columns; got "
            + (f"shape {array.shape}." if array.ndim else f"{type(source).__name__}.")
        )
    if headings is not None and len(headings) != array.shape[1]:
        raise EigenfacesError(
            f"the rows have {array.shape[1]} values, but those that were analysed had "
            f"{len(headings)}: {some_of(headings, 20)}."
        )
    headings = headings or [f"column {at + 1}" for at in range(array.shape[1])]
    return list(zip(headings, array.T, strict=True))


def _column(values: Any) -> Sequence[str]:
    array = np.atleast_1d(values)
    if array.dtype.kind == "m":
        array = array / np.timedelta64(1, "s")
    if array.ndim == 1 and array.dtype.kind in "iuf":
        return NumberColumn(np.ma.filled(array.astype(float), np.nan), partial(_cells, array))
    return _cells(array)


def _cells(array: Array) -> list[str]:
    texts = array.astype(str) if array.dtype.kind == "M" else array
    return [_cell(value) for value in texts.tolist()]


def _cell(value: object) -> str:
    if not isinstance(value, str) and str(value) in _GAPS:
        return ""
    is_number = isinstance(value, Real) and not isinstance(value, bool)
    return StoredNumber(_text(value)) if is_number else _text(value).strip()


def _text(name: object) -> str:
    """The levels of a MultiIndex are joined, as they are in a file."""
    return " ".join(map(label_text, name)) if isinstance(name, tuple) else label_text(name)
