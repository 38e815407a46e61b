"""Reading a span of images from a collection of files, or from an array."""

import errno
import random
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from eigenfaces.data.formats.containers import READ_ERRORS, Member
from eigenfaces.data.formats.decode import Unreadable, decode, page_sizes, quiet_pillow
from eigenfaces.data.formats.layout import Stack, label_text
from eigenfaces.data.imageset import NO_FACE, ImageSet, Skipped
from eigenfaces.data.levels import EIGHT_BIT, ValueRange, infer_range, is_another_scale
from eigenfaces.data.preparation import Box, Preparation, Size
from eigenfaces.support.arrays import Array
from eigenfaces.support.parallel import map_threads

# Faces are looked for, and cut out, in a copy of the photo at least this large.
PHOTO_SIZE: Size = (960, 960)
_PIXELS_WORTH_THREADS = 100_000
_SIZE_SAMPLE = 48


class Cut(NamedTuple):
    """One prepared image, the size of its picture, and whether other faces there were left out."""

    name: str
    label: str | None
    pixels: Array
    box: Box | None
    original: Size
    is_crowded: bool = False


class Batch(NamedTuple):
    images: ImageSet
    original_sizes: Sequence[Size]
    crowded: Sequence[str] = ()


@dataclass(frozen=True)
class Cutter:
    """Applies a preparation to pictures, finding their faces first if it crops."""

    preparation: Preparation
    every_face: bool

    def cut(
        self, name: str, label: str | None, picture: Array, value_range: ValueRange, original: Size
    ) -> list[Cut | Skipped]:
        if not self.preparation.crop_faces:
            return [Cut(name, label, self.preparation.apply(picture, value_range), None, original)]
        from eigenfaces.data.faces.detect import find_faces

        boxes = find_faces(picture, value_range, self.every_face)
        is_crowded = len(boxes) > 1 and not self.every_face
        cuts: list[Cut | Skipped] = []
        for number, box in enumerate(boxes[:1] if is_crowded else boxes, 1):
            face = name if is_crowded or len(boxes) == 1 else f"{name}#face{number}"
            pixels = self.preparation.apply(picture, value_range, box)
            cuts.append(Cut(face, label, pixels, box, original, is_crowded))
        return cuts or [Skipped(name, NO_FACE, label)]

    def batch(self, outcomes: Iterable[list[Cut | Skipped]], labelled: bool) -> Batch:
        flat = [outcome for group in outcomes for outcome in group]
        cuts = [outcome for outcome in flat if isinstance(outcome, Cut)]
        nothing = np.empty((0, *self.preparation.shape), np.uint8)
        boxes = tuple(cut.box for cut in cuts if cut.box)
        images = ImageSet(
            pixels=np.array([cut.pixels for cut in cuts]) if cuts else nothing,
            labels=tuple(cut.label or "" for cut in cuts) if labelled else None,
            names=tuple(cut.name for cut in cuts),
            value_range=self.preparation.value_range,
            skipped=tuple(outcome for outcome in flat if isinstance(outcome, Skipped)),
            boxes=boxes if self.preparation.crop_faces else None,
        )
        crowded = [cut.name for cut in cuts if cut.is_crowded]
        return Batch(images, [cut.original for cut in cuts], crowded)


def probe(member: Member) -> list[Size] | str:
    """The sizes of a file's pictures, or the reason why it has none."""
    try:
        with member.open() as file:
            return page_sizes(file)
    except READ_ERRORS as error:
        return _reason(error)


def _reason(error: Exception) -> str:
    if isinstance(error, Unreadable):
        return str(error)
    if getattr(error, "errno", None) in (errno.ENOENT, errno.ELOOP):
        return "a broken link"
    if "password" in str(error):
        return "encrypted with a password"
    return f"unreadable ({getattr(error, 'strerror', None) or error})"


