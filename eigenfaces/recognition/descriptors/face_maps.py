"""The maps that `fusion` describes a face by.

A map lays a grid over the face, and gives each cell some channels: one for each direction of edge,
for example. No one map suits every set: fine detail survives a change of light, and pooled codes a
turn of the head. Models hold these values, so changing one makes a new method.
"""

from collections.abc import Callable
from functools import cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from eigenfaces.imaging.filters import blurred, direction_planes, pooling, separable, stretched
from eigenfaces.recognition.descriptors.face_filters import (
    CODES,
    FACE_SIDE,
    GABOR_ORIENTATIONS,
    GABOR_WAVELENGTHS,
    GABOR_WIDTH,
    PATCH_FREQUENCIES,
    cell_histograms,
    logarithms,
    patch_codes,
    root_shares,
    square_faces,
)
from eigenfaces.recognition.descriptors.lighting import tan_triggs
from eigenfaces.support.arrays import Array, Indices, flattened

_EDGE_DIRECTIONS = 8
_SLOPE_DIRECTIONS = 12
# Gabor energy changes slowly, so it is measured at every second pixel.
_GABOR_SIDE = FACE_SIDE // 2
_PATCH_SIDE = 9
# Patch codes are counted in squares of this side, and the counts are pooled onto the map's cells.
_COUNTING_SIDE = 8


class FaceMap(NamedTuple):
    """One way to describe a face, and its weight against the other maps in each task.

    Attributes:
        describe: from (n, 64, 64) faces and `cells` to (n, channels, cells, cells) values in 0-1.
        cells: along each side of the grid.
        mirrored_channels: for each channel, the one that a mirror turns it into.
        bands: into how many strips it is cut from top to bottom. Each is compared by itself, so
            that sunglasses or a scarf spoil only those that they cover.
        identification_weight: in telling enrolled people apart.
        verification_weight: in comparing two images, perhaps of strangers.
        grouping_weight: in sorting unlabelled photos by person.
    """

    describe: Callable[[Array, int], Array]
    cells: int
    mirrored_channels: Indices
    bands: int
    identification_weight: float
    verification_weight: float
    grouping_weight: float


def describe_faces(images: Array) -> Array:
    """(n, h, w) grey images on the 0-1 scale as (n, 2m) uint8 descriptions.

    The first m values are the maps of the face's left half. The rest are those of its right half,
    mirrored to look like a left one. So the mirror image's description has the halves swapped.
    """
    faces = square_faces(images)
    left_halves = []
    right_halves = []
    for face_map in MAPS:
        values = np.rint(255 * face_map.describe(faces, face_map.cells)).astype(np.uint8)
        # As (n, rows, channels, columns), so that each band is one run of values.
        by_row = values.swapaxes(1, 2)
        left, right = np.split(by_row, 2, axis=3)
        mirrored_right = right[:, :, face_map.mirrored_channels, ::-1]
        left_halves.append(flattened(left))
        right_halves.append(flattened(mirrored_right))
    return np.hstack(left_halves + right_halves)


def _detail(faces: Array, cells: int) -> Array:
    """One channel: Tan-Triggs pixels."""
    pixels = stretched(tan_triggs(faces, inner=0.5, outer=1.0), cells)
    from_0_to_1: Array = (pixels + 1) / 2
    return from_0_to_1[:, None]


def _fine_edges(faces: Array, cells: int) -> Array:
    """A channel for each direction of the gradient of Tan-Triggs pixels."""
    pixels = tan_triggs(faces, inner=0.5, outer=1.5)
    return _gradient_directions(pixels, cells, _EDGE_DIRECTIONS)


def _slopes(faces: Array, cells: int) -> Array:
    """A channel for each direction of the gradient of log levels, which keeps broad shading."""
    return _gradient_directions(logarithms(faces), cells, _SLOPE_DIRECTIONS)


def _gradient_directions(images: Array, cells: int, directions: int) -> Array:
    pool = pooling(FACE_SIDE, cells, sigma=0.45 * FACE_SIDE / cells)
    energy = separable(direction_planes(images, directions), pool, pool)
    return root_shares(energy)


def _gabor_energy(faces: Array, cells: int) -> Array:
    """A channel for each wavelength and orientation: the magnitude of its Gabor response."""
    levels = logarithms(faces)
    pool = pooling(_GABOR_SIDE, cells, sigma=1.4)
    by_wavelength = []
    for wavelength in GABOR_WAVELENGTHS:
        # Without its local mean, a uniform region gives no response.
        detail = levels - blurred(levels, GABOR_WIDTH * wavelength)
        down, across = _gabor_filters(wavelength)
        energy = np.empty((len(faces), GABOR_ORIENTATIONS, _GABOR_SIDE, _GABOR_SIDE), np.float32)
        for orientation in range(GABOR_ORIENTATIONS):
            along_rows = (detail @ across[orientation]).view(np.complex64)
            np.abs(down[orientation] @ along_rows, out=energy[:, orientation])
        by_wavelength.append(root_shares(separable(energy, pool, pool)))
    return np.concatenate(by_wavelength, axis=1)


