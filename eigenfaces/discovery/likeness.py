"""How alike unlabelled faces are."""

import math

import numpy as np

from eigenfaces.recognition.descriptors.descriptor import Descriptor
from eigenfaces.recognition.descriptors.face_maps import BANDS, MAP_OF_BAND, MAPS, describe_faces
from eigenfaces.recognition.descriptors.fisher_vectors import LEAST_USEFUL_SIDE
from eigenfaces.recognition.recipe import Recipe, descriptor_of
from eigenfaces.recognition.selection import Selection
from eigenfaces.support.arrays import Array, Matrix, unit_rows

# Of a cosine. The rest is that of the face maps.
_SHARE_OF_FISHER_VECTORS = 0.7
# Of the two descriptions' symmetric parts as float32, with a copy to work on.
BYTES_PER_FACE = 120_000


def likeness_vectors(images: Selection) -> Matrix:
    """(n, m) rows of about length 1. Their products are the faces' cosines about the mean face."""
    maps = unit_rows(_weighted_bands(_symmetric_part(images.features(Descriptor(describe_faces)))))
    if min(images.images.preparation.size) < LEAST_USEFUL_SIDE:
        return maps
    recipe = Recipe("fisher-vectors")
    assert recipe.steps.vocabulary is not None
    vocabulary = images.vocabulary(recipe.steps.vocabulary, descriptor_of(recipe))
    patches = unit_rows(_symmetric_part(images.features(descriptor_of(recipe, vocabulary))))
    patches *= math.sqrt(_SHARE_OF_FISHER_VECTORS)
    maps *= math.sqrt(1 - _SHARE_OF_FISHER_VECTORS)
    return np.hstack([patches, maps])


def _symmetric_part(descriptions: Array) -> Matrix:
    """(n, m): what (n, 2m) descriptions share with those of their mirror images, less its mean."""
    left, right = np.hsplit(descriptions, 2)
    symmetric: Matrix = np.add(left, right, dtype=np.float32)
    symmetric -= symmetric.mean(axis=0)
    return symmetric


def _weighted_bands(maps: Matrix) -> Matrix:
    """Each band scaled, in place, so that its variance is its share of its map's weight."""
    for band, map_index in zip(BANDS, MAP_OF_BAND, strict=True):
        face_map = MAPS[map_index]
        # The 1 keeps a band that never varies from dividing by zero.
        variance = maps[:, band].var(axis=0).sum() + 1
        maps[:, band] *= np.sqrt(face_map.grouping_weight / face_map.bands / variance)
    return maps
