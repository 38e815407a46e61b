"""Exact nearest neighbours."""

import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike

from eigenfaces.errors import EigenfacesError
from eigenfaces.pca.checks import as_numbers, require_finite, require_matrix
from eigenfaces.support.arguments import checked
from eigenfaces.support.arrays import Array, Indices, Matrix, Vector, spans
from eigenfaces.support.parallel import map_threads, stop_if_abandoned

_PROBE_BLOCK = 256
_GROUP_SIZES = (1, 2, 4, 8, 16, 32)
# A multiple of every group size, so that no group lies in two blocks.
_REFERENCE_BLOCK = 384
_VALUES_AT_ONCE = 1 << 17
_CANDIDATES_AT_ONCE = 1 << 20
_MOST_MINIMA = 1 << 22
# The largest relative error of one float32 operation.
_ROUNDING = float(np.finfo(np.float32).eps) / 2


@checked
def nearest(references: ArrayLike, probes: ArrayLike, k: int = 1) -> tuple[Matrix, Indices]:
    """Find each probe's nearest references, by Euclidean distance.

    The result is that of a float64 search: float32 products only rule out references that a bound
    on their rounding error shows to be too far.

    Args:
        references: (n, d) numbers.
        probes: (m, d) numbers, or (d,) for one probe.
        k: how many neighbours to find, from 1 to n. By default 1.

    Returns:
        The (m, k) distances and the (m, k) indices of the references, nearest first. Among equals
        the lower index comes first.

    >>> nearest([[0, 0], [3, 4], [9, 9]], [[3, 3]], k=1)
    (array([[1.]]), array([[1]]))
    """
    known = as_numbers(references)
    asked = np.atleast_2d(as_numbers(probes))
    for name, rows in (("references", known), ("probes", asked)):
        require_matrix(rows.shape, name)
        require_finite(rows)
    if known.shape[1] != asked.shape[1]:
        raise EigenfacesError(
            f"references have {known.shape[1]} values each, but probes have {asked.shape[1]}."
        )
    if not 1 <= k <= len(known):
        raise EigenfacesError(f"k must be from 1 to the {len(known)} references; got {k}.")
    distances = np.empty((len(asked), k))
    indices = np.empty((len(asked), k), np.intp)
    screen = _Screen(known, asked, k)

    def search(span: slice) -> None:
        for probe_rows, reference_rows in screen.candidates(asked[span]):
            exact = _paired_distances(asked[span], probe_rows, known, reference_rows)
            # By probe, then by distance. The sort is stable, so the lower index wins a tie.
            order = np.lexsort((exact, probe_rows))
            probe_starts = np.flatnonzero(np.diff(probe_rows, prepend=-1))
            best = order[probe_starts[:, None] + np.arange(k)]
            rows = span.start + probe_rows[probe_starts]
            distances[rows] = exact[best]
            indices[rows] = reference_rows[best]

    probes_at_once = min(_PROBE_BLOCK, _MOST_MINIMA // screen.group_count)
    map_threads(search, list(spans(len(asked), probes_at_once)))
    return distances, indices


def _paired_distances(left: Array, in_left: Array, right: Array, in_right: Array) -> Vector:
    """Euclidean distances between chosen rows, by float64 differences, which do not cancel."""
    squares = np.empty(len(in_left))
    for span in spans(len(in_left), _VALUES_AT_ONCE // left.shape[1]):
        apart = left.take(in_left[span], axis=0).astype(np.float64, copy=False)
        apart -= right.take(in_right[span], axis=0)
        squares[span] = np.einsum("ij,ij->i", apart, apart)
    return np.sqrt(squares)


class _Screen:
    """Rules out, in float32, the references that cannot be among a probe's k nearest.

        score(r, p) = |r|^2 - 2 r.p = |r - p|^2 - |p|^2

    So a probe p's scores rank the references r as distances do, and take one matrix product.
    Consecutive references form small groups, and only each group's least score is kept. At least k
    references score no more than the kth least of these minima. A group whose minimum is above
    that, by more than rounding can explain, holds none of the k nearest.
    """

    def __init__(self, references: Array, probes: Array, k: int) -> None:
        """For (n, d) references, and all the (m, d) probes that will be screened."""
        self.reference_count, dimensions = references.shape
        self.k = k
        # Larger groups leave fewer minima to compare, and more members to measure exactly.
        balanced_size = math.sqrt(self.reference_count / (2 * dimensions * k))
        self.group_size = max(size for size in _GROUP_SIZES if size <= max(1, balanced_size))
        self.group_count = math.ceil(self.reference_count / self.group_size)

        # Rounding errors grow with the distance from the origin. A rough mean is origin enough.
        sample = references[:: max(1, self.reference_count // 256)]
        self.origin = sample.mean(axis=0, dtype=np.float64)
        # With all values within -1 to 1, no square overflows float32.
        self.scale = 1 / _range_of_values(references, probes)

        # Each row is (r, |r|^2), and its product with (-2p, 1) is the score.
        self.table = np.zeros((self.group_count * self.group_size, dimensions + 1), np.float32)
        for span in spans(self.reference_count, _VALUES_AT_ONCE // dimensions):
            normalised = self._normalised(references[span])
            self.table[span, :-1] = normalised
            self.table[span, -1] = np.einsum("ij,ij->i", normalised, normalised)
        self.longest_reference = math.sqrt(self.table[:, -1].max())
        # The rows that fill up the last group must never be its minimum.
        self.table[self.reference_count :, -1] = np.finfo(np.float32).max / 4

    def candidates(self, probes: Array) -> Iterator[tuple[Indices, Indices]]:
        """Batches of pairs: rows of (m, d) probes, and of references that may be their k nearest.

        The pairs are sorted by probe and then by reference, and each probe's are in one batch.
        """
        is_close = self._close_groups(probes)
        # Many equal references leave many candidates, so those go a few probes at a time.
        candidate_count = int(np.count_nonzero(is_close)) * self.group_size
        probes_at_once = len(probes) * _CANDIDATES_AT_ONCE // candidate_count
        for span in spans(len(probes), probes_at_once):
            # On two axes, `np.nonzero` is several times slower than this.
            places = np.flatnonzero(is_close[:, span])
            groups, probes_in_span = np.divmod(places, span.stop - span.start)
            by_probe = np.argsort(probes_in_span, kind="stable")
            first_members = groups[by_probe] * self.group_size
            reference_rows = (first_members[:, None] + np.arange(self.group_size)).ravel()
            probe_rows = np.repeat(span.start + probes_in_span[by_probe], self.group_size)
            is_reference = reference_rows < self.reference_count
            yield probe_rows[is_reference], reference_rows[is_reference]

    def _normalised(self, rows: Array) -> Matrix:
        return np.asarray((rows - self.origin) * self.scale)

    def _close_groups(self, probes: Array) -> Array:
        """(groups, m): whether each group may hold one of each probe's k nearest."""
        normalised = self._normalised(probes)
        minima = self._group_minima(normalised)
        if self.k == 1:
            kth_minimum = minima.min(axis=0)
        else:
            kth_minimum = np.partition(minima, self.k - 1, axis=0)[self.k - 1]
        # The kth minimum may be too low by the error, and a neighbour's score too high by as much.
        # The tenth is a margin.
        limit = kth_minimum + 2.1 * self._score_error(normalised)
        return np.asarray(minima <= limit.astype(np.float32))

    def _group_minima(self, probes: Matrix) -> Matrix:
        """(groups, m): each group's least score for each of (m, d) normalised probes."""
        columns = np.vstack([-2 * probes.T, np.ones(len(probes))]).astype(np.float32, order="C")
        minima = np.empty((self.group_count, len(probes)), np.float32)
        # One small buffer, so that the scores are still in the cache when they are reduced.
        buffer = np.empty((_REFERENCE_BLOCK, len(probes)), np.float32)
        stop_if_abandoned()
        for span in spans(len(self.table), _REFERENCE_BLOCK):
            scores = np.matmul(self.table[span], columns, out=buffer[: span.stop - span.start])
            by_group = scores.reshape(-1, self.group_size, len(probes))
            groups = slice(span.start // self.group_size, span.stop // self.group_size)
            np.minimum.reduce(by_group, axis=1, out=minima[groups])
        return minima

    def _score_error(self, probes: Matrix) -> Vector:
        """(m,): a bound on the rounding error of any score of each of (m, d) normalised probes.

        A dot product of t terms errs by at most t roundings of the sum of the terms' magnitudes,
        and here that sum is at most |r| (|r| + 2 |p|).
        """
        probe_lengths = np.linalg.norm(probes, axis=1)
        magnitude = self.longest_reference * (self.longest_reference + 2 * probe_lengths)
        # Four more allow for bringing the inputs to float32.
        roundings = self.table.shape[1] + 4
        # The constant allows for terms that underflow.
        return np.asarray(roundings * _ROUNDING * magnitude + 1e-30)


def _range_of_values(*arrays: Array) -> float:
    """The greatest value in any of the arrays, less the least. It is 1 if they are all equal."""
    extremes = [float(end(array)) for array in arrays if array.size for end in (np.min, np.max)]
    spread = max(extremes) - min(extremes) or 1.0
    if not 1e-140 < spread < 1e150:
        raise EigenfacesError(
            f"the values span {spread:.0e}, which no float can square. Scale them."
        )
    return spread
