"""Sources that are in memory: an array, a pair (array, labels), or an `ImageSet`."""

import math
import os
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from eigenfaces.data.aligning import surrounded, with_origins, without_stale_surroundings
from eigenfaces.data.cutting import Batch, Cutter
from eigenfaces.data.formats.layout import Stack, split_shape, stack_of
from eigenfaces.data.imageset import ImageSet
from eigenfaces.data.options import LoadOptions
from eigenfaces.data.preparation import Preparation
from eigenfaces.data.readers import ArrayReader
from eigenfaces.errors import EigenfacesError, warn
from eigenfaces.imaging.geometry import Size, parse_size, size_text
from eigenfaces.support.arrays import Array
from eigenfaces.support.files import PathLike
from eigenfaces.text.labels import given_labels

_MOST_OBLONG_PHOTO = 4
_ROWS_TO_JUDGE_BY = 100
# Rows read at the wrong width differ from the next several times as much as at the right one.
_CLEARLY_SMOOTHER = 0.6


def wrapped(
    source: Any, options: LoadOptions, preparation: Preparation | None = None
) -> tuple[PathLike | ImageSet, LoadOptions]:
    """A path as it is, and anything else as an `ImageSet`, with the options still to be applied."""
    if isinstance(source, str | os.PathLike):
        return source, options
    pixels, labels = source if _is_pair(source) else (source, None)
    if not isinstance(pixels, ImageSet):
        values = _numbers(pixels)
        pixels = ImageSet.from_array(_pictures(values, options.shape, preparation, labels))
    if labels is not None:
        texts, label_type = given_labels(labels)
        pixels = replace(pixels, labels=texts, label_type=label_type)
    return without_stale_surroundings(pixels), replace(options, shape=None)


def _is_pair(source: Any) -> bool:
    if not isinstance(source, tuple) or len(source) != 2:
        return False
    first, second = (getattr(part, "shape", None) for part in source)
    return first is None or first != second


def _numbers(pixels: Any) -> Array:
    try:
        values = np.asarray(pixels)
    except ValueError as error:
        raise EigenfacesError(
            "the images in an array have one size, but these differ. Resize them, or load them "
            "from files."
        ) from error
    if values.dtype.kind not in "buif" or not values.ndim:
        raise EigenfacesError(
            "a source is a path, a built-in name, an ImageSet, an array of numbers or a pair "
            f"(array, labels); got {type(pixels).__name__}."
        )
    return values


def _pictures(values: Array, shape: Any, preparation: Preparation | None, labels: Any) -> Array:
    """Any layout of images as (n, h, w) or (n, h, w, 3)."""
    size = None if shape is None else _stated_size(values, shape)
    if values.ndim == 1:
        values = values[None]
    if values.ndim == 2 and size is None and preparation is not None:
        if values.shape[1] in (math.prod(preparation.size) * depth for depth in (1, 3)):
            size = preparation.size
        elif np.size(labels) == 1 and _is_one_picture(values, preparation):
            values = values[None]
    count = split_shape("the array", values.shape, size)[0]
    stack = stack_of(values.reshape(count, -1), values.shape, size, "the array", None)
    return stack.pictures(slice(None))


def _is_one_picture(values: Array, preparation: Preparation) -> bool:
    """Whether a matrix whose rows are not the model's images is a picture, or rows of others."""
    height, width = values.shape
    if max(height, width) > _MOST_OBLONG_PHOTO * min(height, width):
        return values.shape == preparation.shape
    is_plain = preparation.places_faces or values.shape == preparation.shape[:2]
    if is_plain or math.isqrt(width) ** 2 != width:
        return True
    raise EigenfacesError(
        f"an array of shape {values.shape} may be one image, or rows of pixels. Give one image "
        "as image[None], and rows as (n, h, w)."
    )


def _stated_size(values: Array, shape: Any) -> Size:
    """`shape` as (width, height). NumPy's own order is taken where the array's axes show it."""
    if not isinstance(shape, str) and np.shape(shape) == (3,):
        return parse_size((shape[1], shape[0]), "shape")
    width, height = parse_size(shape, "shape")
    if isinstance(shape, str) or width == height:
        return width, height
    if values.ndim > 2:
        return (height, width) if values.shape[1:3] == (width, height) else (width, height)
    if _look_sideways(values, width, height):
        warn(
            f"`shape=` is (width, height), so these rows are read as {size_text((width, height))}. "
            f"They look more like images with `shape='{size_text((height, width))}'`."
        )
    return width, height


def _look_sideways(values: Array, width: int, height: int) -> bool:
    if values.shape[-1] % (width * height) or min(width, height) == 1:
        return False
    rows = np.atleast_2d(values)[:_ROWS_TO_JUDGE_BY].astype(float)

    def step_between_lines(line_count: int) -> float:
        return float(np.abs(np.diff(rows.reshape(len(rows), line_count, -1), axis=1)).mean())

    return step_between_lines(width) < _CLEARLY_SMOOTHER * step_between_lines(height)


@dataclass(frozen=True)
class HeldReader(ArrayReader):
    """Reads an `ImageSet`, and keeps what it knows: its faces are never cut out twice."""

    images: ImageSet = field(kw_only=True)

    @classmethod
    def of(cls, images: ImageSet) -> "HeldReader":
        shape = images.pixels.shape[1:]
        stack = Stack(images.matrix, shape, images.labels, False, images.value_range, images.names)
        return cls(stack, "the image set", images.labels, images=images)

    @property
    def is_range_guessed(self) -> bool:
        return self.images.is_range_guessed

    def is_already(self, cutter: Cutter) -> bool:
        return super().is_already(self._without_locator(cutter)) and not self._needs_aligning(
            cutter
        )

    def read(self, span: slice, cutter: Cutter) -> Batch:
        batch = super().read(span, self._without_locator(cutter))
        images = batch.images
        if self.images.boxes is not None:
            images = self._with_places(
                images, self.images.select(span), self._without_locator(cutter)
            )
        if self._needs_aligning(cutter):
            images = cutter.aligned(surrounded(images))
        label_type = self.images.label_type if self.labels is self.images.labels else None
        return batch._replace(images=replace(images, label_type=label_type))

    def _with_places(self, made: ImageSet, held: ImageSet, cutter: Cutter) -> ImageSet:
        """The images `made` from crops, with all that was known of where those lay."""
        images = replace(held, pixels=made.pixels, labels=made.labels, value_range=made.value_range)
        if super().is_already(cutter):
            return images
        if held.surroundings is None:
            return replace(images, origins=None)
        size, value_range = held.preparation.size, self.range_for(cutter.preparation)
        surroundings = tuple(cutter.recut(one, size, value_range) for one in held.surroundings)
        return with_origins(replace(images, surroundings=surroundings))

    def _without_locator(self, cutter: Cutter) -> Cutter:
        return cutter if self.images.boxes is None else replace(cutter, locate=None)

    def _needs_aligning(self, cutter: Cutter) -> bool:
        """Whether these are crops that the cutter would have aligned otherwise."""
        is_other = cutter.preparation.aligner not in (None, self.images.preparation.aligner)
        return self.images.boxes is not None and (is_other or cutter.alignment.can_be_learned)
