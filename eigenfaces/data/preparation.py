"""Bringing pictures to one size, colour mode and value range."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from PIL import Image, ImageOps

from eigenfaces.data import limits
from eigenfaces.data.levels import EIGHT_BIT, ValueRange, rescaled
from eigenfaces.errors import EigenfacesError
from eigenfaces.support.arrays import Array

if TYPE_CHECKING:
    from eigenfaces.data.faces.align import Aligner

Size = tuple[int, int]
"""Width and height."""
PixelBox = tuple[float, float, float, float]
"""Left, top, width and height."""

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
    """What was done to the training images, and so is done to every later one.

    The face is found by the detector if `crop_faces`, or lies in `box`. The `aligner` refines that.
    """

    width: int
    height: int
    color: bool = False
    crop_faces: bool = False
    value_range: ValueRange = EIGHT_BIT
    box: PixelBox | None = None
    aligner: "Aligner | None" = None

    @property
    def size(self) -> Size:
        return self.width, self.height

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of one image's array."""
        return (self.height, self.width, 3) if self.color else (self.height, self.width)

    @property
    def places_faces(self) -> bool:
        """Whether an image is a part of its photo."""
        return self.crop_faces or self.box is not None or self.aligner is not None

    def finish(self, picture: Array, value_range: ValueRange) -> Array:
        """A picture that has its size already, in this colour mode and value range."""
        if self.color and picture.ndim == 2:
            picture = np.dstack([picture] * 3)
        return rescaled(picture, value_range, self.value_range)

    def apply(self, picture: Array, value_range: ValueRange) -> Array:
        """One whole (h, w) or (h, w, 3) picture as an array of `shape`."""
        return self.finish(fitted(self.decoloured(picture), self.size), value_range)

    def decoloured(self, picture: Array) -> Array:
        """The picture in grey, unless colour is kept."""
        return grey(picture) if picture.ndim == 3 and not self.color else picture

    def summary(self) -> dict[str, Any]:
        """The fields as JSON, with the number of photos that taught the aligner in its place."""
        plain = {name: value for name, value in vars(self).items() if name != "aligner"}
        return {**plain, "aligned_on": self.aligner and self.aligner.learned_from}

    def __str__(self) -> str:
        faces = " face crops" if self.crop_faces or self.box else ""
        aligned = ", aligned" if self.aligner else ""
        return f"{size_text(self.size)} {'colour' if self.color else 'grey'}{faces}{aligned}"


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
    return through_pillow(lambda image: ImageOps.fit(image, size), picture)


def resized(picture: Array, size: Size) -> Array:
    """A picture stretched to `size`."""
    return through_pillow(lambda image: image.resize(size), picture)


def through_pillow(change: Callable[[Image.Image], Image.Image], picture: Array) -> Array:
    """Pillow has no colour images of floats, so those go a plane at a time."""
    if picture.dtype == np.uint8:
        return np.asarray(change(Image.fromarray(picture)))
    if picture.ndim == 3:
        return np.dstack([through_pillow(change, plane) for plane in np.moveaxis(picture, 2, 0)])
    levels = picture.astype(np.float32)
    return np.asarray(np.asarray(change(Image.fromarray(levels))).clip(levels.min(), levels.max()))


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


def parse_box(box: str | Sequence[float]) -> PixelBox:
    """`65,70,120,120`, or those four numbers."""
    try:
        left, top, width, height = map(float, box.split(",") if isinstance(box, str) else box)
    except (TypeError, ValueError):
        left = top = width = height = 0
    is_sane = min(width, height) >= 1 and width * height <= limits.IMAGE_PIXELS
    if not (is_sane and np.isfinite([left, top, width, height]).all()):
        raise EigenfacesError(
            f"`box=` is X,Y,W,H in pixels from the top left, such as 65,70,120,120; got {box!r}."
        )
    return left, top, width, height
