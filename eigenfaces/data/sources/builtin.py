"""Data sets that are known by name."""

from collections.abc import Callable
from typing import Any

import numpy as np

from eigenfaces.data.formats.layout import Stack
from eigenfaces.errors import EigenfacesError
from eigenfaces.support.arrays import flattened


def _digits() -> Stack:
    from sklearn.datasets import load_digits

    digits = load_digits()
    return Stack(digits.data.astype(np.uint8), (8, 8), digits.target, value_range=(0.0, 16.0))


def _lfw_subset() -> Stack:
    from skimage.data import lfw_subset

    # The second hundred are patches of background.
    return Stack(flattened(lfw_subset()[:100]), (25, 25), value_range=(0.0, 1.0))


def _downloaded(name: str, function: str) -> Any:
    from sklearn import datasets

    try:
        return getattr(datasets, function)(n_retries=1)
    except OSError as error:
        raise EigenfacesError(
            f"{name} has to be downloaded once, and that failed ({error}). "
            "Go online, or try digits or lfw-subset, which need no network."
        ) from error


def _olivetti() -> Stack:
    faces = _downloaded("olivetti", "fetch_olivetti_faces")
    return Stack(faces.data, (64, 64), faces.target, value_range=(0.0, 1.0))


def _lfw() -> Stack:
    faces = _downloaded("lfw", "fetch_lfw_people")
    labels = faces.target_names[faces.target]
    return Stack(faces.data, faces.images.shape[1:], labels, value_range=(0.0, 1.0))


BUILT_IN: dict[str, Callable[[], Stack]] = {
    "digits": _digits,
    "lfw-subset": _lfw_subset,
    "olivetti": _olivetti,
    "lfw": _lfw,
}
