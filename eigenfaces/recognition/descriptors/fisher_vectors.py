"""The descriptor of `fisher-vectors`: how a face's patches depart from the usual ones.

Each half of a face is cut into dense patches of gradients. A Gaussian mixture of their PCA scores
and places is the vocabulary, and the description is the patches' Fisher vector under it. A patch's
place counts for little, so a feature that has moved is still compared with its counterpart.
"""

import math
import warnings
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, replace
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from eigenfaces.imaging.filters import blurred, direction_planes, pooling, separable, stretched
from eigenfaces.support.arrays import Array, Matrix, Vector, unit_rows
from eigenfaces.support.parallel import map_threads

# The face is stretched to a square of each of these sides.
_SIDES = (128, 90, 64)
_DIRECTIONS = 8
# Gradients are pooled around the points of a grid. Both are in pixels.
_GRID_STEP = 2.5
_POOLING_SIGMA = 2.0
# A patch is 4x4 cells, which are every second point of the grid.
_CELLS = 4
_POINTS_ACROSS_A_PATCH = 2 * _CELLS - 1
# The half reaches past the middle by this share of the width, since a turned nose does.
_OVERLAP = 0.25
# These keep the noise of a smooth patch, and of a blank image, from being magnified.
_SHARE_OF_MEAN_STRENGTH = 0.1
_LEAST_STRENGTH = 0.01
_LEAST_CONTRAST = 1e-3

PATCH_LENGTH = _DIRECTIONS * _CELLS**2

# Further rounds raise the likelihood, and recognise no better.
_ROUNDS = 15
_LEAST_VARIANCE = 1e-4
# Below this a part's share is of no weight, and its tiny numbers would slow the products down.
_LEAST_LOG_SHARE = -30

# In pixels. Smaller images hold too little detail for patches to be worth their time.
LEAST_USEFUL_SIDE = 40

_PARTS = 64
_COMPONENTS = 60
# A patch's scores, and its x and y.
_DIMENSIONS = _COMPONENTS + 2
_HALF_LENGTH = _PARTS * 2 * _DIMENSIONS
# Of x and y. Features move across as a head turns. With x this small, the mixture's least variance
# keeps each part a tenth of the face wide at least.
_PLACE_SCALES = np.array([[0.1], [1.0]], np.float32)
_MOST_IMAGES_LEARNED_FROM = 100
_MOST_PATCHES_LEARNED_FROM = 40_000
_MOST_PATCHES_OF_AN_IMAGE = 1000
# A byte holds four times the values' root mean square, to either side of its middle.
_MIDDLE_LEVEL, _LEVELS_PER_RMS = 128, 32
_TINY = 1e-12

_MOST_IMAGES_TO_DAMAGE = 16
_DAMAGED_SIDE = 128
# The sigmas of blurs, in pixels. Of each noise, its sd on the 0-1 scale and the sigma of its grain.
_BLURS = (1.0, 2.0, 3.5)
_NOISES = ((0.03, 0.1), (0.1, 0.1), (0.2, 1.0))

_SHAPES = {
    "mean": (PATCH_LENGTH,),
    "axes": (_COMPONENTS, PATCH_LENGTH),
    "weights": (_PARTS,),
    "means": (_PARTS, _DIMENSIONS),
    "variances": (_PARTS, _DIMENSIONS),
    "nuisance": (len(_BLURS) + len(_NOISES), _HALF_LENGTH),
}


class _Grid(NamedTuple):
    """At one side: the matrices that pool `down` and `across`, and the patches' (2, p) `places`."""

    down: Matrix
    across: Matrix
    places: Matrix


def half_patches(image: Array) -> Array:
    """An (h, w) grey image on the 0-1 scale as (2, 128, p) patches, one in each column.

    The first p are of its left half, and the others of its mirror image's left half. A value is
    the root of the share of a patch's gradients that lies in one cell and one direction.
    """
    patches = np.empty((2, PATCH_LENGTH, patch_places().shape[1]), np.float32)
    start = 0
    for side in _SIDES:
        grid = _grid(side)
        edges = _edges(stretched(image, side))
        width = grid.across.shape[1]
        halves = np.stack([edges[:, :width], edges[:, ::-1][:, :width]])
        pooled = separable(direction_planes(halves, _DIRECTIONS), grid.down, grid.across)

        strengths = _cells(pooled.sum(axis=1, keepdims=True)).sum(axis=(2, 3), keepdims=True)
        strengths += _SHARE_OF_MEAN_STRENGTH * strengths.mean() + _LEAST_STRENGTH
        # Each point of the grid lies in many patches, so its root is taken once, beforehand.
        roots = _cells(np.sqrt(pooled))
        count = grid.places.shape[1]
        of_this_side = patches[..., start : start + count].reshape(roots.shape)
        np.multiply(roots, strengths**-0.5, out=of_this_side)
        start += count
    return patches


