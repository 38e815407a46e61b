"""Parquet: a column of image files as on Hugging Face, one of pixel lists, or one a pixel."""

import io
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from eigenfaces.data.formats.containers import Listing, Member
from eigenfaces.data.formats.damage import damage_reported
from eigenfaces.data.formats.layout import Stack, stack_of
from eigenfaces.data.formats.parquetimages import FEWEST_PIXELS, first_cell, image_column
from eigenfaces.data.formats.parquetlabels import label_ranks, row_labels
from eigenfaces.data.formats.request import Request
from eigenfaces.data.formats.variables import wants_labels
from eigenfaces.errors import EigenfacesError, some_of, warn
from eigenfaces.imaging.levels import compact
from eigenfaces.support import limits
from eigenfaces.support.arrays import Array, flattened
from eigenfaces.text.headings import name_columns


def is_parquet(request: Request) -> bool:
    return request.start.startswith(b"PAR1")


def read_parquet(request: Request) -> Stack | Listing:
    path = request.path
    with damage_reported(path, "Parquet"):
        table = _read_table(path)
        images = image_column(request, table)
        ranks = label_ranks(table, images)
        rows: Sequence[int] = range(len(table))
        labels = None
        if ranks and wants_labels(request):
            rows, labels = _labelled_rows(path, row_labels(request, table, ranks))
        if len(rows) < len(table):
            table = table.take(rows)
        names = [f"{path.name}#{row}" for row in rows]

        if images is None:
            values = _pixel_columns(request, table, besides=ranks)
        elif isinstance(first_cell(table[images]), list):
            values = _pixel_lists(table[images], f"{images} in {path}")
        else:
            members = _files(table[images], names, f"{images} in {path}")
            return Listing(members, path.stem, labels or [path.stem] * len(members))
        vector = None if labels is None else np.array(labels)
        stack = stack_of(compact(flattened(values)), values.shape, request.size, path, vector)
        return replace(stack, names=names)


def _read_table(path: Path) -> Any:
    try:
        from pyarrow import parquet
    except ImportError as error:
        raise EigenfacesError(
            f"{path} is Parquet, which needs the parquet extra: pip install pyarrow"
        ) from error
    with parquet.ParquetFile(path) as file:
        groups = map(file.metadata.row_group, range(file.num_row_groups))
        # Runs of equal values take almost no room in the file, and eight bytes each once read.
        size = sum(
            group.column(at).total_uncompressed_size + 8 * group.column(at).num_values
            for group in groups
            for at in range(group.num_columns)
        )
        limits.require_memory(path, size, "Split it into smaller files.")
        return file.read()


def _labelled_rows(path: Path, labels: list[str | None]) -> tuple[Sequence[int], list[str] | None]:
    """The rows to read, and their labels. If no row has a label, all are read without."""
    known = {row: label for row, label in enumerate(labels) if label is not None}
    if labels and not known:
        warn(f"{path} is read without labels, since all of them are -1 or null.")
        return range(len(labels)), None
    if unknown := [str(row) for row in range(len(labels)) if row not in known]:
        warn(
            f"rows of {path} whose label is -1 or null are left out: {some_of(unknown)} "
            "(counted from 0). To keep them, give all the labels with `labels=`."
        )
    return list(known), list(known.values())


def _files(column: Any, names: Sequence[str], place: str) -> list[Member]:
    members = []
    for name, cell in zip(names, column.to_pylist(), strict=True):
        content = cell["bytes"] if isinstance(cell, dict) else cell
        if content is None and cell and cell.get("path"):
            raise EigenfacesError(
                f"{place} holds only the path of {cell['path']}, and not the image. Give the "
                "folder of those files, or write the table with their bytes."
            )
        members.append(Member(name, partial(io.BytesIO, content or b"")))
    return members


def _pixel_lists(column: Any, place: str) -> Array:
    from pyarrow import FixedShapeTensorType

    if isinstance(column.type, FixedShapeTensorType) and not column.null_count:
        # Its cells are flat lists, and only its type has their shape.
        return np.array(column.combine_chunks().to_numpy_ndarray())
    problem = (
        f"{place} must hold one image in each row, as a file or as a list of numbers that is "
        "equally long in all rows. Choose another column with `variable=`."
    )
    try:
        values = np.array(column.to_pylist())
    except ValueError as error:
        raise EigenfacesError(problem) from error
    if values.dtype.kind not in "buif":
        raise EigenfacesError(problem)
    return values


def _pixel_columns(request: Request, table: Any, besides: Collection[str]) -> Array:
    """(n, d) from the columns of numbers, less those that name or label the rows."""
    from pyarrow import types

    names = table.column_names
    aside = {*besides, *(names[at] for at in name_columns(names)), "__index_level_0__"}
    # pandas lists a plain range here too, as a mapping, and writes no column for it.
    index = (table.schema.pandas_metadata or {}).get("index_columns", ())
    aside |= {name for name in index if isinstance(name, str)}
    pixels = [
        column.to_numpy()
        for name, column in zip(names, table.columns, strict=True)
        if name not in aside and (types.is_integer(column.type) or types.is_floating(column.type))
    ]
    if len(pixels) < (FEWEST_PIXELS if request.size is None else 1):
        raise EigenfacesError(
            f"{request.path} has no images among its columns: {some_of(names, 12)}. Name a column "
            "of files or of pixel lists with `variable=`, or give `shape=` if each is a pixel."
        )
    return np.column_stack(pixels)
