"""Where a face lies in its photo, and cutting it out."""

import cmath
import math
from typing import NamedTuple

import numpy as np
from PIL import Image

from eigenfaces.imaging.geometry import Box, Size
from eigenfaces.imaging.resampling import fitted, through_pillow
from eigenfaces.support.arrays import Array

# Clockwise from the top left, in shares of the width and height from the centre.
_CORNERS = ((-0.5, -0.5), (0.5, -0.5), (0.5, 0.5), (-0.5, 0.5))
# Bicubic resampling reads this many pixels to each side.
_FILTER_REACH = 3
_MARGIN = 0.3


class Placement(NamedTuple):
    """A rectangle in a photo of size `photo`, in its pixels, turned `angle` degrees clockwise."""

    x: float
    y: float
    width: float
    height: float
    angle: float
    photo: Size

    @classmethod
    def upright(
        cls, left: float, top: float, width: float, height: float, photo: Size
    ) -> "Placement":
        return cls(left + width / 2, top + height / 2, width, height, 0.0, photo)

    @property
    def across(self) -> complex:
        """The top edge as x + iy. A point p widths from the centre lies p * across from it."""
        return cmath.rect(self.width, math.radians(self.angle))

    def point(self, offset: complex) -> complex:
        """Where the point lies that is `offset` widths right of, and below, the centre."""
        return complex(self.x, self.y) + offset * self.across

    @property
    def corners(self) -> list[tuple[float, float]]:
        """Four (x, y), clockwise from the crop's top left."""
        points = (self.point(complex(x, y * self.height / self.width)) for x, y in _CORNERS)
        return [(point.real, point.imag) for point in points]

    @property
    def box(self) -> Box:
        """The upright rectangle of the same centre and size."""
        (across, down), x, y = self.photo, self.width / 2, self.height / 2
        return Box(
            (self.x - x) / across, (self.y - y) / down, (self.x + x) / across, (self.y + y) / down
        )

    def moved(self, shift: complex, zoom: complex) -> "Placement":
        """Centred on `point(shift)`, and with `across` multiplied by `zoom`."""
        centre, scale = self.point(shift), abs(zoom)
        angle = self.angle + math.degrees(cmath.phase(zoom))
        return Placement(
            centre.real, centre.imag, self.width * scale, self.height * scale, angle, self.photo
        )

    def in_crop(self, points: Array, size: Size) -> Array:
        """Where points of the photo lie in the crop, as x + iy from its first pixel's centre."""
        offsets = (points - complex(self.x, self.y)) / self.trimmed(size).across
        return offsets * size[0] + complex(size[0] - 1, size[1] - 1) / 2

    def scaled(self, factor: float) -> "Placement":
        return self._replace(width=factor * self.width, height=factor * self.height)

    def trimmed(self, size: Size) -> "Placement":
        """The largest part of it that has the proportions of `size`."""
        scale = min(self.width / size[0], self.height / size[1])
        return self._replace(width=scale * size[0], height=scale * size[1])


def cut_out(picture: Array, placement: Placement, size: Size) -> Array:
    """The placement's part of a picture, upright and at `size`. Beyond the edge, that repeats.

    The picture, (h, w) or (h, w, 3), may be a smaller copy of the placement's photo.
    """
    if placement.angle == 0:
        edges = np.rint(np.multiply(placement.box, picture.shape[1::-1] * 2)).astype(int)
        return fitted(_region(picture, *edges), size)
    corners = np.multiply(placement.corners, np.divide(picture.shape[1::-1], placement.photo))
    # Turning does not smooth, so the region is first scaled down to the crop's own sharpness.
    shrink = max(1.0, math.dist(*corners[:2]) / size[0])
    low = np.floor(corners.min(axis=0) - _FILTER_REACH * shrink).astype(int)
    high = np.ceil(corners.max(axis=0) + _FILTER_REACH * shrink).astype(int)
    width, height = np.rint((high - low) / shrink).astype(int).tolist()
    origin, right, _, below = (corners - low) * (width, height) / (high - low)
    matrix = np.column_stack([(right - origin) / size[0], (below - origin) / size[1], origin])

    def turned(image: Image.Image) -> Image.Image:
        return image.resize((width, height)).transform(
            size, Image.Transform.AFFINE, matrix.ravel().tolist(), Image.Resampling.BICUBIC
        )

    return through_pillow(turned, _region(picture, *low, *high))


def _region(picture: Array, left: int, top: int, right: int, bottom: int) -> Array:
    rows, columns = np.arange(top, max(bottom, top + 1)), np.arange(left, max(right, left + 1))
    return picture.take(rows, 0, mode="clip").take(columns, 1, mode="clip")


class Surroundings(NamedTuple):
    """A crop with a margin around it, from which it can be cut again, and where the crop lay."""

    pixels: Array
    start: Placement


def margins(size: Size) -> Size:
    """The pixels that surroundings add on each side of a crop."""
    return math.ceil(_MARGIN * size[0]), math.ceil(_MARGIN * size[1])


def with_margins(placement: Placement, size: Size) -> tuple[Placement, Size]:
    """The placement and the size of a crop's surroundings."""
    across, down = margins(size)
    width, height = size[0] + 2 * across, size[1] + 2 * down
    scale = placement.width / size[0]
    return placement._replace(width=scale * width, height=scale * height), (width, height)
