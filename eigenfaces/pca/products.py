"""A part's product with itself, summed along one axis. Only the lower triangle is filled in."""

import math
from collections.abc import Iterator
from functools import cache, partial

import numpy as np

from eigenfaces.pca.blocks import COLUMNS, ROWS, Axis, Centring, Part, cut, slabs
from eigenfaces.support.arrays import Matrix, even_spans, spans
from eigenfaces.support.parallel import map_threads, stop_if_abandoned

# Pixels less 128 have products of at most 2^14, so float32's 24 bits hold a sum of 2^10 exactly.
SHIFT = 128
_FLOAT32_TERMS = 1024
# int32 would hold 2^16. This many stay in the cache, and are no power of two, which thrashes it.
_INT32_TERMS = 2688
_FLOAT64_TERMS = 512

_STRIP_ROWS = 410
_TRANSPOSED_AT_ONCE = 256


def centred_products(part: Part, at: slice, axis: Axis, centring: Centring) -> Matrix:
    size = part.shape[1 - axis]
    total, scratch = np.zeros((size, size)), np.empty(_STRIP_ROWS * size)
    for _, slab in slabs(part, axis, centring.of(at, axis), _FLOAT64_TERMS):
        _add_self_product(total, slab.T if axis == ROWS else slab, scratch)
    return total


def exact_products(part: Part, at: slice, axis: Axis) -> Matrix:
    """Of uint8 values less `SHIFT`, without any rounding, and so the same on every machine.

    One more row holds the sums of the shifted values along `axis`.
    """
    return _in_int8(part, axis) if multiplies_bytes() else _in_float32(part, axis)


@cache
def multiplies_bytes() -> bool:
    """Whether the processor has AVX-512 VNNI. Without it NumKong is slower than float32 BLAS."""
    try:
        import numkong
    except ImportError:
        return False
    return numkong.get_capabilities().get("icelake", False)


def _in_float32(part: Part, axis: Axis) -> Matrix:
    size = part.shape[1 - axis]
    total, scratch = np.zeros((size + 1, size)), np.empty(_STRIP_ROWS * size, np.float32)
    ones = np.ones(_FLOAT32_TERMS, np.float32)
    for _, slab in slabs(part, axis, None, _FLOAT32_TERMS, np.float32):
        slab -= SHIFT
        rows = slab.T if axis == ROWS else slab
        _add_self_product(total, rows, scratch)
        total[-1] += rows @ ones[: rows.shape[1]]
    return total


def _in_int8(part: Part, axis: Axis) -> Matrix:
    from numkong import dots_pack, dots_packed, dots_symmetric

    size = part.shape[1 - axis]
    total = np.zeros((size + 1, size))

    def add(rows: Matrix, strip: slice) -> None:
        below = slice(strip.stop, None)
        total[strip, strip] += np.asarray(dots_symmetric(rows[strip])).T
        total[below, strip] += np.asarray(dots_packed(rows[below], dots_pack(rows[strip])))

    for rows in _shifted_bytes(part, axis):
        map_threads(partial(add, rows), list(_strips(size)))
    return total


def _shifted_bytes(part: Part, axis: Axis) -> Iterator[Matrix]:
    """int8 slabs in one buffer, each with `axis` along its rows and a last row of ones."""
    size, length = part.shape[1 - axis], part.shape[axis]
    buffer = np.empty((size + 1) * min(length, _INT32_TERMS), np.uint8)
    for span in spans(length, _INT32_TERMS):
        stop_if_abandoned()
        values = np.asarray(cut(part, span, axis))
        slab = buffer[: (size + 1) * values.shape[axis]].reshape(size + 1, -1)
        if axis == COLUMNS:
            slab[:-1] = values
        else:
            for piece in spans(len(values), _TRANSPOSED_AT_ONCE):
                slab[:-1, piece] = values[piece].T
        # Wrapping round leaves the bits of the signed difference.
        slab -= SHIFT
        slab[-1] = 1
        yield slab.view(np.int8)


def _strips(size: int) -> Iterator[slice]:
    return even_spans(size, math.ceil(size / _STRIP_ROWS))


def _add_self_product(total: Matrix, rows: Matrix, scratch: Matrix) -> None:
    for strip in _strips(len(rows)):
        # BLAS is quicker on general products than on symmetric ones, so those stay small.
        for across in (slice(strip.start), strip):
            target = total[strip, across]
            product = scratch[: target.size].reshape(target.shape)
            np.matmul(rows[strip], rows[across].T, out=product)
            target += product


def mirror_lower_triangle(matrix: Matrix) -> Matrix:
    for span in spans(len(matrix), 128):
        matrix[: span.start, span] = matrix[span, : span.start].T
        corner = matrix[span, span]
        corner[...] = np.tril(corner) + np.tril(corner, -1).T
    return matrix
