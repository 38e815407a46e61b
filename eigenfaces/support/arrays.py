"""Array types, and rows that are held on disk when they do not fit in memory."""

import math
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from eigenfaces.errors import EigenfacesError

Array = NDArray[Any]
# Names for the reader: floats on two axes, floats on one, and whole numbers.
Matrix = NDArray[Any]
Vector = NDArray[Any]
Indices = NDArray[Any]

_WINDOW_BYTES = 8 << 20


def spans(length: int, step: int) -> Iterator[slice]:
    """Consecutive slices of at most `step` that cover range(length)."""
    step = max(1, step)
    return (slice(start, min(start + step, length)) for start in range(0, length, step))


def even_spans(length: int, count: int) -> Iterator[slice]:
    """At most `count` slices of about equal size that cover range(length)."""
    return spans(length, math.ceil(length / count))


def flattened(images: Array) -> Array:
    """(n, ...) images as an (n, d) matrix."""
    return images.reshape(len(images), math.prod(images.shape[1:]))


def unit_rows(rows: Array) -> Array:
    """Rows scaled to length 1. Rows of zeros stay so."""
    lengths = np.sqrt(np.einsum("ij,ij->i", rows, rows))[:, None]
    scaled: Array = rows / np.where(lengths > 0, lengths, 1)
    return scaled


def read_only(array: Array) -> Array:
    """A view that cannot be written to, for the fields of frozen values."""
    view = array.view()
    view.flags.writeable = False
    return view


@dataclass(frozen=True)
class DiskMatrix:
    """A matrix in a raw file. Slicing is free; `np.asarray` reads.

    A memmap would do, except that every page it has touched counts as the process's memory.
    """

    path: Path
    offset: int
    dtype: np.dtype[Any]
    stride: int
    rows: range
    columns: range

    @classmethod
    def whole(
        cls, path: Path, offset: int, dtype: np.dtype[Any], height: int, width: int
    ) -> "DiskMatrix":
        return cls(path, offset, dtype, width, range(height), range(width))

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.rows), len(self.columns)

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, key: slice | tuple[slice, slice]) -> "DiskMatrix":
        rows, columns = key if isinstance(key, tuple) else (key, slice(None))
        return replace(self, rows=self.rows[rows], columns=self.columns[columns])

    def take(self, indices: Indices) -> Array:
        """Read some rows."""
        values = np.empty((len(indices), len(self.columns)), self.dtype)
        with self.path.open("rb") as file:
            for row, index in zip(values, indices.tolist(), strict=True):
                place = self.rows[index] * self.stride + self.columns.start
                file.seek(self.offset + place * self.dtype.itemsize)
                file.readinto(row)
        return values

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Array:
        values = np.empty(self.shape, self.dtype if dtype is None else dtype)
        row_bytes = self.stride * self.dtype.itemsize
        for span in spans(len(self), _WINDOW_BYTES // row_bytes):
            rows = self.rows[span]
            start = self.offset + rows.start * row_bytes
            window = np.memmap(self.path, self.dtype, "r", start, (len(rows), self.stride))
            values[span] = window[:, self.columns.start : self.columns.stop]
        return values


BLOCK_BYTES = 4_000_000


class Spool:
    """Takes (n, `width`) blocks. The file, if one is needed, lasts as long as `stack`."""

    def __init__(self, width: int, memory_bytes: float, stack: ExitStack) -> None:
        self._width, self._memory_bytes, self._stack = width, memory_bytes, stack
        self._dtype: np.dtype[Any] = np.dtype(np.uint8)
        self._count = 0
        # A bytearray grows in place, where joining arrays would need twice their size.
        self._held = bytearray()
        self._path: Path | None = None

    def append(self, rows: Array) -> None:
        dtype = np.promote_types(self._dtype, rows.dtype) if self._count else rows.dtype
        if dtype != self._dtype:
            earlier = self.rows()
            self._dtype, self._count, self._held, self._path = dtype, 0, bytearray(), None
            for span in spans(len(earlier), BLOCK_BYTES // (self._width * dtype.itemsize)):
                self.append(np.asarray(earlier[span], dtype))
        self._held += np.ascontiguousarray(rows, dtype).reshape(-1).view(np.uint8).data
        self._count += len(rows)
        if self._path is not None or len(self._held) > self._memory_bytes:
            self._write_out()

    def _write_out(self) -> None:
        try:
            if self._path is None:
                folder = self._stack.enter_context(
                    tempfile.TemporaryDirectory(prefix="eigenfaces-")
                )
                self._path = Path(folder) / "rows"
            with self._path.open("ab") as file:
                file.write(self._held)
        except OSError as error:
            raise EigenfacesError(
                f"the images do not fit the memory budget, and cannot be held in "
                f"{tempfile.gettempdir()}: {error.strerror}. Point TMPDIR at a disk with room."
            ) from error
        self._held = bytearray()

    def rows(self) -> Array | DiskMatrix:
        if self._path is None:
            return np.frombuffer(self._held, self._dtype).reshape(self._count, self._width)
        return DiskMatrix.whole(self._path, 0, self._dtype, self._count, self._width)
