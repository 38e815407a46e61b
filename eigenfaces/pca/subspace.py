"""The result of a fit: a mean and the leading principal components."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from eigenfaces.errors import EigenfacesError
from eigenfaces.pca.checks import as_numbers, require_finite
from eigenfaces.support.arrays import Array, Matrix, Vector, read_only, spans
from eigenfaces.support.display import html_table

_BLOCK_VALUES = 1 << 20


@dataclass(frozen=True, eq=False, repr=False)
class Subspace:
    """The k leading principal components of n samples of d values.

    Attributes:
        mean: (d,) mean sample.
        components: (k, d) orthonormal rows, by falling variance.
        variances: (k,) variance along each component, divided by n - 1.
        total_variance: sum of the variances of all d columns.
        n_samples: n.
        solver: the solver that did the work; never `auto`.
        scale: (d,) standard deviations if the columns were standardised, else None.
        converged: False if an iterative solver stopped short of its tolerance.
        solver_residual: of an iterative solver, the largest |Cv - λv| / λ, which bounds the
            relative error of the variances.
    """

    mean: Vector
    components: Matrix
    variances: Vector
    total_variance: float
    n_samples: int
    solver: str
    scale: Vector | None = None
    converged: bool = True
    solver_residual: float | None = None

    def __post_init__(self) -> None:
        for name in ("mean", "components", "variances", "scale"):
            if getattr(self, name) is not None:
                object.__setattr__(self, name, read_only(getattr(self, name)))

    @property
    def n_components(self) -> int:
        """k, the number of components."""
        return len(self.components)

    @property
    def n_features(self) -> int:
        """d, the number of values in a sample."""
        return len(self.mean)

    @property
    def variance_ratios(self) -> Vector:
        """Each component's share of the total variance, as (k,)."""
        return self.variances / self.total_variance

    def truncate(self, n_components: int) -> "Subspace":
        """The subspace of the first `n_components` components."""
        if not 1 <= n_components <= self.n_components:
            raise EigenfacesError(
                f"components must be from 1 to {self.n_components}; got {n_components}."
            )
        kept = slice(n_components)
        return replace(self, components=self.components[kept], variances=self.variances[kept])

    def centre(self, samples: Array) -> Matrix:
        """(n, d) samples less the mean, and standardised if the fit was."""
        centred: Matrix = samples - self.mean
        return centred if self.scale is None else centred / self.scale

    def project(self, samples: ArrayLike, whiten: bool = False) -> Matrix:
        """Scores (n, k) of (n, d) samples, or (k,) of one. Whitened scores have unit variance."""
        rows = self._rows(samples)
        scores = np.empty((len(rows), self.n_components))
        for span in spans(len(rows), self._block_rows):
            scores[span] = self.centre(rows[span]) @ self.components.T
        if whiten:
            scores /= np.sqrt(self.variances)
        return scores[0] if np.ndim(samples) == 1 else scores

    def reconstruct(self, scores: ArrayLike, whiten: bool = False) -> Matrix:
        """Samples (n, d) from (n, j) scores on the first j components; `whiten` as in `project`."""
        weights = as_numbers(scores)
        if weights.ndim not in (1, 2) or weights.shape[-1] > self.n_components:
            raise EigenfacesError(
                f"scores must be rows of at most {self.n_components} values; "
                f"got shape {weights.shape}."
            )
        require_finite(np.atleast_2d(weights))
        used = slice(weights.shape[-1])
        if whiten:
            weights = weights * np.sqrt(self.variances[used])
        samples: Matrix = weights @ self.components[used]
        if self.scale is not None:
            samples *= self.scale
        samples += self.mean
        return samples

    def residual(self, samples: ArrayLike) -> Vector:
        """Distance of each of (n, d) samples from the subspace, as (n,)."""
        rows = self._rows(samples)
        distances = np.empty(len(rows))
        for span in spans(len(rows), self._block_rows):
            centred = self.centre(rows[span])
            # Subtracting squared norms cancels badly for samples near the subspace.
            centred -= centred @ self.components.T @ self.components
            distances[span] = np.linalg.norm(centred, axis=1)
        return distances[0] if np.ndim(samples) == 1 else distances

    def summary(self) -> dict[str, Any]:
        """What `fit --json` prints."""
        return {
            "samples": self.n_samples,
            "features": self.n_features,
            "components": self.n_components,
            "solver": self.solver,
            "converged": self.converged,
            "solver_residual": self.solver_residual,
            "standardized": self.scale is not None,
            "total_variance": self.total_variance,
            "variances": self.variances.tolist(),
            "variance_ratios": self.variance_ratios.tolist(),
        }

    @property
    def _block_rows(self) -> int:
        return max(32, _BLOCK_VALUES // self.n_features)

    def _rows(self, samples: ArrayLike) -> Array:
        rows = np.atleast_2d(as_numbers(samples))
        if rows.ndim != 2 or rows.shape[1] != self.n_features:
            raise EigenfacesError(
                f"samples must be rows of {self.n_features} values, like those fitted; "
                f"got shape {np.shape(samples)}."
            )
        require_finite(rows)
        return rows

    def __repr__(self) -> str:
        return (
            f"Subspace({self.n_components} components of {self.n_features} features, "
            f"{self.variance_ratios.sum():.1%} of the variance, solver={self.solver!r})"
        )

    def _repr_html_(self) -> str:
        ratios = self.variance_ratios
        numbers = range(1, self.n_components + 1)
        rows = zip(numbers, self.variances, ratios, ratios.cumsum(), strict=True)
        return html_table(repr(self), ["component", "variance", "share", "cumulative"], rows)
