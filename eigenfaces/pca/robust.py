"""Robust PCA: a matrix as one of low rank plus a sparse one (Candès and others, 2011)."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from eigenfaces.errors import EigenfacesError, warn
from eigenfaces.pca.checks import as_numbers, require_finite, require_matrix
from eigenfaces.pca.fit import require_two_samples
from eigenfaces.support.arrays import Matrix
from eigenfaces.support.progress import Progress, silent

_TOLERANCE = 1e-7
_MOST_STEPS = 500
# The schedule of Lin, Chen and Ma's inexact multiplier method (2010): how firmly the parts are
# held to their sum at first, how fast that grows, and how far.
_FIRST_FIRMNESS, _GROWTH, _MOST_GROWTH = 1.25, 1.3, 1e7


class LowRankAndSparse(NamedTuple):
    """Two (n, d) matrices that add up to the samples, and the rank of the first."""

    low_rank: Matrix
    sparse: Matrix
    rank: int


def robust_pca(
    samples: ArrayLike, sparsity: float | None = None, progress: Progress = silent
) -> LowRankAndSparse:
    """Split (n, d) samples into what they share, and their few gross errors.

    `sparsity` is the price of the errors, by default 1 / sqrt(max(n, d)). More makes them fewer.

    >>> rows = np.outer(np.arange(1, 21), np.ones(30))
    >>> rows[3, 4] += 50
    >>> robust_pca(rows).sparse[3, 4].round(3)
    np.float64(50.0)
    """
    given = as_numbers(samples)
    require_matrix(given.shape)
    require_finite(given)
    require_two_samples(len(given))
    price = max(given.shape) ** -0.5 if sparsity is None else sparsity
    if not 0 < price < np.inf:
        raise EigenfacesError(f"`sparsity=` must be above 0; got {sparsity}.")
    if len(given) <= given.shape[1]:
        return _pursued(given.astype(np.float64), price, progress)
    low_rank, sparse, rank = _pursued(given.T.astype(np.float64), price, progress)
    return LowRankAndSparse(low_rank.T, sparse.T, rank)


def _pursued(matrix: Matrix, price: float, progress: Progress) -> LowRankAndSparse:
    largest, size = np.sqrt(np.linalg.eigvalsh(matrix @ matrix.T)[-1]), np.linalg.norm(matrix)
    if not size:
        return LowRankAndSparse(matrix, matrix.copy(), 0)
    multipliers, low_rank = (
        matrix / max(largest, np.abs(matrix).max() / price),
        np.zeros_like(matrix),
    )
    for step in range(_MOST_STEPS):
        progress("Separating", step, 0)
        firmness = _FIRST_FIRMNESS / largest * min(_GROWTH**step, _MOST_GROWTH)
        target = matrix + multipliers / firmness
        sparse = target - low_rank
        sparse -= sparse.clip(-price / firmness, price / firmness)
        target -= sparse
        low_rank, rank = _shrunk(target, 1 / firmness)
        missing = matrix - low_rank - sparse
        if np.linalg.norm(missing) <= _TOLERANCE * size:
            break
        multipliers += firmness * missing
    else:
        warn(f"robust PCA did not converge in {_MOST_STEPS} steps.")
    return LowRankAndSparse(low_rank, sparse, rank)


def _shrunk(wide: Matrix, amount: float) -> tuple[Matrix, int]:
    """The matrix with every singular value lessened by `amount`, and how many are left."""
    squares, vectors = np.linalg.eigh(wide @ wide.T)
    is_left = squares > amount**2
    kept = vectors[:, is_left]
    return kept * (1 - amount / np.sqrt(squares[is_left])) @ (kept.T @ wide), int(is_left.sum())
