"""The descriptor of `combined`: the face maps, and Fisher vectors of a fixed vocabulary.

A vocabulary of the user's faces recognises a point or two better. A fixed one takes no time to
learn, keeps nothing of anyone who is forgotten, and lets every split share its features.
scripts/make_vocabulary.py made it.
"""

from functools import cache
from importlib.resources import files

import numpy as np

from eigenfaces.recognition.descriptors.face_maps import BANDS, describe_faces
from eigenfaces.recognition.descriptors.fisher_vectors import PatchVocabulary, fisher_vectors
from eigenfaces.support.arrays import Array

_MAPS_LENGTH = 2 * BANDS[-1].stop


def maps_and_fisher_vectors(images: Array) -> Array:
    """(n, h, w) grey images on the 0-1 scale as (n, m) uint8 descriptions."""
    return np.hstack([describe_faces(images), fisher_vectors(images, _vocabulary())])


def parted(descriptions: Array) -> tuple[Array, Array]:
    """Views of the face maps and of the Fisher vectors in (..., m) descriptions."""
    return descriptions[..., :_MAPS_LENGTH], descriptions[..., _MAPS_LENGTH:]


@cache
def _vocabulary() -> PatchVocabulary:
    with (files(__package__) / "vocabulary.npz").open("rb") as file:
        return PatchVocabulary.of_arrays(dict(np.load(file)))
