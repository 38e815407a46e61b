"""Images of one size, with their labels and names."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from eigenfaces.data.levels import ValueRange, infer_range, to_8_bit
from eigenfaces.data.preparation import Box, Preparation
from eigenfaces.errors import EigenfacesError, counted, some_of
from eigenfaces.support.arrays import Array, flattened, read_only
from eigenfaces.support.display import html_pictures

Item = TypeVar("Item")
NO_FACE = "no face found"


class Skipped(NamedTuple):
    """A file that gave no image, and why."""

    name: str
    reason: str
    label: str | None = None


def natural_key(text: str) -> list[str | int]:
    """Sorts 2 before 10, whatever the case."""
    parts: list[str | int] = [*re.split(r"([0-9]{1,30})", text.casefold().replace("/", "\0"))]
    parts[1::2] = map(int, parts[1::2])
    return [*parts, -1, text]


def class_sizes(labels: Sequence[str]) -> dict[str, int]:
    counts = Counter(labels)
    return {label: counts[label] for label in sorted(counts, key=natural_key)}


def classes_of(labels: Sequence[str]) -> tuple[list[str], Array]:
    """The distinct labels in natural order, and each label's place among them."""
    classes = sorted(set(labels), key=natural_key)
    place = {label: index for index, label in enumerate(classes)}
    return classes, np.array([place[label] for label in labels], dtype=np.intp)


@dataclass(frozen=True, eq=False, repr=False)
class ImageSet:
    """n images of one size. `load` and `ImageSet.from_array` make them.

    Attributes:
        pixels: (n, h, w), or (n, h, w, 3) in colour.
        labels: the class of each image, or None if the source has no labels.
        names: where each image came from, such as `s1/3.pgm`.
        value_range: the values of black and of white.
        skipped: the files that gave no image.
        boxes: where each face lay in its photo, if faces were cropped.
    """

    pixels: Array
    labels: tuple[str, ...] | None
    names: tuple[str, ...]
    value_range: ValueRange = (0.0, 255.0)
    skipped: tuple[Skipped, ...] = ()
    boxes: tuple[Box, ...] | None = None

    def __post_init__(self) -> None:
        shape = self.pixels.shape
        if len(shape) < 3 or shape[3:] not in ((), (3,)) or 0 in shape[1:]:
            raise EigenfacesError(f"pixels must be (n, h, w) or (n, h, w, 3); got shape {shape}.")
        for field, values in (("labels", self.labels), ("names", self.names)):
            if values is not None and len(values) != shape[0]:
                raise EigenfacesError(f"there are {len(values)} {field} for {shape[0]} images.")
        object.__setattr__(self, "pixels", read_only(self.pixels))

    @classmethod
    def from_array(
        cls,
        pixels: ArrayLike,
        labels: Sequence[object] | Array | None = None,
        value_range: ValueRange | None = None,
    ) -> "ImageSet":
        """Wrap (n, h, w) or (n, h, w, 3) values, whose range is inferred if not given."""
        values = np.asarray(pixels)
        inferred = infer_range(flattened(np.atleast_1d(values)), "pixels")
        texts = None if labels is None else tuple(map(str, labels))
        names = tuple(f"image#{index}" for index in range(len(values)))
        return cls(values, texts, names, value_range or inferred)

    def __len__(self) -> int:
        return len(self.pixels)

    @property
    def matrix(self) -> Array:
        """One image a row, as (n, d)."""
        return flattened(self.pixels)

    @property
    def preparation(self) -> Preparation:
        """What makes another image comparable with these."""
        height, width = self.pixels.shape[1:3]
        color, cropped = self.pixels.ndim == 4, self.boxes is not None
        return Preparation(width, height, color, cropped, self.value_range)

    @property
    def classes(self) -> dict[str, int]:
        """The number of images of each label, in natural order."""
        return class_sizes(self.labels or ())

    def to_8_bit(self) -> Array:
        """The pixels as a screen shows them: uint8, from black at 0 to white at 255."""
        return to_8_bit(self.pixels, self.value_range)

    def require_labels(self) -> tuple[str, ...]:
        if self.labels is None:
            raise EigenfacesError(
                "these images have no labels, and recognition needs them. Give them with `labels=`."
            )
        return self.labels

    def select(self, which: ArrayLike | slice) -> "ImageSet":
        """The images at some indices, in a slice, or under a boolean mask."""
        key = which if isinstance(which, slice) else np.atleast_1d(which)
        indices = np.arange(len(self))[key if np.size(key) else slice(0)].tolist()  # type: ignore[arg-type]

        def picked(values: Sequence[Item]) -> tuple[Item, ...]:
            return tuple(values[index] for index in indices)

        return replace(
            self,
            pixels=self.pixels[key if isinstance(key, slice) else indices],
            labels=None if self.labels is None else picked(self.labels),
            names=picked(self.names),
            boxes=None if self.boxes is None else picked(self.boxes),
            skipped=(),
        )

    def spread(self, count: int) -> Array:
        """Indices of up to `count` images, drawn from each class in turn, in their own order."""
        if len(self) <= count or self.labels is None:
            return np.unique(np.linspace(0, len(self) - 1, min(count, len(self))).astype(np.intp))
        return np.sort(np.argsort(rank_in_class(self.labels), kind="stable")[:count])

    def __repr__(self) -> str:
        classes = counted(len(self.classes), "class", "classes") if self.labels else "no labels"
        return f"ImageSet({counted(len(self), 'image')}, {self.preparation}, {classes})"

    def _repr_html_(self) -> str:
        return html_pictures(repr(self), self.select(self.spread(8)).to_8_bit())


def members_of(places: Array) -> list[Array]:
    """For classes numbered from 0, the indices of each one's members."""
    return np.split(np.argsort(places, kind="stable"), np.cumsum(np.bincount(places))[:-1])


def require_strangers(strangers: ImageSet, enrolled: Sequence[str]) -> None:
    if both := sorted(set(strangers.labels or ()) & set(enrolled), key=natural_key):
        raise EigenfacesError(
            f"the strangers include {some_of(both)}, who are enrolled. Leave them out."
        )


def rank_in_class(labels: Sequence[str] | Array) -> Array:
    """For each label, how many equal ones come before it."""
    seen: Counter[object] = Counter()
    ranks = np.empty(len(labels), np.intp)
    for index, label in enumerate(labels):
        ranks[index] = seen[label]
        seen[label] += 1
    return ranks


def joined(parts: Sequence[ImageSet], pixels: Array | None = None) -> ImageSet:
    """Sets of one preparation, end to end. `pixels` stands in for theirs if given."""
    labelled = all(part.labels is not None for part in parts)
    cropped = parts[0].boxes is not None
    return ImageSet(
        pixels=np.concatenate([part.pixels for part in parts]) if pixels is None else pixels,
        labels=tuple(label for part in parts for label in part.labels or ()) if labelled else None,
        names=tuple(name for part in parts for name in part.names),
        value_range=parts[0].value_range,
        skipped=tuple(file for part in parts for file in part.skipped),
        boxes=tuple(box for part in parts for box in part.boxes or ()) if cropped else None,
    )
