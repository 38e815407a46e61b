"""The descriptor of `strokes` and `local-subspace`, for digits and letters."""

import numpy as np

from eigenfaces.imaging.filters import pooling, separable, stretched
from eigenfaces.recognition.descriptors.face_filters import root_shares
from eigenfaces.support.arrays import Array, Matrix, flattened, unit_rows

_SIDE = 28
_DIRECTIONS = 12
_CELLS = 7


def strokes(images: Array, *, deskew: bool) -> Matrix:
    """How much edge of each signed direction lies in each cell of a grid.

    From (n, h, w) grey images on the 0-1 scale come (n, 12 * 7 * 7) rows of unit length.
    """
    marks = stretched(images, _SIDE)
    if deskew:
        marks = _deskewed(marks)
    pool = pooling(_SIDE, _CELLS, sigma=2.0)
    energy = separable(_gradient_by_direction(marks), pool, pool)
    return unit_rows(flattened(root_shares(energy, of_mean_cell=1, floor=1e-6)))


def _gradient_by_direction(images: Array) -> Array:
    """(n, 12, h, w): the gradient's length, shared linearly between its two nearest directions."""
    count, height, width = images.shape
    padded = np.pad(images, ((0, 0), (1, 1), (1, 1)), "edge")
    down, across = (slope[:, 1:-1, 1:-1] for slope in np.gradient(padded, axis=(1, 2)))
    length = np.hypot(down, across)
    # In steps from one direction to the next.
    angle = np.arctan2(down, across) * np.float32(_DIRECTIONS / (2 * np.pi))
    lower = np.floor(angle)
    upper_part = (angle - lower) * length
    lower_part = length - upper_part

    planes = np.zeros((count, _DIRECTIONS, height, width), np.float32)
    for step, part in enumerate((lower_part, upper_part)):
        direction = (lower.astype(np.intp) + step) % _DIRECTIONS
        np.put_along_axis(planes, direction[:, None], part[:, None], axis=1)
    return planes


def _deskewed(images: Array) -> Array:
    """Shear each of (n, side, side) images along its rows until its ink no longer leans.

        slant = cov(x, y) / var(y)
        new[y, x] = old[y, x + slant * (y - mean(y))]

    The moments are those of the pixels' positions, weighted by their ink.
    """
    side = images.shape[1]
    ink = _ink(images)
    ink_of_row = ink.sum(axis=2)
    ink_of_column = ink.sum(axis=1)
    positions = np.arange(side, dtype=np.float32)
    y = positions - (ink_of_row @ positions)[:, None]
    x = positions - (ink_of_column @ positions)[:, None]
    covariance = np.einsum("nij,ni,nj->n", ink, y, x)
    # A horizontal line has no height to divide by.
    y_variance = np.maximum((ink_of_row * y**2).sum(axis=1), 1e-3)
    slant = np.clip(covariance / y_variance, -1, 1)

    shift_of_row = slant[:, None] * y
    source_x = np.clip(positions + shift_of_row[:, :, None], 0, side - 1)
    left_x = np.minimum(source_x.astype(np.intp), side - 2)
    right_share = (source_x - left_x).astype(np.float32)
    left = np.take_along_axis(images, left_x, axis=2)
    right = np.take_along_axis(images, left_x + 1, axis=2)
    sheared: Array = (1 - right_share) * left + right_share * right
    return sheared


def _ink(images: Array) -> Array:
    """How far each pixel of (n, h, w) images is from the background, summing to 1 in each image."""
    edges = [images[:, 0], images[:, -1], images[:, :, 0], images[:, :, -1]]
    background = np.median(np.concatenate(edges, axis=1), axis=1)
    # A trace everywhere gives a blank image something to divide by.
    ink: Array = np.abs(images - background[:, None, None]) + np.float32(1e-9)
    ink /= ink.sum(axis=(1, 2), keepdims=True)
    return ink