@dataclass(frozen=True)
class FileReader:
    """Image files in their natural order. `refused` are those already known to hold no image."""

    members: Sequence[Member]
    names: Sequence[str]
    labels: Sequence[str]
    refused: Sequence[Skipped] = ()
    value_range: ValueRange = field(default=EIGHT_BIT, init=False)

    def __len__(self) -> int:
        return len(self.members)

    def all_names(self) -> Sequence[str]:
        return self.names

    @cached_property
    def is_sequential(self) -> bool:
        return any(member.position is not None for member in self.members)

    @cached_property
    def sizes(self) -> Counter[Size]:
        """How common each size is: in a random sample if that shows only one, else in all."""
        order = random.Random(0).sample(range(len(self)), len(self))
        sample = self._sizes(order[:_SIZE_SAMPLE])
        if len(sample) == 1 and sample.total() == _SIZE_SAMPLE:
            return sample
        return sample + self._sizes(order[_SIZE_SAMPLE:])

    def _sizes(self, indices: Iterable[int]) -> Counter[Size]:
        with quiet_pillow():
            found = [probe(self.members[index]) for index in self._in_stored_order(indices)]
        return Counter(size for sizes in found if isinstance(sizes, list) for size in sizes)

    def _in_stored_order(self, indices: Iterable[int]) -> list[int]:
        return sorted(indices, key=lambda index: (self.members[index].position or 0, index))

    def read(self, span: slice, cutter: Cutter) -> Batch:
        indices = self._in_stored_order(range(len(self))[span])
        large = max((width * height for width, height in self.sizes), default=0)
        worth_threads = cutter.preparation.crop_faces or large > _PIXELS_WORTH_THREADS
        with quiet_pillow():
            if worth_threads and not self.is_sequential:
                outcomes = map_threads(lambda index: self._read_file(index, cutter), indices)
            else:
                outcomes = [self._read_file(index, cutter) for index in indices]
        by_index = dict(zip(indices, outcomes, strict=True))
        return cutter.batch((by_index[index] for index in sorted(indices)), labelled=True)

    def pages(self, index: int, color: bool, enough: Size | None) -> Iterable[tuple[Array, Size]]:
        with self.members[index].open() as file:
            data = file.read()
        return decode(data, color, enough)

    def _read_file(self, index: int, cutter: Cutter) -> list[Cut | Skipped]:
        name, label, wanted = self.names[index], self.labels[index], cutter.preparation
        try:
            pages = list(
                self.pages(index, wanted.color, PHOTO_SIZE if wanted.crop_faces else wanted.size)
            )
        except READ_ERRORS as error:
            return [Skipped(name, _reason(error), label)]
        return [
            outcome
            for number, (picture, size) in enumerate(pages, 1)
            for outcome in cutter.cut(
                name if len(pages) == 1 else f"{name}#{number}", label, picture, EIGHT_BIT, size
            )
        ]


@dataclass(frozen=True)
class ArrayReader:
    """Images that lie in an array. Each is named by the source and its row, as `digits#17`."""

    stack: Stack
    name: str
    labels: Sequence[object] | Array | None
    refused: Sequence[Skipped] = ()
    is_sequential: bool = False

    def __len__(self) -> int:
        return len(self.stack.rows)

    def all_names(self, span: slice = slice(None)) -> Sequence[str]:
        if self.stack.names is not None:
            return self.stack.names[span]
        return [f"{self.name}#{row}" for row in range(len(self))[span]]

    @property
    def sizes(self) -> Counter[Size]:
        return Counter({self.stack.size: len(self)})

    @cached_property
    def value_range(self) -> ValueRange:
        return self.stack.value_range or infer_range(self.stack.rows, self.name)

    def range_for(self, preparation: Preparation) -> ValueRange:
        """The range to read the values in. A guessed one yields to the model's, if that is near."""
        wanted = preparation.value_range
        return self.value_range if is_another_scale(self.value_range, wanted) else wanted

    def is_already(self, preparation: Preparation) -> bool:
        """Whether the rows are just what the preparation would make of them."""
        return (
            self.stack.shape == preparation.shape
            and not (self.stack.channels_first or preparation.crop_faces)
            and self.range_for(preparation) == preparation.value_range
        )

    def read(self, span: slice, cutter: Cutter) -> Batch:
        pictures, names, size = self.stack.pictures(span), self.all_names(span), self.stack.size
        labels = None if self.labels is None else tuple(map(label_text, self.labels[span]))
        value_range = self.range_for(cutter.preparation)
        if self.is_already(cutter.preparation):
            return Batch(ImageSet(pictures, labels, tuple(names), value_range), [size] * len(names))
        outcomes = (
            cutter.cut(name, labels[row] if labels else None, pictures[row], value_range, size)
            for row, name in enumerate(names)
        )
        return cutter.batch(outcomes, labelled=labels is not None)
