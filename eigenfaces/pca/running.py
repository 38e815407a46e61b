"""A fit that takes its samples batch by batch."""

from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from eigenfaces.errors import EigenfacesError
from eigenfaces.pca import blocks, eigenpairs, solvers
from eigenfaces.pca.blocks import ROWS, Centring, LocalBlocks, Moments
from eigenfaces.pca.checks import as_numbers, require_finite, require_matrix
from eigenfaces.pca.fit import finish, fit_pca
from eigenfaces.pca.products import centred_products, exact_products, mirror_lower_triangle
from eigenfaces.pca.selection import Selection
from eigenfaces.pca.subspace import Subspace
from eigenfaces.support.arrays import Array, Matrix, Vector
from eigenfaces.support.memory import budget_in_bytes

_ROWS_WORTH_SUMMING = 2048


class RunningPCA:
    """Exact PCA of samples that arrive in batches of any size.

    Rows are kept until a (d, d) scatter matrix is the smaller thing to hold; from then on memory
    no longer grows. The result is that of `fit_pca` on all the rows.

        running = RunningPCA()
        for batch in batches:
            running.add(batch)
        space = running.subspace(n_components=50)
    """

    def __init__(self) -> None:
        self.n_samples = 0
        self.n_features: int | None = None
        self._waiting: list[Array] = []
        self._summed = 0
        self._mean: Vector = np.empty(0)
        self._scatter: Matrix = np.empty((0, 0))

    def add(self, samples: ArrayLike) -> "RunningPCA":
        """Take (n, d) more samples. A batch that is refused leaves the fit as it was."""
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
        if is_square_smaller and self.n_samples - self._summed >= _ROWS_WORTH_SUMMING:
            self._sum_waiting_rows()
        return self

    def subspace(
        self,
        n_components: int | None = None,
        *,
        variance: float | None = None,
        max_components: int | None = None,
        standardize: bool = False,
    ) -> Subspace:
        """The principal components of everything added so far; arguments as in `fit_pca`."""
        if not self._summed:
            rows = np.concatenate(self._waiting or [np.empty((0, 1))])
            return fit_pca(
                rows,
                n_components,
                variance=variance,
                max_components=max_components,
                standardize=standardize,
            )
        selection = Selection(n_components, variance, max_components)
        self._sum_waiting_rows()
        scatter, scale, size = self._scatter, None, len(self._scatter)
        if standardize:
            scale = Moments(self._summed, self._mean, np.diag(scatter)).scale
            scatter = scatter / np.outer(scale, scale)
        total = float(np.trace(scatter))
        solvers.require_variation(total, self._summed)
        pairs = eigenpairs.leading(scatter, min(size, selection.most or size))
        floor = eigenpairs.noise_floor(pairs.values[0], size)
        pairs = solvers.wanted_pairs(pairs, floor, total, selection)
        found = solvers.Decomposition("eigh", pairs, total, Centring(self._mean, scale))
        return finish(found, self._summed, selection)

    def _sum_waiting_rows(self) -> None:
        count = self.n_samples - self._summed
        if not count:
            return
        rows = self._waiting[0] if len(self._waiting) == 1 else np.concatenate(self._waiting)
        mean, scatter = _mean_and_scatter(LocalBlocks(rows, budget_in_bytes(None)))
        if self._summed:
            step = mean - self._mean
            scatter += self._scatter + np.outer(step, step * self._summed * count / self.n_samples)
            mean = self._mean + step * count / self.n_samples
        self._waiting, self._summed, self._mean, self._scatter = [], self.n_samples, mean, scatter

    def __repr__(self) -> str:
        return f"RunningPCA({self.n_samples} samples of {self.n_features} features)"


def _mean_and_scatter(rows: LocalBlocks) -> tuple[Vector, Matrix]:
    if rows.dtype == np.uint8:
        products = rows.fold(partial(exact_products, axis=ROWS), blocks.add, ROWS)
        return solvers.scatter_of_pixels(products, rows.shape[0])
    mean = rows.fold(blocks.moments, Moments.merge, ROWS).mean
    centred = partial(centred_products, axis=ROWS, centring=Centring(mean))
    return mean, mirror_lower_triangle(rows.fold(centred, blocks.add, ROWS))
