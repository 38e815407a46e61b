"""Separable filters on stacks of (n, h, w) images, as matrix products.

At these sizes two small products beat a convolution, and they need no SciPy.
"""

from functools import cache

import numpy as np

from eigenfaces.support.arrays import Array, Matrix


def separable(images: Array, down: Array, across: Array) -> Array:
    """Apply an (h', h) matrix down the columns and a (w', w) one along the rows."""
    along_rows = images.reshape(-1, images.shape[-1]) @ across.T
    filtered: Array = down @ along_rows.reshape(*images.shape[:-1], -1)
    return filtered


def convolution(size: int, kernel: Array) -> Array:
    """The (size, size) matrix that slides an odd kernel along a line, mirrored at its ends."""
    reach = len(kernel) // 2
    sources = np.pad(np.arange(size), reach, mode="symmetric")
    matrix = np.zeros((size, size), kernel.dtype)
    for offset, weight in enumerate(kernel):
        np.add.at(matrix, (np.arange(size), sources[offset : offset + size]), weight)
    return matrix


def bell(sigma: float) -> Matrix:
    """A Gaussian kernel that sums to 1."""
    reach = int(np.ceil(3 * sigma))
    weights = np.exp(-0.5 * (np.arange(-reach, reach + 1) / sigma) ** 2)
    kernel: Matrix = (weights / weights.sum()).astype(np.float32)
    return kernel


@cache
def blurring(size: int, sigma: float) -> Matrix:
    return convolution(size, bell(sigma))


def blurred(images: Array, sigma: float) -> Array:
    return separable(images, blurring(images.shape[-2], sigma), blurring(images.shape[-1], sigma))


def _distances(size: int, cells: int) -> Matrix:
    """From the centre of each of `cells` equal cells to each pixel, as (cells, size)."""
    centres = (np.arange(cells) + 0.5) * size / cells - 0.5
    distances: Matrix = np.abs(np.arange(size) - centres[:, None]).astype(np.float32)
    return distances


@cache
def pooling(size: int, cells: int, sigma: float) -> Matrix:
    """The (cells, size) matrix of Gaussian-weighted means around the centres of equal cells."""
    weights = np.exp(-0.5 * (_distances(size, cells) / sigma) ** 2)
    means: Matrix = weights / weights.sum(axis=1, keepdims=True)
    return means


@cache
def _resampling(size: int, new_size: int) -> Matrix:
    weights = np.maximum(0, 1 - _distances(size, new_size) / max(1, size / new_size))
    means: Matrix = weights / weights.sum(axis=1, keepdims=True)
    return means


def stretched(images: Array, side: int) -> Array:
    """Images resampled to a square, with linear weights that do not alias."""
    return separable(images, *(_resampling(size, side) for size in images.shape[-2:]))


def direction_planes(images: Array, count: int, signed: bool = True) -> Array:
    """(n, count, h, w): how steep each of (n, h, w) images is in each of `count` directions.

    A slope is shared between its two nearest directions. Unless `signed`, opposite ones are one.
    """
    padded = np.pad(images, ((0, 0), (1, 1), (1, 1)), "edge")
    across = padded[:, 1:-1, 2:] - padded[:, 1:-1, :-2]
    down = padded[:, 2:, 1:-1] - padded[:, :-2, 1:-1]
    steepness = np.sqrt(across * across + down * down)
    if not signed:
        # Doubling the angle makes opposite slopes equal.
        safe = np.maximum(steepness, np.float32(1e-12))
        across, down = (across * across - down * down) / safe, 2 * across * down / safe
    angles = 2 * np.pi * np.arange(count) / count
    # A slope's part along a direction, less what it has along the next one, needs no arctangent.
    tuning = np.column_stack([np.cos(angles), np.sin(angles), np.full(count, -np.cos(angles[1]))])
    slopes = np.stack([across, down, steepness], axis=1).reshape(len(images), 3, -1)
    planes: Array = tuning.astype(np.float32) @ slopes
    return np.maximum(planes, 0, out=planes).reshape(len(images), count, *images.shape[1:])