@cache
def patch_places() -> Matrix:
    """(2, p): each patch's x and y, as shares of the face's side from its middle."""
    return np.hstack([_grid(side).places for side in _SIDES])


def _edges(image: Matrix) -> Matrix:
    """An image's edges, whatever its lighting, in -1 to 1.

    These are Tan and Triggs's steps, except that the contrast is a plain mean. Theirs falls to
    almost nothing on a blank background, and then blows rounding errors up into a pattern.
    """
    levels = np.maximum(image, 0) ** 0.2
    edges = blurred(levels, 1.0) - blurred(levels, 3.0)
    contrast = np.abs(edges).mean() + _LEAST_CONTRAST
    squashed: Matrix = np.tanh(edges / (5 * contrast))
    return squashed


def _cells(pooled: Array) -> Array:
    """A view of (n, channels, y, x) values as (n, channels, 4, 4, patches down, patches across)."""
    windows = sliding_window_view(pooled, (_POINTS_ACROSS_A_PATCH,) * 2, axis=(2, 3))
    return np.moveaxis(windows[..., ::2, ::2], (4, 5), (2, 3))


@cache
def _grid(side: int) -> _Grid:
    points = round(side / _GRID_STEP)
    pool = pooling(side, points, _POOLING_SIGMA)
    first_points = np.arange(points - _POINTS_ACROSS_A_PATCH + 1)
    ys = (first_points + _POINTS_ACROSS_A_PATCH / 2) / points - 0.5
    xs = ys[ys <= _OVERLAP]
    across = pool[: len(xs) + _POINTS_ACROSS_A_PATCH - 1]
    # The far tails are of no weight, and their tiny numbers would slow the products down.
    down, across = (np.where(weights > 1e-5, weights, 0) for weights in (pool, across))
    pixels_across = np.flatnonzero(across.any(axis=0))[-1] + 1
    places = np.reshape(np.meshgrid(xs, ys), (2, -1)).astype(np.float32)
    return _Grid(down, np.ascontiguousarray(across[:, :pixels_across]), places)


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


@dataclass(frozen=True, eq=False)
class PatchVocabulary:
    """What is usual among the patches of some images.

    Attributes:
        mean, axes: of the patches' PCA.
        mixture: of their scores and places.
        nuisance: orthonormal directions in which blur and noise move every face's vector alike.
            Left in, they would make any two poor photos look like one person.
    """

    mean: Vector
    axes: Matrix
    mixture: Mixture
    nuisance: Matrix

    @classmethod
    def learn(cls, image_at: Callable[[int], Array], count: int) -> "PatchVocabulary":
        patches, places = _sample_of_patches(image_at, count)
        mean = patches.mean(axis=1)
        # Blank images have no variation, and any axes serve for them.
        _, eigenvectors = np.linalg.eigh(np.cov(patches))
        axes = np.ascontiguousarray(eigenvectors.T[::-1][:_COMPONENTS], np.float32)
        points = _points(patches, places, mean, axes)
        no_nuisance = np.empty((0, _HALF_LENGTH), np.float32)
        plain = cls(mean, axes, Mixture.fit(points.T, _PARTS), no_nuisance)
        return replace(plain, nuisance=_directions_of_damage(plain, image_at, count))

    def arrays(self) -> dict[str, Array]:
        mixture = asdict(self.mixture)
        return {"mean": self.mean, "axes": self.axes, **mixture, "nuisance": self.nuisance}

    @classmethod
    def of_arrays(cls, arrays: Mapping[str, Array]) -> "PatchVocabulary":
        shapes = {name: array.shape for name, array in arrays.items()}
        if shapes != _SHAPES or min(arrays["weights"].min(), arrays["variances"].min()) <= 0:
            raise ValueError("a wrong vocabulary of patches")
        mixture = Mixture(arrays["weights"], arrays["means"], arrays["variances"])
        return cls(arrays["mean"], arrays["axes"], mixture, arrays["nuisance"])


