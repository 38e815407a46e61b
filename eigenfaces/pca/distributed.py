"""The block sums of `blocks`, run by Dask on whichever scheduler is current."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import accumulate, pairwise
from typing import Any

import dask
import numpy as np

from eigenfaces.pca.blocks import COLUMNS, ROWS, Axis, Centring, Part, Result, combine_rows
from eigenfaces.pca.checks import as_numbers
from eigenfaces.support.arrays import Matrix

_SLAB_BYTES = 64_000_000


@dataclass(frozen=True)
class DaskBlocks:
    """A Dask array in chunks of whole rows. Only sums come back from the workers."""

    array: Any

    @classmethod
    def of(cls, array: Any) -> "DaskBlocks":
        if np.isnan(array.shape).any():
            array = array.copy().compute_chunk_sizes()
        as_numbers(np.empty(0, array.dtype))
        return cls(array.rechunk({COLUMNS: -1}))

    @property
    def shape(self) -> tuple[int, int]:
        return int(self.array.shape[0]), int(self.array.shape[1])

    @property
    def dtype(self) -> np.dtype[Any]:
        dtype: np.dtype[Any] = self.array.dtype
        return dtype

    def fold(
        self,
        function: Callable[[Part, slice], Result],
        merge: Callable[[Result, Result], Result],
        axis: Axis,
        bytes_each: int = 0,
    ) -> Result:
        level = list(self._apply(function, axis))
        # A tree of pairs keeps the order, and lets workers merge side by side.
        while len(level) > 1:
            pairs = zip(level[::2], level[1::2], strict=False)
            odd_one = level[len(level) // 2 * 2 :]
            level = [*(dask.delayed(partial(_merged, merge))(*pair) for pair in pairs), *odd_one]
        result: Result = _writable(level[0].compute())
        return result

    def combine(self, weights: Matrix, centring: Centring | None) -> Matrix:
        function = partial(combine_rows, weights=weights, centring=centring)
        return np.hstack(dask.compute(*self._apply(function, COLUMNS)))

    @cached_property
    def _by_columns(self) -> Any:
        width = max(64, _SLAB_BYTES // (self.shape[0] * self.dtype.itemsize))
        return self.array.rechunk({ROWS: -1, COLUMNS: min(width, math.ceil(self.shape[1] / 4))})

    def _apply(self, function: Callable[[Part, slice], Any], axis: Axis) -> Iterator[Any]:
        array = self.array if axis == ROWS else self._by_columns
        edges = pairwise(accumulate(array.chunks[axis], initial=0))
        # One node holds the function and its arrays, in place of a copy in every task.
        shared = dask.delayed(partial(partial, function))()
        for chunk, (start, stop) in zip(array.to_delayed().ravel(), edges, strict=True):
            if stop > start:
                yield dask.delayed(_call)(shared, chunk, start, stop)


def _call(function: Callable[[Part, slice], Result], part: Part, start: int, stop: int) -> Result:
    return function(part, slice(start, stop))


def _merged(merge: Callable[[Result, Result], Result], first: Result, second: Result) -> Result:
    # A merge may add in place, and Dask reuses a task's inputs when a worker is lost.
    return merge(_writable(first), second)


def _writable(value: Any) -> Any:
    return value.copy() if isinstance(value, np.ndarray) else value
