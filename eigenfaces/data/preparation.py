"""Bringing pictures to one size, colour mode and value range."""

import re
from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageOps

from eigenfaces.data import limits
from eigenfaces.data.levels import EIGHT_BIT, ValueRange, rescaled
from eigenfaces.errors import EigenfacesError
from eigenfaces.support.arrays import Array

Size = tuple[int, int]
"""Width and height."""

LONGEST_WORKING_SIDE = 320
FACE_SIZE: Size = (96, 96)
# Pillow's weights, so that files and arrays turn grey alike.
_LUMA = np.array([0.299, 0.587, 0.114], np.float32)


class Box(NamedTuple):
    """A part of a photo, in shares of its width and height."""

    left: float
    top: float
    right: float
    bottom: float


@dataclass(frozen=True)
class Preparation:
    """What was done to the training images, and so is done to every later one."""

    width: int
    height: int
    color: bool = False
    crop_faces: bool = False
    value_range: ValueRange = EIGHT_BIT

    @property
    def size(self) -> Size:
        return self.width, self.height

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of one image's array."""
        return (self.height, self.width, 3) if self.color else (self.height, self.width)

    def apply(self, picture: Array, value_range: ValueRange, box: Box | None = None) -> Array:
        """One (h, w) or (h, w, 3) picture, or its part in `box`, as an array of `shape`."""
        if not self.color:
            picture = grey(picture) if picture.ndim == 3 else picture
        if box is not None:
            height, width = picture.shape[:2]
            left, top, right, bottom = np.rint(np.multiply(box, [width, height] * 2)).astype(int)
            # Where the box reaches past the photo, the edge is repeated.
            rows = np.arange(top, max(bottom, top + 1))
            columns = np.arange(left, max(right, left + 1))
            picture = picture.take(rows, 0, mode="clip").take(columns, 1, mode="clip")
        picture = fitted(picture, self.size)
        if self.color and picture.ndim == 2:
            picture = np.dstack([picture] * 3)
        return rescaled(picture, value_range, self.value_range)

    def __str__(self) -> str:
        faces = " face crops" if self.crop_faces else ""
        return f"{size_text(self.size)} {'colour' if self.color else 'grey'}{faces}"


def grey(picture: Array) -> Array:
    """(..., 3) colours as (...) grey levels."""
    if picture.dtype == np.uint8 and picture.ndim == 3:
        return np.asarray(Image.fromarray(picture).convert("L"))
    levels: Array = picture @ _LUMA
    return levels


def fitted(picture: Array, size: Size) -> Array:
    """Scale a picture to cover `size` and trim the overhang evenly, so that nothing distorts."""
    if picture.shape[1::-1] == size:
        return picture
    if picture.dtype == np.uint8:
        return np.asarray(ImageOps.fit(Image.fromarray(picture), size))
    if picture.ndim == 3:
        return np.dstack([fitted(picture[..., channel], size) for channel in range(3)])
    levels = picture.astype(np.float32)
    resized = np.asarray(ImageOps.fit(Image.fromarray(levels), size))
    clipped: Array = resized.clip(levels.min(), levels.max())
    return clipped


def commonest(sizes: Counter[Size]) -> Size:
    """The most frequent size; among equals the smallest, so that order does not matter."""
    return min(sizes, key=lambda size: (-sizes[size], size[0] * size[1], size))


def within(size: Size, longest_side: int) -> Size:
    """`size`, scaled down if need be so that neither side exceeds `longest_side`."""
    scale = min(1.0, longest_side / max(size))
    return max(1, round(size[0] * scale)), max(1, round(size[1] * scale))


def size_text(size: Size) -> str:
    return f"{size[0]}x{size[1]}"


def parse_size(size: str | Size, name: str = "size") -> Size:
    """`92x112` or `(92, 112)`, width first."""
    text = size if isinstance(size, str) else "x".join(map(str, size))
    match = re.fullmatch(r"\s*(\d{1,9})\s*[xX\u00d7]\s*(\d{1,9})\s*", text)
    if not match or not 0 < int(match[1]) * int(match[2]) <= limits.IMAGE_PIXELS:
        raise EigenfacesError(
            f"{name} must be WIDTHxHEIGHT such as 92x112, with 1 to {limits.IMAGE_PIXELS:,} "
            f"pixels; got {size!r}."
        )
    return int(match[1]), int(match[2])
