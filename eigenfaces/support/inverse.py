"""The inverse of a symmetric positive definite matrix."""

import numpy as np

from eigenfaces.support.arrays import Matrix

_LARGEST_DIRECT, _LARGEST_DIRECT_FACTOR = 100, 50


def positive_inverse(matrix: Matrix) -> Matrix:
    """In the matrix's own type. With its Cholesky factor L, it is inv(L)' inv(L).

    NumPy's inverse works in float64 and takes no account of the symmetry. For a large float32
    matrix this is several times as fast, since nearly all of its work is matrix products.
    """
    if len(matrix) <= _LARGEST_DIRECT:
        return np.linalg.inv(matrix)
    inverse_factor = _inverse_factor(matrix)
    return inverse_factor.T @ inverse_factor


def _inverse_factor(matrix: Matrix) -> Matrix:
    """inv(L), by halves. For [[A, B'], [B, C]], with F = inv(L) of A and W = B F',

    inv(L) = [[F, 0], [-G W F, G]],   where G = inv(L) of C - W W'.
    """
    half = len(matrix) // 2
    if len(matrix) <= _LARGEST_DIRECT_FACTOR:
        return np.linalg.inv(np.linalg.cholesky(matrix))
    first = _inverse_factor(matrix[:half, :half])
    below = matrix[half:, :half] @ first.T
    second = _inverse_factor(matrix[half:, half:] - below @ below.T)
    inverse = np.zeros_like(matrix)
    inverse[:half, :half] = first
    inverse[half:, half:] = second
    inverse[half:, :half] = -second @ below @ first
    return inverse
