"""Loading a source into memory, or going through it more than once."""

import os
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from eigenfaces.data.aligning import self_aligned
from eigenfaces.data.imageset import ImageSet, Loadable
from eigenfaces.data.inmemory import wrapped
from eigenfaces.data.options import LoadOptions
from eigenfaces.data.preparation import Preparation
from eigenfaces.data.source import HELD_BYTES, open_source
from eigenfaces.support.progress import Progress, silent

_HELD_BYTES_WHILE_LOADING = 2_000_000_000


def load(
    source: Loadable,
    options: LoadOptions | None = None,
    preparation: Preparation | None = None,
    progress: Progress = silent,
    **keywords: Any,
) -> ImageSet:
    """Load a folder, archive, array file, image or built-in set, or arrays in memory.

    An array is (n, h, w), (n, h, w, 3), or rows of pixels; a pair is (array, labels). The keywords
    are the fields of `LoadOptions`, which explains them.

    >>> load("digits", size="16x16")
    ImageSet(1,797 images, 16x16 grey, 10 classes)
    >>> load((np.eye(12), range(12)), shape="4x3")
    ImageSet(12 images, 4x3 grey, 12 classes)
    """
    options = replace(options or LoadOptions(), **keywords)
    images = load_unaligned(source, options, preparation, progress)
    return self_aligned(images, progress) if preparation is None and options.align else images


def load_unaligned(
    source: Loadable,
    options: LoadOptions | None = None,
    preparation: Preparation | None = None,
    progress: Progress = silent,
) -> ImageSet:
    """As `load`, but `align` learns nothing yet, and only keeps the faces' surroundings."""
    source, options = wrapped(source, options or LoadOptions(), preparation)
    if (
        isinstance(source, ImageSet)
        and options == LoadOptions()
        and preparation in (None, source.preparation)
    ):
        return source
    with open_source(source, options, preparation, _HELD_BYTES_WHILE_LOADING, True) as opened:
        return opened.load(progress)


def load_timed(
    source: Loadable, options: LoadOptions | None = None, progress: Progress = silent
) -> tuple[ImageSet, tuple[float, ...] | None]:
    """As `load`, with each image's time in seconds if the source is a clip."""
    if not isinstance(source, str | os.PathLike):
        return load(source, options, progress=progress), None
    with open_source(source, options, None, _HELD_BYTES_WHILE_LOADING, True) as opened:
        images = opened.load(progress)
        times = tuple(time for time in map(opened.time_of, images.names) if time is not None)
    return self_aligned(images, progress), times or None


class Batches:
    """A source's prepared batches, for as many passes as needed. Small sources are read once."""

    def __init__(
        self,
        source: Loadable,
        options: LoadOptions | None,
        preparation: Preparation,
        progress: Progress = silent,
    ) -> None:
        self._arguments, self._progress = (source, options, preparation), progress
        self._kept: list[ImageSet] | None = None

    def __iter__(self) -> Iterator[ImageSet]:
        if self._kept is not None:
            yield from self._kept
            return
        kept: list[ImageSet] = []
        size = 0
        with open_source(*self._arguments) as opened:
            for batch in opened.batches(self._progress):
                size += batch.pixels.nbytes
                kept = [*kept, batch] if size <= HELD_BYTES else []
                yield batch
        self._kept = kept or None
