"""Taking the lighting out of (n, h, w) images on the 0-1 scale."""

from collections.abc import Callable

import numpy as np

from eigenfaces.imaging.filters import blurred
from eigenfaces.support.arrays import Array

_TINY = 1e-4


def equalized(images: Array) -> Array:
    """Each pixel as the share of its image that is no brighter."""
    ranks = [np.searchsorted(np.sort(image, axis=None), image, side="right") for image in images]
    return np.array(np.divide(ranks, images[0].size), np.float32)


def tan_triggs(images: Array, inner: float = 1.0, outer: float = 2.0) -> Array:
    """Gamma, a difference of Gaussians and robust contrast, in -1 to 1 (Tan and Triggs, 2010)."""
    gamma, alpha, tau = 0.2, 0.1, 10.0
    levels = np.maximum(images, 0) ** gamma
    edges = blurred(levels, inner) - blurred(levels, outer)
    for ceiling in (np.inf, tau):
        strength = np.minimum(np.abs(edges), ceiling) ** alpha
        # The floor keeps a flat image's rounding errors from being blown up into a pattern.
        edges /= np.maximum(strength.mean(axis=(1, 2), keepdims=True) ** (1 / alpha), _TINY)
    squashed: Array = np.tanh(edges / tau)
    return squashed


LIGHTING: dict[str, Callable[[Array], Array]] = {
    "none": lambda images: images,
    "equalize": equalized,
    "tan-triggs": lambda images: (tan_triggs(images) + 1) / 2,
}
