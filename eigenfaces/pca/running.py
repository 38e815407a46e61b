"""A fit that takes its samples batch by batch."""

import operator
from functools import partial
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from eigenfaces.errors import EigenfacesError
from eigenfaces.pca import blocks, eigenpairs, solvers
from eigenfaces.pca.blocks import ROWS, Centring, LocalBlocks, Moments
from eigenfaces.pca.checks import as_numbers, require_finite, require_matrix
from eigenfaces.pca.fit import finish, fit_pca
from eigenfaces.pca.products import centred_products, exact_products, mirror_lower_triangle
from eigenfaces.pca.subspace import Subspace
from eigenfaces.support.arguments import checked
from eigenfaces.support.arrays import Array, Matrix
from eigenfaces.support.memory import budget_in_bytes

_ROWS_WORTH_SUMMING = 2048


class RunningPCA:
    """Exact PCA of samples that arrive in batches of any size.

    Rows are kept until a (d, d) scatter matrix is the smaller thing to hold; from then on memory
    no longer grows. The result is that of `fit_pca` on all the rows.

    Attributes:
        n_samples: how many rows have been added.
        n_features: d, the length of a row, or None before the first batch.

    >>> RunningPCA().add([[0, 0], [3, 4]]).add([[6, 8]]).subspace().components
    array([[0.6, 0.8]])
    """

    def __init__(self) -> None:
        self.n_samples = 0
        self.n_features: int | None = None
        self._waiting: list[Array] = []
        self._moments = Moments(0, np.empty(0), np.empty(0))
        self._scatter: Matrix = np.empty((0, 0))

    @checked
    def add(self, samples: ArrayLike) -> Self:
        """Take another batch. One that is refused leaves the fit as it was.

        Args:
            samples: (n, d) numbers, with as many columns as the earlier batches.

        Returns:
            This object, so that calls can be chained.
        """
        rows = as_numbers(samples)
        require_matrix(rows.shape)
        if self.n_features not in (None, rows.shape[1]):
            raise EigenfacesError(
                f"this batch has {rows.shape[1]} columns, but earlier ones had {self.n_features}."
            )
        require_finite(rows, self.n_samples)
        self.n_samples, self.n_features = self.n_samples + len(rows), rows.shape[1]
        self._waiting.append(rows.copy())
        is_square_smaller = self.n_samples >= self.n_features
        if is_square_smaller and self.n_samples - self._moments.count >= _ROWS_WORTH_SUMMING:
            self._sum_waiting_rows()
        return self

    @checked
    def subspace(
        self,
        n_components: int | float | None = None,
        *,
        variance: float | None = None,
        max_components: int | None = None,
        standardize: bool = False,
    ) -> Subspace:
        """Find the principal components of everything added so far. More may be added later.

        Args:
            n_components: how many to keep, or as a float below 1 the same as `variance`. By
                default all are kept.
            variance: keep the fewest components that explain this share of the variance.
            max_components: with neither of those, keep at most this many.
            standardize: divide each column by its standard deviation.

        Returns:
            The `Subspace` that `fit_pca` gives for all the rows.
        """
        if not self._moments.count:
            return fit_pca(
                np.concatenate(self._waiting or [np.empty((0, 1))]),
                n_components,
                variance=variance,
                max_components=max_components,
                standardize=standardize,
            )
        wanted = solvers.ComponentCount.of(n_components, variance, max_components)
        self._sum_waiting_rows()
        solvers.require_squares_in_range(self._moments, standardize)
        scale = self._moments.scale if standardize else None
        scatter = self._scatter if scale is None else self._scatter / np.outer(scale, scale)
        total, size = float(np.trace(scatter)), len(scatter)
        pairs = eigenpairs.leading(scatter, min(size, wanted.most or size))
        pairs = wanted.among(pairs, eigenpairs.noise_floor(pairs.values[0], size), total)
        found = solvers.Decomposition("eigh", pairs, total, Centring(self._moments.mean, scale))
        return finish(found, self.n_samples, wanted)

    # Sums that overflow are refused by `subspace`.
    @np.errstate(over="ignore", invalid="ignore")
    def _sum_waiting_rows(self) -> None:
        """Merge the scatter A of m earlier rows with the scatter B of n new ones.

        With the step s between their means, that of them all is A + B + ss' mn / (m + n).
        """
        earlier = self._moments
        if earlier.count == self.n_samples:
            return
        rows = self._waiting[0] if len(self._waiting) == 1 else np.concatenate(self._waiting)
        moments, scatter = _moments_and_scatter(LocalBlocks(rows, budget_in_bytes(None)))
        if earlier.count:
            step, weight = moments.mean - earlier.mean, earlier.count * len(rows) / self.n_samples
            scatter += self._scatter + np.outer(step, step * weight)
            moments = earlier.merge(moments)
        self._waiting, self._moments, self._scatter = [], moments, scatter

    def __repr__(self) -> str:
        return f"RunningPCA({self.n_samples} samples of {self.n_features} features)"


def _moments_and_scatter(rows: LocalBlocks) -> tuple[Moments, Matrix]:
    if rows.dtype == np.uint8:
        products = rows.fold(partial(exact_products, axis=ROWS), operator.iadd, ROWS)
        mean, scatter = solvers.scatter_of_pixels(products, rows.shape[0])
        return Moments(rows.shape[0], mean, scatter.diagonal().copy()), scatter
    moments = rows.fold(blocks.moments, Moments.merge, ROWS)
    centred = partial(centred_products, axis=ROWS, centring=Centring(moments.mean))
    return moments, mirror_lower_triangle(rows.fold(centred, operator.iadd, ROWS))
