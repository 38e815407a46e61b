"""The descriptor of `local`, for faces."""

from functools import cache
from typing import NamedTuple

import numpy as np

from eigenfaces.imaging.filters import bell, blurred, convolution, pooling, separable
from eigenfaces.recognition.descriptors.face_filters import (
    FACE_SIDE,
    GABOR_ORIENTATIONS,
    GABOR_WAVELENGTHS,
    GABOR_WIDTH,
    cell_histograms,
    logarithms,
    patch_codes,
    root_shares,
    square_faces,
)
from eigenfaces.recognition.descriptors.lighting import tan_triggs
from eigenfaces.support.arrays import Array, Matrix, flattened, unit_rows

_GABOR_CELLS = 16
_PATCH_SIDE = 7
# Patch codes are counted on a fine grid, and the counts are pooled smoothly onto a coarse one.
_PATCH_FINE_CELLS = 16
_PATCH_CELLS = 4

LOCAL_BLOCKS = (slice(0, 6144), slice(6144, 10240), slice(10240, 14336))
"""Where the Gabor energy, the Tan-Triggs pixels and the patch histograms lie in a description."""


def local(images: Array) -> Matrix:
    """(n, h, w) grey images on the 0-1 scale as (n, 14336): three blocks, each of unit length."""
    faces = square_faces(images)
    levels = logarithms(faces)
    blocks = (
        _gabor_energy(levels),
        tan_triggs(faces, inner=0.5, outer=1.0),
        _patch_histograms(levels),
    )
    return np.hstack([unit_rows(flattened(block)) for block in blocks])


class _GaborFilter(NamedTuple):
    """A complex wave under a Gaussian, as the two (64, 64) factors that `separable` takes."""

    down: Matrix
    across: Matrix
    response_to_constant: float


@cache
def _gabor_filters(wavelength: float) -> list[_GaborFilter]:
    """A filter for each orientation."""
    envelope = bell(GABOR_WIDTH * wavelength)
    offsets = np.arange(len(envelope)) - len(envelope) // 2
    phases = 2j * np.pi * offsets / wavelength
    filters = []
    for angle in np.arange(GABOR_ORIENTATIONS) * np.pi / GABOR_ORIENTATIONS:
        kernel_down = envelope * np.exp(phases * np.sin(angle))
        kernel_across = envelope * np.exp(phases * np.cos(angle))
        gabor = _GaborFilter(
            down=convolution(FACE_SIDE, kernel_down.astype(np.complex64)),
            across=convolution(FACE_SIDE, kernel_across.astype(np.complex64)),
            response_to_constant=float((kernel_down.sum() * kernel_across.sum()).real),
        )
        filters.append(gabor)
    return filters


def _gabor_energy(levels: Array) -> Array:
    """Of (n, 64, 64) levels, the pooled magnitudes as (n, wavelengths, orientations, 16, 16)."""
    pool = pooling(FACE_SIDE, _GABOR_CELLS, sigma=2.0)
    complex_levels = levels.astype(np.complex64)
    by_wavelength = []
    for wavelength in GABOR_WAVELENGTHS:
        local_mean = blurred(levels, GABOR_WIDTH * wavelength)
        by_orientation = []
        for gabor in _gabor_filters(wavelength):
            response = separable(complex_levels, gabor.down, gabor.across)
            # So that a uniform region gives no response, however bright it is.
            response -= gabor.response_to_constant * local_mean
            by_orientation.append(separable(np.abs(response), pool, pool))
        by_wavelength.append(root_shares(np.stack(by_orientation, axis=1)))
    return np.stack(by_wavelength, axis=1)


def _patch_histograms(levels: Array) -> Array:
    """Of (n, 64, 64) levels, the roots of the patch codes' pooled counts, as (n, 4, 4 * 256)."""
    counts = cell_histograms(patch_codes(levels, _PATCH_SIDE), _PATCH_FINE_CELLS)
    pool = pooling(_PATCH_FINE_CELLS, _PATCH_CELLS, sigma=2.0)
    pooled_across = (pool @ counts).reshape(len(levels), _PATCH_FINE_CELLS, -1)
    pooled = pool @ pooled_across
    return np.asarray(np.sqrt(pooled))
