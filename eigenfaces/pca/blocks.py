"""Sums over blocks of a matrix: all that the solvers ask of the data.

Each function here takes one part of the matrix and the slice at which that part lies. A `Blocks`
runs it on every part and merges the results, in threads here and on a cluster in `distributed`.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import reduce
from typing import Any, Literal, Protocol, TypeVar

import numpy as np

from eigenfaces.pca.checks import require_finite
from eigenfaces.support.arrays import Array, DiskMatrix, Matrix, Vector, even_spans, spans
from eigenfaces.support.parallel import map_threads, stop_if_abandoned, thread_count

Part = Array | DiskMatrix
Axis = Literal[0, 1]
ROWS: Axis = 0
COLUMNS: Axis = 1
Result = TypeVar("Result")

_SLAB_VALUES = 1 << 19
_VALUES_WORTH_A_THREAD = 1 << 19
_MOST_BYTES_A_THREAD = 100_000_000


class Blocks(Protocol):
    """An (n, d) matrix that can be visited part by part."""

    @property
    def shape(self) -> tuple[int, int]: ...

    @property
    def dtype(self) -> np.dtype[Any]: ...

    def fold(
        self,
        function: Callable[[Part, slice], Result],
        merge: Callable[[Result, Result], Result],
        axis: Axis,
        bytes_each: int = 0,
    ) -> Result:
        """Merge, in order, `function` of parts cut along `axis`; each call needs `bytes_each`."""
        ...

    def combine(self, weights: Matrix, centring: "Centring | None") -> Matrix:
        """(k, n) weights times the matrix, centred first if a centring is given."""
        ...


@dataclass(frozen=True)
class LocalBlocks:
    """A matrix in this machine's memory or on its disk, with one part for each thread."""

    matrix: Part
    budget: int

    @property
    def shape(self) -> tuple[int, int]:
        return self.matrix.shape[0], self.matrix.shape[1]

    @property
    def dtype(self) -> np.dtype[Any]:
        return self.matrix.dtype

    def fold(
        self,
        function: Callable[[Part, slice], Result],
        merge: Callable[[Result, Result], Result],
        axis: Axis,
        bytes_each: int = 0,
    ) -> Result:
        affordable = self.budget // (bytes_each + 32 * _SLAB_VALUES)
        worthwhile = math.prod(self.shape) // _VALUES_WORTH_A_THREAD
        threads = max(1, min(thread_count(), affordable, worthwhile))
        if bytes_each > _MOST_BYTES_A_THREAD:
            # One part has one large sum, and its products are large enough to share out.
            threads = 1
        results = map_threads(
            lambda span: function(cut(self.matrix, span, axis), span),
            list(even_spans(self.shape[axis], threads)),
        )
        return reduce(merge, results)

    def combine(self, weights: Matrix, centring: "Centring | None") -> Matrix:
        combined = np.empty((len(weights), self.shape[1]))
        self.fold(
            lambda part, at: combine_rows(part, at, weights, centring, combined[:, at]),
            lambda first, _: first,
            COLUMNS,
        )
        return combined


def cut(part: Part, span: slice, axis: Axis) -> Part:
    return part[span] if axis == ROWS else part[:, span]


@dataclass(frozen=True)
class Centring:
    """What is subtracted from each column, and what it is then divided by."""

    mean: Vector
    scale: Vector | None = None

    def of(self, span: slice, axis: Axis) -> "Centring":
        """The centring of the part at `span`."""
        if axis == ROWS:
            return self
        return Centring(self.mean[span], None if self.scale is None else self.scale[span])

    def apply(self, slab: Matrix) -> None:
        slab -= self.mean
        if self.scale is not None:
            slab /= self.scale


