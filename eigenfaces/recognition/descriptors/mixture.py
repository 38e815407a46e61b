"""A Gaussian mixture with diagonal covariances, and the Fisher vector of points under it."""

import warnings
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from eigenfaces.support.arrays import Array, Matrix, Vector

# Further rounds raise the likelihood, and recognise no better.
_ROUNDS = 15
_LEAST_VARIANCE = 1e-4
# Below this a part's share is of no weight, and its tiny numbers would slow the products down.
_LEAST_LOG_SHARE = -30


@dataclass(frozen=True, eq=False)
class Mixture:
    """k parts in d dimensions: their (k,) `weights`, and their (k, d) `means` and `variances`."""

    weights: Vector
    means: Matrix
    variances: Matrix

    @classmethod
    def fit(cls, points: Matrix, parts: int) -> "Mixture":
        """From (n, d) points, by scikit-learn's expectation-maximisation."""
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.mixture import GaussianMixture

        mixture = GaussianMixture(
            parts,
            covariance_type="diag",
            reg_covar=_LEAST_VARIANCE,
            max_iter=_ROUNDS,
            init_params="k-means++",
            random_state=0,
        )
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            mixture.fit(points)
        fitted = mixture.weights_, mixture.means_, mixture.covariances_
        return cls(*(np.ascontiguousarray(values, np.float32) for values in fitted))

    def fisher_vector(self, points: Matrix) -> Array:
        """How (d, n) points, one in each column, depart from each part, as (k, 2, d).

        With z = (x - mean) / sd, and the part's posterior share g of each point x, these are

            mean of g * z / sqrt(weight)     and     mean of g * (z^2 - 1) / sqrt(2 * weight).
        """
        dimensions, count = points.shape
        # Both the log densities and the moments are linear in these, so each is one product.
        powers = np.empty((2 * dimensions + 1, count), np.float32)
        powers[:dimensions] = points
        np.square(points, out=powers[dimensions:-1])
        powers[-1] = 1

        shares = self._log_density_coefficients @ powers
        shares -= shares.max(axis=0)
        np.maximum(shares, _LEAST_LOG_SHARE, out=shares)
        np.exp(shares, out=shares)
        shares /= shares.sum(axis=0)

        moments = shares @ powers.T / count
        first, second, mass = np.hsplit(moments, [dimensions, 2 * dimensions])
        offsets = first - mass * self.means
        squared_offsets = second - (first + offsets) * self.means
        of_means = offsets / np.sqrt(self.variances)
        of_variances = (squared_offsets / self.variances - mass) * 0.5**0.5
        gradients: Array = np.stack([of_means, of_variances], axis=1)
        gradients /= np.sqrt(self.weights)[:, None, None]
        return gradients

    @cached_property
    def _log_density_coefficients(self) -> Matrix:
        """(k, 2d + 1): of x, x^2 and 1 in log(weight * density), up to a shared constant."""
        means, variances = self.means.astype(float), self.variances.astype(float)
        constants = np.log(self.weights) - (np.log(variances) + means**2 / variances).sum(1) / 2
        return np.column_stack([means / variances, -0.5 / variances, constants]).astype(np.float32)
