"""The result of a fit: a mean and the leading principal components."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from eigenfaces.errors import EigenfacesError
from eigenfaces.pca.checks import as_numbers, require_finite
from eigenfaces.support.arguments import checked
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

    @checked
    def truncate(self, n_components: int) -> "Subspace":
        """Keep only the first components.

        Args:
            n_components: how many, from 1 to k.

        Returns:
            A new `Subspace`, which shares this one's arrays.
        """
        if not 1 <= n_components <= self.n_components:
            raise EigenfacesError(
                f"components must be from 1 to {self.n_components}; got {n_components}."
            )
        kept = slice(n_components)
        return replace(self, components=self.components[kept], variances=self.variances[kept])

    @checked
    def centre(self, samples: ArrayLike) -> Matrix:
        """Subtract the mean, and standardise if the fit did.

        Args:
            samples: (n, d) numbers, or (d,) for one sample. NaN is let through.

        Returns:
            Floats in the same shape.
        """
        centred: Matrix = self._of_fitted_length(samples) - self.mean
        return centred if self.scale is None else centred / self.scale

    @checked
    def project(self, samples: ArrayLike, whiten: bool = False) -> Matrix:
        """Give each sample's scores: its coordinates along the components.

        Args:
            samples: (n, d) numbers, or (d,) for one sample.
            whiten: divide each score by its component's standard deviation. Off by default.

        Returns:
            (n, k) scores, or (k,) for one sample.

        >>> eigenfaces.fit_pca([[0, 0], [3, 4], [6, 8]]).project([9, 12])
        array([10.])
        """
        rows = np.atleast_2d(self._of_fitted_length(samples))
        scores = np.empty((len(rows), self.n_components))
        for span, centred in self._centred_blocks(rows):
            scores[span] = centred @ self.components.T
        if whiten:
            scores /= np.sqrt(self.variances)
        return scores[0] if np.ndim(samples) == 1 else scores

    @checked
    def reconstruct(self, scores: ArrayLike, whiten: bool = False) -> Matrix:
        """Rebuild samples from their scores.

        Args:
            scores: (n, j) scores on the first j components, or (j,) for one sample.
            whiten: the scores are whitened, as `project` can give them. Off by default.

        Returns:
            (n, d) samples, or (d,) for one.
        """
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

    @checked
    def residual(self, samples: ArrayLike) -> Vector:
        """Measure how far each sample lies from the subspace.

        Args:
            samples: (n, d) numbers, or (d,) for one sample.

        Returns:
            (n,) Euclidean distances, or one; in standard units if the fit was standardised.
        """
        rows = np.atleast_2d(self._of_fitted_length(samples))
        distances = np.empty(len(rows))
        for span, centred in self._centred_blocks(rows):
            # Subtracting squared norms cancels badly for samples near the subspace.
            centred -= centred @ self.components.T @ self.components
            distances[span] = np.linalg.norm(centred, axis=1)
        return distances[0] if np.ndim(samples) == 1 else distances

    def summary(self) -> dict[str, Any]:
        """Describe the fit in plain values.

        Returns:
            The dictionary that `fit --json` prints.
        """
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

    def _of_fitted_length(self, samples: ArrayLike) -> Array:
        values = as_numbers(samples)
        if values.ndim not in (1, 2) or values.shape[-1] != self.n_features:
            raise EigenfacesError(
                f"samples must be rows of {self.n_features} values, like those fitted; "
                f"got shape {values.shape}."
            )
        return values

    def _centred_blocks(self, rows: Array) -> Iterator[tuple[slice, Matrix]]:
        """A few rows at a time, so that 8-bit samples are never held whole as floats."""
        require_finite(rows)
        for span in spans(len(rows), max(32, _BLOCK_VALUES // self.n_features)):
            yield span, self.centre(rows[span])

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
