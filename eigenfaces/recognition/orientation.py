"""Noticing probes that were stored as negatives, or mirrored in their diagonal."""

import numpy as np

from eigenfaces.data.imageset import ImageSet
from eigenfaces.errors import EigenfacesError, warn
from eigenfaces.pca.subspace import Subspace
from eigenfaces.support.arrays import Array, flattened

MOST_COMPONENTS = 30
_MOST_PROBES = 200
# With fewer of either, another reading may fit better by chance.
_MANY_PROBES, _MANY_TRAINING_IMAGES = 10, 50
# How many times better another reading has to fit: of many probes, and of a few.
_CLEAR_LEADS = (1.6, 5.0)
_OPPOSED = -0.25


def check_orientation(space: Subspace, probes: ImageSet, keyword_prefix: str = "") -> None:
    """Stop if the probes would fit the subspace far better under an option. In doubt, warn."""
    if not len(probes) or probes.placements is not None:
        return
    pixels = probes.select(probes.spread(_MOST_PROBES)).pixels.astype(np.float64)
    readings: dict[tuple[str, ...], Array] = {(): pixels}
    if _correlation_with_mean(space, pixels) < _OPPOSED:
        readings["invert",] = sum(probes.value_range) - pixels
    if pixels.shape[1] == pixels.shape[2]:
        readings |= {(*key, "transpose"): way.swapaxes(1, 2) for key, way in readings.items()}
    residuals = {options: _squared_residual(space, way) for options, way in readings.items()}
    lead = _CLEAR_LEADS[len(pixels) < _MANY_PROBES]
    best = min(residuals, key=lambda options: residuals[options] * lead ** len(options))
    if best:
        given = " and ".join(f"`{keyword_prefix}{option}=True`" for option in best)
        fault = (
            f"these images would be far more like the training images with {given}. If you gave "
            "that already, leave it out."
        )
        if len(pixels) >= _MANY_PROBES and space.n_samples >= _MANY_TRAINING_IMAGES:
            raise EigenfacesError(fault)
        warn(fault)


def _correlation_with_mean(space: Subspace, pixels: Array) -> float:
    """The median correlation with the mean image. A dark face's is low, a negative's below 0."""
    rows, mean = flattened(pixels), space.mean - space.mean.mean()
    rows = rows - rows.mean(axis=1, keepdims=True)
    lengths = np.linalg.norm(rows, axis=1) * np.linalg.norm(mean)
    return float(np.median(rows @ mean / np.maximum(lengths, 1e-300)))


def _squared_residual(space: Subspace, pixels: Array) -> float:
    """The median squared distance from the leading components, which are what any sample shares."""
    count = max(1, min(MOST_COMPONENTS, space.n_components, space.n_features // 4))
    return float(np.median(space.truncate(count).residual(flattened(pixels)))) ** 2
