"""The matcher of `fusion`: a cosine whitened in each band of each face map, and summed over them.

A description has a left half and a mirrored right half. In one band, a face x has two parts:

    s = left + right - mean     symmetric: the same in the mirror image
    a = left - right            antisymmetric: its sign changes in the mirror image

Each part has a scatter matrix S, of how one person's images vary, and its regularised inverse
P = ridge * inv(S + ridge * I), the precision. The band's inner product, and the cosine, are

    <x, y> = s_x' P_s s_y + 0.7 * a_x' P_a a_y
    cos(x, y) = sum over the bands of weight * <x, y> / sqrt(<x, x> <y, y>)
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from eigenfaces.recognition.descriptors.face_maps import BANDS, MAP_OF_BAND, MAPS
from eigenfaces.recognition.matchers.mirrored import (
    ANTISYMMETRIC,
    SYMMETRIC,
    Factors,
    MirroredCosines,
    centred_parts,
    parts_of,
)
from eigenfaces.support.arrays import Array, Indices, Matrix, Vector
from eigenfaces.support.inverse import positive_inverse
from eigenfaces.support.parallel import map_threads

# Of a band's total variance, up to `_RIDGE_IMAGES` images. Beyond, it grows with the count's root.
_RIDGE = 0.05
_RIDGE_IMAGES = 200
# Added to variances, so that blank images do not divide by zero. One step of a uint8, squared.
_LEAST_VARIANCE = 1
_LEAST_RELIABILITY = 0.02
# The antisymmetric part holds more of pose and light, and less of who it is.
_ANTISYMMETRIC_WEIGHT = 0.7
_WOODBURY_SHARE = 0.6
# Its 22 MB are then less than a tenth of the model.
_REFERENCES_WORTH_SAVING_A_COSINE = 18_000


@dataclass(frozen=True)
class _Dense:
    """A precision that is held as its (d, d) matrix."""

    matrix: Matrix

    def __call__(self, rows: Matrix) -> Matrix:
        return rows @ self.matrix

    def triangle(self) -> Vector:
        return np.asarray(self.matrix[np.tri(len(self.matrix), dtype=bool)])

    @classmethod
    def of_triangle(cls, triangle: Vector, length: int) -> "_Dense":
        is_lower, matrix = np.tri(length, dtype=bool), np.empty((length, length), np.float32)
        matrix[is_lower] = matrix.T[is_lower] = triangle
        return cls(matrix)


class _Band(NamedTuple):
    """What is learned about one band of d values.

    Attributes:
        mean: (d,), of the symmetric part.
        precisions: for each part, the function that multiplies (n, d) rows by its P.
        within_variance, total_variance: among one person's images and among all, summed over d.
    """

    mean: Vector
    precisions: list[Callable[[Matrix], Matrix]]
    within_variance: float = 0
    total_variance: float = 0


@dataclass(frozen=True)
class WhitenedCosine:
    """The bands, their `weights`, which sum to 1, and the (m,) `mean` of the symmetric part."""

    bands: list[_Band]
    weights: Vector
    mean: Vector

    def arrays(self) -> dict[str, Array]:
        """All that it takes to measure by it. There are none if it was learned from few faces."""
        arrays = {"weights": self.weights, "mean": self.mean}
        for index, band in enumerate(self.bands):
            dense = [one.triangle() for one in band.precisions if isinstance(one, _Dense)]
            if len(dense) < len(band.precisions):
                return {}
            arrays |= {f"precisions-{index}": np.stack(dense)} if dense else {}
        return arrays

    @classmethod
    def of_arrays(cls, arrays: Mapping[str, Array]) -> "WhitenedCosine":
        weights, mean = arrays["weights"], arrays["mean"]
        if weights.shape != (len(BANDS),) or mean.shape != (BANDS[-1].stop,):
            raise ValueError("a whitening of other maps")

        def band_at(index: int) -> _Band:
            band_mean = mean[BANDS[index]]
            triangles = arrays[f"precisions-{index}"].reshape(2, -1) if weights[index] else ()
            precisions = [_Dense.of_triangle(one, len(band_mean)) for one in triangles]
            return _Band(band_mean, [*precisions])

        return cls([band_at(index) for index in range(len(BANDS))], weights, mean)

    def factors(self, descriptions: Array) -> Factors:
        """Prepare (n, 2m) descriptions, so that their cosines are plain dot products."""
        primal = centred_parts(descriptions, self.mean, _ANTISYMMETRIC_WEIGHT)
        dual = np.zeros_like(primal)
        scales = np.zeros((len(descriptions), len(BANDS)), np.float32)
        for index in np.flatnonzero(self.weights):
            band = BANDS[index]
            for part, times_precision in enumerate(self.bands[index].precisions):
                dual[part, :, band] = times_precision(primal[part, :, band])
            squared_lengths = np.einsum("pij,pij->i", primal[..., band], dual[..., band])
            # A band that equals the mean has no length, and rounding may leave it below zero.
            squared_lengths = np.maximum(squared_lengths, 1e-6)
            scales[:, index] = np.sqrt(self.weights[index] / squared_lengths)
        _scale_bands(primal, scales)
        _scale_bands(dual, scales)
        return Factors(primal, dual, scales)

    def primal(self, descriptions: Array, scales: Matrix) -> Array:
        """`factors(descriptions).primal`, at little cost because its `scales` are known."""
        primal = centred_parts(descriptions, self.mean, _ANTISYMMETRIC_WEIGHT)
        _scale_bands(primal, scales)
        return primal


class Fusion(MirroredCosines):
    """Points are the descriptions of `describe_faces`."""

    def prepared_arrays(self) -> dict[str, Array]:
        arrays = super().prepared_arrays()
        if len(self.classes) >= _REFERENCES_WORTH_SAVING_A_COSINE:
            assert isinstance(self._identification_cosine, WhitenedCosine)
            arrays |= self._identification_cosine.arrays()
        return arrays

    def restore(self, arrays: Mapping[str, Array]) -> None:
        super().restore(arrays)
        if "weights" in arrays:
            vars(self)["_identification_cosine"] = WhitenedCosine.of_arrays(arrays)

    def learn_cosine(
        self, descriptions: Array, classes: Indices, between_weight: float, is_for_pairs: bool
    ) -> WhitenedCosine:
        map_weights = [
            face_map.verification_weight if is_for_pairs else face_map.identification_weight
            for face_map in MAPS
        ]

        def learn_band(index: int) -> _Band:
            band = BANDS[index]
            if map_weights[MAP_OF_BAND[index]] == 0:
                return _Band(np.zeros(band.stop - band.start, np.float32), precisions=[])
            return _learn_band(parts_of(descriptions, band), classes, between_weight)

        # The last bands are the longest. If they start first, the threads finish together.
        bands = map_threads(learn_band, range(len(BANDS))[::-1])[::-1]
        mean = np.concatenate([band.mean for band in bands])
        return WhitenedCosine(bands, _band_weights(bands, map_weights), mean)


def _scale_bands(parts: Array, scales: Matrix) -> None:
    """Multiply (2, n, m) parts by (n, bands) scales, in place."""
    for band, scale in zip(BANDS, scales.T, strict=True):
        parts[..., band] *= scale[:, None]


def _band_weights(bands: list[_Band], map_weights: Sequence[float]) -> Vector:
    """Each band's weight. A map counts for more on a set where it varies little within a person.

        reliability = 1 - within-class variance / total variance

    A map's bands share map weight * reliability^2 equally, and all are scaled to sum to 1.
    """
    within = np.bincount(MAP_OF_BAND, [band.within_variance for band in bands])
    total = np.bincount(MAP_OF_BAND, [band.total_variance for band in bands])
    reliability = 1 - (within + _LEAST_VARIANCE) / (total + _LEAST_VARIANCE)
    reliability = np.maximum(reliability, _LEAST_RELIABILITY)
    band_counts = [face_map.bands for face_map in MAPS]
    weights = (reliability**2 * map_weights / band_counts)[MAP_OF_BAND]
    return np.asarray(weights / weights.sum())


def _learn_band(parts: Array, classes: Indices, between_weight: float) -> _Band:
    """Learn from one band's (2, n, d) parts, sorted by class. To save memory, it overwrites them.

    S = sum of (x - class mean)(x - class mean)' + between_weight * sum of (class mean)(class mean)'
    """
    count = len(classes)
    sizes = np.bincount(classes)
    if len(sizes) > 1:
        mean = parts[SYMMETRIC].mean(axis=0)
    else:
        # A lone person's mean face would take away all that there is to know them by.
        mean = np.full_like(parts[SYMMETRIC, 0], parts[SYMMETRIC].mean())
    parts[SYMMETRIC] -= mean

    squares = np.einsum("pij,pij->pi", parts, parts).astype(np.float64)
    symmetric_variance = squares[SYMMETRIC].sum() / max(1, count - 1)
    # Over faces and their mirror images this part's mean is 0, so it costs no degree of freedom.
    antisymmetric_variance = squares[ANTISYMMETRIC].mean()
    total_variance = symmetric_variance + antisymmetric_variance

    class_starts = np.cumsum(sizes) - sizes
    class_means = np.add.reduceat(parts, class_starts, axis=1)
    class_means /= sizes[:, None].astype(np.float32)
    deviations = parts
    deviations -= class_means[:, classes]

    # For someone with one image, its mirror is the only evidence of how they vary. The two lie at
    # +a and -a from their mean, which gives 2 |a|^2 with one degree of freedom.
    is_alone = sizes[classes] == 1
    within_squares = float(np.einsum("pij,pij->i", deviations, deviations).sum())
    mirror_squares = 2 * squares[ANTISYMMETRIC, is_alone].sum()
    degrees_of_freedom = count - len(sizes) + is_alone.sum()
    within_variance = (within_squares + mirror_squares) / degrees_of_freedom

    # A class's deviations sum to 0. So adding sqrt(between_weight / size) of its mean to each adds
    # exactly the second term of S to their scatter, with no more rows.
    mean_shares = np.sqrt(between_weight / sizes, dtype=np.float32)
    deviations += (class_means * mean_shares[:, None])[:, classes]

    growth = max(1, count / _RIDGE_IMAGES) ** 0.5
    ridge = float(_RIDGE * growth * total_variance + _LEAST_VARIANCE)
    precisions = [_precision(part, ridge) for part in deviations]
    return _Band(mean, precisions, within_variance, total_variance)


def _precision(deviations: Matrix, ridge: float) -> Callable[[Matrix], Matrix]:
    """For (n, d) deviations D, the function that multiplies rows by P.

        P = ridge * inv(D'D + ridge * I) = I - D' inv(DD' + ridge * I) D

    The first form inverts a (d, d) matrix and the second, Woodbury's, an (n, n) one. The second
    takes three products a row where the first takes one, so it is used only if n is well below d.
    """
    count, length = deviations.shape
    if count < _WOODBURY_SHARE * length:
        inverse = _ridged_inverse(deviations @ deviations.T, ridge)
        return lambda rows: rows - (rows @ deviations.T) @ inverse @ deviations
    inverse = _ridged_inverse(deviations.T @ deviations, ridge)
    return _Dense(inverse * ridge)


def _ridged_inverse(matrix: Matrix, ridge: float) -> Matrix:
    """inv(matrix + ridge * I). It overwrites the matrix."""
    matrix[np.diag_indices_from(matrix)] += ridge
    return positive_inverse(matrix)