def slabs(
    part: Part,
    axis: Axis,
    centring: Centring | None = None,
    length: int | None = None,
    dtype: type = np.float64,
) -> Iterator[tuple[slice, Matrix]]:
    """Cut a part along `axis` into float slabs, which share one buffer."""
    across = part.shape[1 - axis]
    length = min(part.shape[axis], length or max(16, _SLAB_VALUES // across))
    buffer: Matrix = np.empty(length * across, dtype)
    for span in spans(part.shape[axis], length):
        stop_if_abandoned()
        values = np.asarray(cut(part, span, axis))
        slab = buffer[: values.size].reshape(values.shape)
        slab[...] = values
        if centring is not None:
            centring.of(span, axis).apply(slab)
        yield span, slab


@dataclass(frozen=True)
class Moments:
    """Of `count` rows: the column means, and the sums of squared deviations from them."""

    count: int
    mean: Vector
    squares: Vector

    @np.errstate(over="ignore", invalid="ignore")
    def merge(self, other: "Moments") -> "Moments":
        """Those of both sets of rows, by the update of Chan, Golub and LeVeque."""
        count = self.count + other.count
        step = other.mean - self.mean
        between = step**2 * (self.count * other.count / count)
        mean = self.mean + step * (other.count / count)
        return Moments(count, mean, self.squares + other.squares + between)

    @property
    def scale(self) -> Vector:
        """Standard deviations, with 1 for a constant column."""
        return np.where(self.squares > 0, np.sqrt(self.squares / (self.count - 1)), 1.0)


@np.errstate(over="ignore", invalid="ignore")
def moments(part: Part, at: slice) -> Moments:
    """Of a part's rows. Values that are too large give squares that are not finite."""

    def of_slab(span: slice, slab: Matrix) -> Moments:
        require_finite(slab, at.start + span.start)
        # Measured from the first row, a constant column's mean comes out exactly.
        origin = slab[0].copy()
        slab -= origin
        offset = slab.mean(axis=0)
        slab -= offset
        squares = np.einsum("ij,ij->j", slab, slab)
        # A column whose squares underflow must not pass for a constant one.
        is_zero = squares == 0
        squares[is_zero] = slab[:, is_zero].any(axis=0) * np.finfo(np.float64).tiny
        return Moments(len(slab), origin + offset, squares)

    return reduce(Moments.merge, (of_slab(*slab) for slab in slabs(part, ROWS)))


def combine_rows(
    part: Part, at: slice, weights: Matrix, centring: Centring | None, out: Matrix | None = None
) -> Matrix:
    """(k, n) weights times a part that was cut along the columns."""
    combined = np.empty((len(weights), part.shape[1])) if out is None else out
    width = min(512, max(256, _SLAB_VALUES // len(part)))
    for span, slab in slabs(part, COLUMNS, centring and centring.of(at, COLUMNS), width):
        np.matmul(weights, slab, out=combined[:, span])
    return combined


def scatter_times(part: Part, at: slice, vectors: Matrix, centring: Centring) -> Matrix:
    """(b, d) vectors times the centred rows' scatter matrix, which is never formed."""
    total = np.zeros_like(vectors)
    # Slabs of fewer rows than there are vectors would spend their time adding to the total.
    length = max(2 * len(vectors), _SLAB_VALUES // part.shape[1])
    for _, slab in slabs(part, ROWS, centring, length):
        total += (vectors @ slab.T) @ slab
    return total


def stack_triangles(upper: Matrix, lower: Matrix) -> Matrix:
    return np.asarray(np.linalg.qr(np.vstack([upper, lower]), mode="r"))


def triangle(part: Part, at: slice, centring: Centring) -> Matrix:
    """R of the centred rows' QR factorisation, which has their singular values and vectors."""
    factor: Matrix = np.empty((0, part.shape[1]))
    length = max(4 * part.shape[1], _SLAB_VALUES // part.shape[1])
    for _, slab in slabs(part, ROWS, centring, length):
        factor = stack_triangles(factor, slab)
    return factor


def centred_copy(part: Part, at: slice, centring: Centring) -> list[Matrix]:
    rows = np.array(part, dtype=np.float64)
    centring.apply(rows)
    return [rows]
