"""Quick eigenvalues of a table's covariance, for work that needs hundreds of them."""

import numpy as np

from eigenfaces.support.arrays import Matrix, Vector

# A variance below this share of the largest is rounding error.
ROUNDING = 1e-12
_LEAST_DRAWS, _MOST_DRAWS = 40, 500
_OPERATIONS_FOR_ALL_DRAWS = 4e9


def variances_of(centred: Matrix) -> Vector:
    """Of the components of (n, d) centred rows, falling, as (min(n, d),)."""
    longer = centred if len(centred) >= centred.shape[1] else centred.T
    return np.asarray(np.linalg.eigvalsh(longer.T @ longer)[::-1] / (len(centred) - 1))


def components_of(centred: Matrix) -> tuple[Vector, Matrix]:
    """As `variances_of`, and the components as rows."""
    if len(centred) >= centred.shape[1]:
        return eigenpairs(centred.T @ centred / (len(centred) - 1))
    variances, row_weights = eigenpairs(centred @ centred.T / (len(centred) - 1))
    components = row_weights @ centred
    lengths = np.linalg.norm(components, axis=1, keepdims=True)
    return variances, components / np.where(lengths > 0, lengths, 1)


def eigenpairs(covariance: Matrix) -> tuple[Vector, Matrix]:
    variances, vectors = np.linalg.eigh(covariance)
    return np.maximum(variances[::-1], 0), vectors.T[::-1]


def spreads_of(values: Matrix) -> Vector:
    """Each column's standard deviation."""
    # Measured from the first row, a constant column's comes out as exactly 0.
    return np.asarray((values - values[0]).std(axis=0, ddof=1))


def affordable_draws(rows: int, columns: int) -> int:
    """How many tables of this size to draw at random. It depends on the size alone."""
    side = min(rows, columns)
    operations = rows * columns * (side + 60) + 15 * side**3
    return int(np.clip(_OPERATIONS_FOR_ALL_DRAWS / operations, _LEAST_DRAWS, _MOST_DRAWS))