@cache
def _gabor_filters(wavelength: float) -> tuple[Array, Array]:
    """The two factors of each orientation's filter: response = down @ image @ across.

    `down` is complex, (orientations, 32, 64). `across` is (orientations, 64, 2 * 32), with real and
    imaginary parts side by side, because a real product takes half the work of a complex one.
    """
    envelope = pooling(FACE_SIDE, _GABOR_SIDE, sigma=GABOR_WIDTH * wavelength)
    angles = np.arange(GABOR_ORIENTATIONS)[:, None, None] * np.pi / GABOR_ORIENTATIONS
    phases = 2j * np.pi / wavelength * np.arange(FACE_SIDE)
    down = envelope * np.exp(phases * np.sin(angles))
    across = envelope * np.exp(phases * np.cos(angles))
    across = np.ascontiguousarray(across.swapaxes(1, 2), np.complex64)
    return down.astype(np.complex64), across.view(np.float32)


def _patches(faces: Array, cells: int) -> Array:
    """A channel for each patch code: the root of the share of a cell's pixels that have it."""
    codes = patch_codes(logarithms(faces), _PATCH_SIDE)
    grid = FACE_SIDE // _COUNTING_SIDE
    counts = np.moveaxis(cell_histograms(codes, grid), 3, 1)
    pool = pooling(grid, cells, sigma=0.72)
    pooled = separable(counts, pool, pool)
    return np.asarray(np.sqrt(pooled) / _COUNTING_SIDE)


def _mirrored_directions(count: int) -> Indices:
    """A mirror turns a gradient at angle t into one at 180 degrees - t."""
    half_turn = count // 2
    return (half_turn - np.arange(count)) % count


def _mirrored_gabor_channels() -> Indices:
    """A mirror turns a wave at angle t into one at -t, of the same wavelength."""
    orientations = -np.arange(GABOR_ORIENTATIONS) % GABOR_ORIENTATIONS
    first_of_wavelength = GABOR_ORIENTATIONS * np.arange(len(GABOR_WAVELENGTHS))
    return np.add.outer(first_of_wavelength, orientations).ravel()


def _mirrored_patch_codes() -> Indices:
    """A mirror changes the sign, and so the bit, of each filter with an odd frequency across."""
    odd_bits = 0
    for _, across in PATCH_FREQUENCIES:
        odd_bits = 2 * odd_bits + across % 2
    return np.arange(CODES) ^ odd_bits


MAPS = (
    FaceMap(
        _detail,
        cells=48,
        mirrored_channels=np.arange(1),
        bands=4,
        identification_weight=2,
        verification_weight=1,
        # With no labels to whiten by, fine detail shows only pose and light.
        grouping_weight=0,
    ),
    FaceMap(
        _fine_edges,
        cells=16,
        mirrored_channels=_mirrored_directions(_EDGE_DIRECTIONS),
        bands=4,
        identification_weight=1,
        verification_weight=2,
        grouping_weight=1,
    ),
    FaceMap(
        _gabor_energy,
        cells=10,
        mirrored_channels=_mirrored_gabor_channels(),
        bands=2,
        identification_weight=2,
        verification_weight=2,
        grouping_weight=2,
    ),
    FaceMap(
        _patches,
        cells=4,
        mirrored_channels=_mirrored_patch_codes(),
        bands=1,
        identification_weight=6,
        verification_weight=4,
        grouping_weight=6,
    ),
    FaceMap(
        _slopes,
        cells=12,
        mirrored_channels=_mirrored_directions(_SLOPE_DIRECTIONS),
        bands=1,
        identification_weight=0,
        verification_weight=2,
        grouping_weight=0,
    ),
)


MAP_OF_BAND = np.repeat(np.arange(len(MAPS)), [face_map.bands for face_map in MAPS])
"""For each band, the index of its map in `MAPS`."""
_BAND_LENGTHS = np.array(
    [len(one.mirrored_channels) * one.cells**2 // 2 // one.bands for one in MAPS]
)
BANDS = [slice(*ends) for ends in pairwise([0, *_BAND_LENGTHS[MAP_OF_BAND].cumsum().tolist()])]
"""Where each band of each map lies in half a description."""
