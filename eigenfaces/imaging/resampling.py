"""One picture in grey, or at another size."""

from collections.abc import Callable

import numpy as np
from PIL import Image, ImageOps

from eigenfaces.imaging.geometry import Size
from eigenfaces.imaging.levels import ValueRange, rescaled
from eigenfaces.support.arrays import Array

# Pillow's weights, so that files and arrays turn grey alike.
_LUMA = np.array([0.299, 0.587, 0.114], np.float32)


def grey(picture: Array) -> Array:
    """(..., 3) colours as (...) grey levels."""
    if picture.dtype == np.uint8 and picture.ndim == 3:
        return np.asarray(Image.fromarray(picture).convert("L"))
    levels: Array = picture @ _LUMA
    return levels


def in_grey(pixels: Array, value_range: ValueRange) -> Array:
    """(n, h, w) or (n, h, w, 3) images as (n, h, w) float32 on the 0-1 scale."""
    levels = rescaled(pixels, value_range, (0.0, 1.0)).astype(np.float32)
    return grey(levels) if levels.ndim == 4 else levels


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
