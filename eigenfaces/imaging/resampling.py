"""One picture in grey, or at another size."""

from collections.abc import Callable

import numpy as np
from PIL import Image, ImageOps

from eigenfaces.imaging.geometry import Size
from eigenfaces.support.arrays import Array

# Pillow's weights, so that files and arrays turn grey alike.
_LUMA = np.array([0.299, 0.587, 0.114], np.float32)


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
