"""Sizes and boxes, and how users write them."""

import re
from collections import Counter
from collections.abc import Sequence
from numbers import Real
from typing import NamedTuple

import numpy as np

from eigenfaces.errors import EigenfacesError
from eigenfaces.support import limits

Size = tuple[int, int]
"""Width and height."""
PixelBox = tuple[float, float, float, float]
"""Left, top, width and height."""

_WIDEST_MARGIN = 3


class Box(NamedTuple):
    """A part of a photo, in shares of its width and height."""

    left: float
    top: float
    right: float
    bottom: float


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


def parse_margin(margin: object) -> float:
    if not isinstance(margin, Real) or not 0 <= float(margin) <= _WIDEST_MARGIN:
        raise EigenfacesError(
            f"`margin=` is a share of the crop's side from 0 to {_WIDEST_MARGIN}, such as 0.4; "
            f"got {margin!r}."
        )
    return float(margin)


def widening(margin: float) -> float:
    """How many times as wide a crop becomes, with a margin on each side."""
    return 1 + 2 * margin
