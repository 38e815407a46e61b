"""The matcher of `fisher-vectors`: a cosine whitened by how one person's images vary.

Each part of a description, symmetric or antisymmetric, has its own product <x, y> = x' P y.
With the references as the rows of X, and their deviations from their classes as those of D,

    P = inv(inv(S) + D'D / ridge)
    S = rest * I + (1 - rest) * X' inv(XX' + noise * I) X

S keeps the directions in which the references differ, and only the share `rest` of the others.
Hundreds of people show most of the ways in which faces differ, and what is left is mostly noise.

A description has more values than there are references. So P is held as rest * I + X' M X, where
M has a row and a column for each reference.
"""

from dataclasses import dataclass

import numpy as np

from eigenfaces.recognition.matchers.mirrored import (
    SYMMETRIC,
    Factors,
    MirroredCosines,
    centred_parts,
    parts_of,
)
from eigenfaces.support.arrays import Array, Indices, Matrix, Vector

# Both are shares of the references' mean squared length.
_RIDGE = 0.05
_NOISE = 0.5
# With this many classes, `rest` is a half.
_MANY_CLASSES = 300
# The antisymmetric part holds more of pose and light, and less of who it is.
_ANTISYMMETRIC_WEIGHT = 0.4
# Added to squared lengths, so that blank images do not divide by zero. One step of a uint8.
_LEAST_SQUARE = 1


class FisherCosines(MirroredCosines):
    """Points are the descriptions of `fisher_vectors`."""

    def learn_cosine(
        self, descriptions: Array, classes: Indices, between_weight: float, is_for_pairs: bool
    ) -> "_Cosine":
        class_count = int(classes[-1]) + 1
        # In naming a probe, the other directions are alike for all classes, and do no harm.
        rest = 1 / (1 + (class_count / _MANY_CLASSES) ** 2) if is_for_pairs else 1.0

        parts = parts_of(descriptions)
        if class_count > 1:
            # A copy's noise would count twice in the mean, and turn every probe from its class.
            distinct = {row.tobytes(): at for at, row in enumerate(descriptions)}
            mean = parts[SYMMETRIC, list(distinct.values())].mean(axis=0)
        else:
            # A lone person's mean face would take away all that there is to know them by.
            mean = parts[SYMMETRIC].mean()
        parts[SYMMETRIC] -= mean
        mean_square = float(np.einsum("pij,pij->pi", parts, parts).sum(axis=0).mean())
        mean_square += _LEAST_SQUARE
        middles = [
            _middle(part @ part.T, classes, between_weight, rest, mean_square) for part in parts
        ]
        return _Cosine(mean, parts, middles, rest)


@dataclass(frozen=True)
class _Cosine:
    """The symmetric part's `mean`, each part's X as (2, n, m) `learned`, and each part's M."""

    mean: Vector
    learned: Array
    middles: list[Matrix]
    rest: float

    def factors(self, descriptions: Array) -> Factors:
        primal = centred_parts(descriptions, self.mean, _ANTISYMMETRIC_WEIGHT)
        dual = self.rest * primal
        for part, (learned, middle) in enumerate(zip(self.learned, self.middles, strict=True)):
            dual[part] += primal[part] @ learned.T @ middle @ learned
        squared_lengths = np.einsum("pij,pij->i", primal, dual)
        # A face that equals the mean has no length, and rounding may leave it below zero.
        scales = 1 / np.sqrt(np.maximum(squared_lengths, 1e-6))[:, None]
        primal *= scales
        dual *= scales
        return Factors(primal, dual, scales)

    def primal(self, descriptions: Array, scales: Matrix) -> Array:
        primal = centred_parts(descriptions, self.mean, _ANTISYMMETRIC_WEIGHT)
        primal *= scales
        return primal


def _middle(
    gram: Matrix, classes: Indices, between_weight: float, rest: float, mean_square: float
) -> Matrix:
    """M, from G = XX'. With D = CX, S = rest * I + X'AX and SD' = X'B, Woodbury's identity gives

    M = A - B inv(CGB + ridge * I) B'.
    """
    identity = np.eye(len(gram), dtype=np.float32)
    noise = _NOISE * mean_square
    of_span = np.zeros_like(gram)
    if rest < 1:
        of_span = (1 - rest) * np.linalg.inv(gram + noise * identity)
    # SX' = X'(rest * I + AG), and AG = (1 - rest) * I - noise * A.
    kept = identity - noise * of_span
    kept_deviations = _deviations(kept, classes, between_weight).T
    scatter = _deviations(gram, classes, between_weight) @ kept_deviations
    scatter += _RIDGE * mean_square * identity
    middle: Matrix = of_span - kept_deviations @ np.linalg.solve(scatter, kept_deviations.T)
    return middle


def _deviations(rows: Matrix, classes: Indices, between_weight: float) -> Matrix:
    """C times the rows, which are sorted by class: each less most of its class's mean.

    Leaving sqrt(between_weight / size) of the mean in each adds between_weight times the scatter
    of the class means to their scatter.
    """
    sizes = np.bincount(classes)
    class_sums = np.add.reduceat(rows, np.cumsum(sizes) - sizes)
    taken_shares = (1 - np.sqrt(between_weight / sizes)) / sizes
    class_sums *= taken_shares.astype(np.float32)[:, None]
    deviations: Matrix = rows - class_sums[classes]
    return deviations
