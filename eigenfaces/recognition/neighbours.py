"""Exact nearest neighbours."""

import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike

from eigenfaces.errors import EigenfacesError
from eigenfaces.pca.checks import as_numbers, require_finite, require_matrix
from eigenfaces.support.arrays import Array, Indices, Matrix, Vector, spans
from eigenfaces.support.parallel import map_threads, stop_if_abandoned

_PROBE_BLOCK = 256
_REFERENCE_BLOCK = 384
_VALUES_AT_ONCE = 1 << 17
_MOST_MINIMA = 1 << 22
_ROUNDING = float(np.finfo(np.float32).eps) / 2


def nearest(references: ArrayLike, probes: ArrayLike, k: int = 1) -> tuple[Matrix, Indices]:
    """The k nearest of (n, d) references to each of (m, d) probes, by Euclidean distance.

    Returns (m, k) distances and indices, nearest first and the lower index first among equals.
    They are those of a float64 search: float32 products only rule out references that a bound on
    their rounding error shows to be too far.
    """
    known, asked = as_numbers(references), np.atleast_2d(as_numbers(probes))
    for name, rows in (("references", known), ("probes", asked)):
        require_matrix(rows.shape, name)
        require_finite(rows)
    if known.shape[1] != asked.shape[1]:
        raise EigenfacesError(
            f"references have {known.shape[1]} values each, but probes have {asked.shape[1]}."
        )
    if not 1 <= k <= len(known):
        raise EigenfacesError(f"k must be from 1 to the {len(known)} references; got {k}.")
    distances, indices = np.empty((len(asked), k)), np.empty((len(asked), k), np.intp)
    screen = _Screen(known, asked, k)

    def search(span: slice) -> None:
        for probe, candidate in screen.candidates(asked[span]):
            found = paired_distances(asked[span], probe, known, candidate)
            order = np.lexsort((found, probe))
            firsts = np.flatnonzero(np.diff(probe, prepend=-1))
            best, rows = order[firsts[:, None] + np.arange(k)], span.start + probe[firsts]
            distances[rows], indices[rows] = found[best], candidate[best]

    map_threads(search, list(spans(len(asked), min(_PROBE_BLOCK, _MOST_MINIMA // screen.groups))))
    return distances, indices


def paired_distances(left: Array, in_left: Array, right: Array, in_right: Array) -> Vector:
    """Euclidean distances between chosen rows, by float64 differences, which do not cancel."""
    squares = np.empty(len(in_left))
    for span in spans(len(in_left), _VALUES_AT_ONCE // left.shape[1]):
        apart = left.take(in_left[span], axis=0).astype(np.float64, copy=False)
        apart -= right.take(in_right[span], axis=0)
        squares[span] = np.einsum("ij,ij->i", apart, apart)
    return np.sqrt(squares)


class _Screen:
    """The references in float32 and in small groups, each judged by its nearest member."""

    def __init__(self, references: Array, probes: Array, k: int) -> None:
        self.count, width = references.shape
        self.k = k
        # Larger groups leave fewer minima to compare, and more members to measure exactly.
        balanced = math.sqrt(self.count / (2 * width * k))
        self.group = max(size for size in (1, 2, 4, 8, 16, 32) if size <= max(1, balanced))
        self.groups = math.ceil(self.count / self.group)
        self.origin = references[:: max(1, self.count // 256)].mean(axis=0, dtype=np.float64)
        ends = [
            float(end)
            for rows in (references, probes)
            if rows.size
            for end in (rows.min(), rows.max())
        ]
        self.gain = 1 / (max(ends) - min(ends) or 1.0)
        # With |r|^2 as one more column, one product gives |r|^2 - 2 r.p.
        self.table = np.zeros((self.groups * self.group, width + 1), np.float32)
        for span in spans(self.count, _VALUES_AT_ONCE // width):
            moved = (references[span] - self.origin) * self.gain
            self.table[span, :-1], self.table[span, -1] = moved, np.einsum("ij,ij->i", moved, moved)
        self.reach = math.sqrt(self.table[:, -1].max())
        self.table[self.count :, -1] = np.finfo(np.float32).max / 4

    def candidates(self, probes: Array) -> Iterator[tuple[Indices, Indices]]:
        """Sorted pairs of a probe and a reference that may be among its k nearest."""
        moved = (probes - self.origin) * self.gain
        columns = np.vstack([-2 * moved.T, np.ones(len(probes))]).astype(np.float32, order="C")
        minima = np.empty((self.groups, len(probes)), np.float32)
        scores = np.empty((_REFERENCE_BLOCK, len(probes)), np.float32)
        stop_if_abandoned()
        for span in spans(len(self.table), _REFERENCE_BLOCK):
            block = np.matmul(self.table[span], columns, out=scores[: span.stop - span.start])
            out = minima[span.start // self.group : span.stop // self.group]
            np.minimum.reduce(block.reshape(len(out), self.group, -1), axis=1, out=out)
        kth = (
            minima.min(axis=0)
            if self.k == 1
            else np.partition(minima, self.k - 1, axis=0)[self.k - 1]
        )
        size = self.reach * (self.reach + 2 * np.linalg.norm(moved, axis=1))
        error = (len(columns) + 4) * _ROUNDING * size + 1e-30
        close = minima <= (kth + 2.1 * error).astype(np.float32)
        # Many equal references leave many candidates, so those go a few probes at a time.
        step = len(probes) * _VALUES_AT_ONCE * 8 // (int(np.count_nonzero(close)) * self.group)
        for span in spans(len(probes), step):
            group, probe = np.divmod(np.flatnonzero(close[:, span]), span.stop - span.start)
            order = np.argsort(probe, kind="stable")
            members = (group[order, None] * self.group + np.arange(self.group)).ravel()
            real = members < self.count
            yield np.repeat(span.start + probe[order], self.group)[real], members[real]
