"""Scanning a photo for faces of given sizes and poses.

The cascade knows one size of face, so it runs on a pyramid of scaled copies of the photo. A real
face fires many overlapping windows, and clutter only a few. So like windows are grouped, and each
is a *vote* for its group. A face with enough votes is *certain*. One with fewer gets a second look,
at more sizes and poses.
"""

import math
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import numpy as np
from PIL import Image

from eigenfaces.framing.cascade import WINDOW, Cascade, firing_windows
from eigenfaces.support.arrays import Array, Matrix, Vector


class Poses(NamedTuple):
    """How a photo is changed before a scan: turned by each of `tilts`, in degrees, and widened."""

    tilts: tuple[float, ...]
    widening: float


class Detection(NamedTuple):
    """A square's centre and side in pixels, and its tilt in degrees. Faces sort by their votes."""

    votes: int
    x: float
    y: float
    side: float
    tilt: float

    @property
    def is_certain(self) -> bool:
        return self.votes >= VOTES_FOR_CERTAINTY

    def overlaps(self, other: "Detection") -> bool:
        """Whether the larger square holds the centre of the smaller."""
        distance = max(abs(self.x - other.x), abs(self.y - other.y))
        return distance < max(self.side, other.side) / 2


UPRIGHT = Poses(tilts=(0,), widening=1)
# The cascade knows faces from the front. A turned head is narrower, and is found if widened.
TURNED = Poses(tilts=(0, 15, -15), widening=1.4)

# The ratio between the sizes of neighbouring levels of the pyramid.
SIZE_STEP = 1.15
# A level is scaled from a copy at least this many times as large, which is sharp enough.
_LEAST_OVERSAMPLING = 1.3
# In pixels of a level. It lets a window reach past a face that fills the picture.
BORDER = 4

VOTES_FOR_CERTAINTY = 16
# Windows are of one face if their centres, in sides, and their log sides differ by less than these.
_SAME_PLACE = 0.2
_SAME_SIZE = 0.35

# A second look reaches this many sides from the face's centre.
_SECOND_LOOK_REACH = 0.75
# Its sizes lie halfway between the pyramid's, this many steps from the face's own.
_SECOND_LOOK_STEPS = np.array([1.5, 0.5, -0.5, -1.5, -2.5])


def second_look(cascade: Cascade, image: Image.Image, face: Detection) -> Detection:
    """A doubtful face at sizes in between, tilted and widened. A real one's votes multiply."""
    reach = _SECOND_LOOK_REACH * face.side
    left, right = round(face.x - reach), round(face.x + reach)
    top, bottom = round(face.y - reach), round(face.y + reach)
    surroundings = image.crop((left, top, right, bottom))

    sides = face.side * SIZE_STEP**_SECOND_LOOK_STEPS
    tilts = tuple(face.tilt + tilt for tilt in TURNED.tilts)
    frontal = scan(cascade, surroundings, sides, Poses(tilts, UPRIGHT.widening))
    turned = scan(cascade, surroundings, sides, Poses(tilts, TURNED.widening))

    windows = np.vstack([frontal, turned])
    windows[:, :2] += left, top
    return max([face, *grouped(windows)])


def scan(cascade: Cascade, image: Image.Image, sides: Vector, poses: Poses) -> Matrix:
    """(m, 4): the centre x, centre y, side and tilt of each window that fires."""
    # Each level is the image at the scale where a face of one of the sides fills the window.
    exact_sizes = np.outer(WINDOW / sides, (image.width * poses.widening, image.height))
    level_sizes = np.maximum(1, np.rint(exact_sizes)).astype(int)
    levels = [level for tilt in poses.tilts for level in _pyramid(image, level_sizes, tilt)]

    fired = firing_windows(levels, cascade)
    level_numbers, centres_in_level = fired[:, 0].astype(np.intp), fired[:, 1:]
    tilt_numbers, size_numbers = np.divmod(level_numbers, len(sides))
    tilts = np.take(poses.tilts, tilt_numbers)

    # Undo the border and the scaling, and then the turn about the image's middle, as x + iy.
    shares_of_level = (centres_in_level - BORDER) / level_sizes[size_numbers]
    across, down = ((shares_of_level - 0.5) * image.size).T
    middle = complex(image.width, image.height) / 2
    centres = middle + (across + 1j * down) * np.exp(1j * np.radians(tilts))
    return np.column_stack([centres.real, centres.imag, sides[size_numbers], tilts])


def _pyramid(image: Image.Image, sizes: Array, tilt: float) -> Iterator[Array]:
    """The image turned by `tilt`, at each of the (n, 2) widths and heights, with a border."""

    # Turning and scaling a reduced copy is quicker, and several levels share each copy.
    @cache
    def reduced(factor: int) -> Image.Image:
        return image.reduce(factor).rotate(tilt, Image.Resampling.BILINEAR)

    for width, height in sizes.tolist():
        halvings = max(0, int(math.log2(image.width / width / _LEAST_OVERSAMPLING)))
        factor = 2**halvings
        # `reduce` rounds the size up, and this box leaves out the excess.
        box = (0, 0, image.width / factor, image.height / factor)
        level = reduced(factor).resize((width, height), Image.Resampling.BILINEAR, box)
        yield _bordered(np.asarray(level))


def _bordered(level: Array) -> Array:
    """As `np.pad` with the edge repeated, which takes five times as long on so small a picture."""
    height, width = level.shape
    rows = np.arange(-BORDER, height + BORDER)
    columns = np.arange(-BORDER, width + BORDER)
    return level.take(rows, axis=0, mode="clip").take(columns, axis=1, mode="clip")


def grouped(windows: Matrix) -> list[Detection]:
    """The faces that (m, 4) windows vote for, most votes first.

    The window with the most neighbours forms a group with them, and their mean is a face. Every
    window that overlaps that face is then spent, and the rest are grouped in the same way.
    """
    x, y, sides, _ = windows.astype(np.float32).T
    distances = np.maximum(np.abs(x[:, None] - x), np.abs(y[:, None] - y))
    size_differences = np.abs(np.log(sides[:, None] / sides))
    is_neighbour = (distances < _SAME_PLACE * sides) & (size_differences < _SAME_SIZE)
    neighbour_counts = is_neighbour.sum(axis=1)

    faces = []
    is_unspent = np.ones(len(windows), bool)
    while is_unspent.any():
        leader = np.argmax(neighbour_counts * is_unspent)
        is_member = is_neighbour[leader] & is_unspent
        mean_window = windows[is_member].mean(axis=0).tolist()
        face = Detection(int(is_member.sum()), *mean_window)
        faces.append(face)

        distances_to_face = np.maximum(np.abs(x - face.x), np.abs(y - face.y))
        overlaps_face = distances_to_face < np.maximum(sides, face.side) / 2
        is_spent_now = is_unspent & (is_member | overlaps_face)
        neighbour_counts -= is_neighbour[:, is_spent_now].sum(axis=1)
        is_unspent &= ~is_spent_now
    return sorted(faces, reverse=True)
