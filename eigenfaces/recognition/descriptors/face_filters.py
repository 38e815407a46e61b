"""The filters and histograms that several descriptors share. Models depend on every value."""

from functools import cache

import numpy as np

from eigenfaces.imaging.filters import convolution, stretched
from eigenfaces.support.arrays import Array, Matrix

FACE_SIDE = 64
# In pixels.
GABOR_WAVELENGTHS = (3.0, 4.5, 7.0)
GABOR_ORIENTATIONS = 8
# The standard deviation of a filter's Gaussian envelope, in wavelengths.
GABOR_WIDTH = 0.8
# Half-cycles (down, across) of the cosine filter behind each bit of a patch code, highest first.
PATCH_FREQUENCIES = ((0, 1), (1, 0), (1, 1), (0, 2), (2, 0), (1, 2), (2, 1), (3, 0))
# Added before a logarithm, so that the noise of black regions stays small.
_DARKEST = 0.02

CODES = 256


def square_faces(images: Array) -> Array:
    """(n, h, w) grey images as (n, 64, 64), with no level below 0."""
    faces: Array = np.maximum(stretched(images, FACE_SIDE), 0)
    return faces


def logarithms(faces: Array) -> Array:
    """Log grey levels of (n, h, w) faces about each one's mean. A change of light only adds."""
    levels: Array = np.log(faces + _DARKEST)
    levels -= levels.mean(axis=(1, 2), keepdims=True)
    return levels


def root_shares(energy: Array, of_mean_cell: float = 0.1, floor: float = 1e-4) -> Array:
    """Of (n, channels, cells, cells) energies, the root of each channel's share of its cell.

        root of (energy / (its cell's total + of_mean_cell * the cells' mean total + floor))

    Shares do not change with contrast, and the root evens out the variance of large and small ones.
    """
    cell_total = energy.sum(axis=1, keepdims=True)
    mean_total = cell_total.mean(axis=(2, 3), keepdims=True)
    # The added terms keep the noise of a blank cell, and of a blank image, from being magnified.
    return np.asarray(np.sqrt(energy / (cell_total + of_mean_cell * mean_total + floor)))


def patch_codes(faces: Array, patch_side: int) -> Array:
    """A byte for each pixel of (n, 64, 64) faces: the signs of 8 filters on the patch around it.

    These are PCANet's codes, with the cosine basis that principal components of patches approach.
    """
    along_rows = {
        frequency: faces @ _cosine_filter(frequency, patch_side).T
        for frequency in {across for _, across in PATCH_FREQUENCIES}
    }
    codes = np.zeros(faces.shape, np.uint8)
    for down, across in PATCH_FREQUENCIES:
        # Above zero by a margin, so that uniform regions do not code their rounding errors.
        is_positive = _cosine_filter(down, patch_side) @ along_rows[across] > 1e-3
        codes *= 2
        codes += is_positive
    return codes


@cache
def _cosine_filter(frequency: int, patch_side: int) -> Matrix:
    """The (64, 64) matrix that slides one cosine of the DCT along a line."""
    kernel = np.cos(np.pi * frequency * (np.arange(patch_side) + 0.5) / patch_side)
    return convolution(FACE_SIDE, kernel.astype(np.float32))


def cell_histograms(codes: Array, grid: int) -> Array:
    """How often each of (n, h, w) byte codes occurs in each cell, as (n, grid, grid, 256)."""
    count, height, width = codes.shape
    cell_row = np.arange(height) * grid // height
    cell_column = np.arange(width) * grid // width
    cell = cell_row[:, None] * grid + cell_column
    first_cell_of_image = np.arange(count)[:, None, None] * grid * grid
    # With a bin for each image, cell and code, one pass counts them all.
    bins = (first_cell_of_image + cell) * CODES + codes
    counts = np.bincount(bins.ravel(), minlength=count * grid * grid * CODES)
    return counts.reshape(count, grid, grid, CODES).astype(np.float32)
