"""Collecting rows: in memory while they fit, and in a temporary file once they do not."""

import tempfile
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np

from eigenfaces.errors import EigenfacesError
from eigenfaces.support.arrays import Array, DiskMatrix, spans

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