def fisher_vectors(images: Array, vocabulary: PatchVocabulary) -> Array:
    """(n, h, w) grey images on the 0-1 scale as (n, 2m) uint8 descriptions.

    The first m values are the Fisher vector of the face's left half, and the rest that of its
    mirrored right half. So the mirror image's description has the halves swapped.
    """
    descriptions = np.empty((len(images), 2, _HALF_LENGTH), np.uint8)
    for description, image in zip(descriptions, images, strict=True):
        halves = _vectors_of_halves(image, vocabulary)
        levels = _MIDDLE_LEVEL + _LEVELS_PER_RMS * _HALF_LENGTH**0.5 * halves
        description[:] = np.rint(levels).clip(0, 255)
    return descriptions.reshape(len(images), -1)


def _vectors_of_halves(image: Matrix, vocabulary: PatchVocabulary) -> Matrix:
    """(2, m), each of length 1."""
    halves = np.empty((2, _HALF_LENGTH), np.float32)
    for half, patches in zip(halves, half_patches(image), strict=True):
        points = _points(patches, patch_places(), vocabulary.mean, vocabulary.axes)
        half[:] = _power_normalised(vocabulary.mixture.fisher_vector(points)).ravel()
    halves -= halves @ vocabulary.nuisance.T @ vocabulary.nuisance
    return unit_rows(halves)


def _points(patches: Matrix, places: Matrix, mean: Vector, axes: Matrix) -> Matrix:
    """(128, p) patches at (2, p) places, as the (d, p) points that the mixture is of."""
    scores = axes @ patches
    scores -= (axes @ mean)[:, None]
    return np.vstack([scores, _PLACE_SCALES * places])


def _power_normalised(gradients: Array) -> Array:
    """A (k, 2, d) Fisher vector in which no few values rule.

    A pattern that repeats, such as stripes on a shirt, would outweigh the rest. So each value is
    replaced by its signed root, and each part's length by its root.
    """
    roots = np.sign(gradients) * np.sqrt(np.abs(gradients))
    part_lengths = np.linalg.norm(roots, axis=(1, 2), keepdims=True)
    return np.asarray(roots / np.sqrt(part_lengths + _TINY))


def _evenly_spaced(count: int, most: int) -> list[int]:
    return sorted({round(index) for index in np.linspace(0, count - 1, most)})


def _directions_of_damage(
    vocabulary: PatchVocabulary, image_at: Callable[[int], Array], count: int
) -> Matrix:
    """An orthonormal basis of the mean changes that each blur and each noise makes."""

    def changes(index: int) -> Array:
        image = stretched(image_at(index), _DAMAGED_SIDE)
        noise = np.random.default_rng(index).standard_normal(image.shape, np.float32)
        damaged = [blurred(image, sigma) for sigma in _BLURS]
        damaged += [(image + sd * blurred(noise, grain)).clip(0, 1) for sd, grain in _NOISES]
        vectors = np.array([_vectors_of_halves(one, vocabulary) for one in damaged])
        return np.asarray(vectors - _vectors_of_halves(image, vocabulary))

    # (images, damages, halves, m)
    all_changes = map_threads(changes, _evenly_spaced(count, _MOST_IMAGES_TO_DAMAGE))
    basis, _ = np.linalg.qr(np.mean(all_changes, axis=(0, 2)).T)
    return np.ascontiguousarray(basis.T)


def _sample_of_patches(image_at: Callable[[int], Array], count: int) -> tuple[Matrix, Matrix]:
    """(128, n) patches and their (2, n) places, from both halves of evenly spaced images."""
    chosen = _evenly_spaced(count, _MOST_IMAGES_LEARNED_FROM)
    per_image = min(_MOST_PATCHES_OF_AN_IMAGE, math.ceil(_MOST_PATCHES_LEARNED_FROM / len(chosen)))
    places = np.tile(patch_places(), 2)

    def sampled(index: int) -> Matrix:
        columns = np.random.default_rng(index).permutation(places.shape[1])[:per_image]
        patches = np.hstack(list(half_patches(image_at(index))))
        return np.vstack([patches[:, columns], places[:, columns]])

    sample = np.hstack(map_threads(sampled, chosen))
    return sample[:PATCH_LENGTH], sample[PATCH_LENGTH:]
