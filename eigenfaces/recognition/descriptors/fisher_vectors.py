"""The descriptor of `fisher-vectors`: how a face's patches depart from the usual ones.

Each patch counts towards the kind of patch that it is most like, and its place is only a small
part of that likeness. So a feature that has moved is still compared with its counterpart.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from eigenfaces.imaging.filters import blurred, stretched
from eigenfaces.recognition.descriptors.mixture import Mixture
from eigenfaces.recognition.descriptors.patches import PATCH_LENGTH, half_patches, patch_places
from eigenfaces.support.arrays import Array, Matrix, Vector, unit_rows
from eigenfaces.support.parallel import map_threads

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
        mixture = {name: getattr(self.mixture, name) for name in ("weights", "means", "variances")}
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
        half[:] = _evened_out(vocabulary.mixture.fisher_vector(points)).ravel()
    halves -= halves @ vocabulary.nuisance.T @ vocabulary.nuisance
    return unit_rows(halves)


def _points(patches: Matrix, places: Matrix, mean: Vector, axes: Matrix) -> Matrix:
    """(128, p) patches at (2, p) places, as the (d, p) points that the mixture is of."""
    scores = axes @ patches
    scores -= (axes @ mean)[:, None]
    return np.vstack([scores, _PLACE_SCALES * places])


def _evened_out(gradients: Array) -> Array:
    """A (k, 2, d) Fisher vector in which no few values rule.

    A pattern that repeats, such as stripes on a shirt, would outweigh the rest. So each value is
    replaced by its signed root, and each part's length by its root.
    """
    roots = np.sign(gradients) * np.sqrt(np.abs(gradients))
    part_lengths = np.linalg.norm(roots, axis=(1, 2), keepdims=True)
    evened: Array = roots / np.sqrt(part_lengths + _TINY)
    return evened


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
