"""Turning components so that each column belongs to few of them."""

import numpy as np

from eigenfaces.support.arrays import Matrix, Vector

# The rounds end once no pair turns by this many radians.
_TOLERANCE, _MOST_ROUNDS = 1e-7, 500


def varimax(correlations: Matrix) -> Matrix:
    """The (k, k) turn of (k, d) correlations that most spreads their squares (Kaiser, 1958).

    Each column is first scaled to length 1, so that all count alike. Each pair of components is
    then turned by its best angle, until none moves. The usual iteration by SVD swings about the
    answer without reaching it, just where the columns fall into two clean groups.
    """
    count, lengths = len(correlations), np.linalg.norm(correlations, axis=0)
    directions = correlations[:, lengths > 0] / lengths[lengths > 0]
    pairs = np.transpose(np.triu_indices(count, 1))
    # Pairs with the same sum share no component, and so can turn at once.
    batches = [pairs[pairs.sum(axis=1) % count == total].T for total in range(count)]
    turn = np.eye(count)
    for _ in range(_MOST_ROUNDS):
        largest = 0.0
        for first, second in batches:
            angles = _best_angles(directions[first], directions[second])
            cos, sin = np.cos(angles)[:, None], np.sin(angles)[:, None]
            for rows in (directions, turn):
                x, y = rows[first], rows[second]
                rows[first], rows[second] = cos * x + sin * y, cos * y - sin * x
            largest = np.abs(angles).max(initial=largest)
        if largest < _TOLERANCE:
            break
    return turn


def _best_angles(x: Matrix, y: Matrix) -> Vector:
    """For (m, d) pairs: a quarter of the argument of Σ (w - mean w)², where w = (x + iy)²."""
    squares = (x + 1j * y) ** 2
    centred = squares - squares.mean(axis=1, keepdims=True)
    return np.asarray(np.angle(np.sum(centred**2, axis=1)) / 4)
