"""A set of stimuli, as `average`, `morph` and `transform` give it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from eigenfaces.appearance.sampling import picture_of
from eigenfaces.data.imageset import ImageSet
from eigenfaces.errors import some_of
from eigenfaces.imaging.levels import to_8_bit
from eigenfaces.support.arrays import Array
from eigenfaces.support.limits import require_memory
from eigenfaces.support.progress import Progress

Record = Mapping[str, Any]


@dataclass(frozen=True, eq=False, repr=False)
class Stimuli:
    """Made-up pictures. `gallery.write_stimuli` writes them.

    Attributes:
        images: in 8 bits. Each is named as its file will be, without the suffix.
        records: what each picture is, as the columns of `files.csv`.
        captions: the same in a few words.
        distances: for averages, how far each of the source's images lies from its own.
        is_sequence: the pictures are the frames of an animation.
    """

    images: ImageSet
    records: tuple[Record, ...]
    captions: tuple[str, ...]
    distances: tuple[Record, ...] = ()
    is_sequence: bool = False

    def __len__(self) -> int:
        return len(self.images)

    def __repr__(self) -> str:
        return (
            f"Stimuli({len(self):,} of {self.images.preparation}: {some_of(self.images.names, 3)})"
        )

    def _repr_html_(self) -> str:
        return self.images._repr_html_()


def as_8_bit(planes: Array, source: ImageSet) -> Array:
    """Planes on the scale of the `source`, as an 8-bit picture."""
    return to_8_bit(picture_of(planes), source.value_range)


def collected(
    pictures: Iterable[Array], names: Sequence[str], source: ImageSet, progress: Progress
) -> ImageSet:
    require_memory(
        f"drawing {len(names):,} pictures",
        len(names) * source.matrix.shape[1],
        "Ask for fewer, or give a smaller `size=`.",
    )
    pixels = np.empty((len(names), *source.preparation.shape), np.uint8)
    for index, picture in enumerate(pictures):
        progress("Drawing", index, len(names))
        pixels[index] = picture
    return replace(ImageSet.from_array(pixels, value_range=(0, 255)), names=tuple(names))
