"""Dense patches of gradients on a face's left half. Models depend on every value here."""

from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from eigenfaces.imaging.filters import blurred, direction_planes, pooling, separable, stretched
from eigenfaces.support.arrays import Array, Matrix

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
        evened = _evened(stretched(image, side))
        width = grid.across.shape[1]
        halves = np.stack([evened[:, :width], evened[:, ::-1][:, :width]])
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


def _evened(image: Matrix) -> Matrix:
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
