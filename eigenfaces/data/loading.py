"""Loading a source into memory, or going through it more than once."""

from collections.abc import Iterator, Sequence

from eigenfaces.data.imageset import ImageSet
from eigenfaces.data.options import LoadOptions
from eigenfaces.data.preparation import (
    Preparation,
    Size,
)
from eigenfaces.data.source import HELD_BYTES, Loadable, open_source
from eigenfaces.support.files import PathLike
from eigenfaces.support.progress import Progress, silent

_HELD_BYTES_WHILE_LOADING = 2_000_000_000


def load(
    source: Loadable,
    *,
    size: str | Size | None = None,
    color: bool = False,
    crop_faces: bool = False,
    exclude: str | Sequence[str] = (),
    strict: bool = False,
    label_pattern: str | None = None,
    labels: PathLike | None = None,
    variable: str | None = None,
    shape: str | Size | None = None,
    encoding: str | None = None,
    progress: Progress = silent,
) -> ImageSet:
    """Load a folder, archive, array file, image or built-in set.

    Args:
        size: working size, as `"92x112"` or (width, height). By default the commonest size, with
            large photos scaled down to 320 pixels on the longer side.
        color: keep RGB.
        crop_faces: keep only the largest face of each photo.
        exclude: globs of the files and folders to leave out.
        strict: fail on an unreadable file, in place of listing it in `skipped`.
        label_pattern: a regular expression whose first group finds the label in each name.
        labels: a CSV file of names and labels.
        variable: the images' variable in an NPZ or MAT file.
        shape: the size of the images in rows of pixels, where they are not square.
        encoding: of a CSV file that is not UTF-8, UTF-16 or Windows-1252.
    """
    globs = (exclude,) if isinstance(exclude, str) else tuple(exclude)
    options = LoadOptions(
        size, color, crop_faces, globs, strict, label_pattern, labels, variable, shape, encoding
    )
    return load_with(source, options, progress=progress)


def load_with(
    source: Loadable,
    options: LoadOptions | None = None,
    preparation: Preparation | None = None,
    progress: Progress = silent,
) -> ImageSet:
    """`load`, with its options in one value. Images that need nothing done are returned as is."""
    if (
        isinstance(source, ImageSet)
        and options in (None, LoadOptions())
        and preparation in (None, source.preparation)
    ):
        return source
    with open_source(source, options, preparation, _HELD_BYTES_WHILE_LOADING) as opened:
        return opened.load(progress)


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
