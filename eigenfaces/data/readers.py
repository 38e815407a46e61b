"""Reading a span of images from a collection of files, or from an array."""

import errno
import random
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property

from eigenfaces.data.cutting import Batch, Cut, Cutter
from eigenfaces.data.formats.animation import is_animated
from eigenfaces.data.formats.containers import Member
from eigenfaces.data.formats.decode import decode, page_sizes, quiet_pillow
from eigenfaces.data.formats.layout import Stack
from eigenfaces.data.formats.pictures import Unreadable
from eigenfaces.data.imageset import ImageSet, Skipped
from eigenfaces.data.preparation import Preparation
from eigenfaces.framing.locators import Photo
from eigenfaces.imaging.geometry import Size
from eigenfaces.imaging.levels import EIGHT_BIT, ValueRange, infer_range, is_another_scale
from eigenfaces.support.arrays import Array
from eigenfaces.support.compression import READ_ERRORS
from eigenfaces.support.parallel import map_threads
from eigenfaces.support.processes import map_on_cores
from eigenfaces.text.labels import label_text

_PIXELS_WORTH_THREADS = 100_000
_SIZE_SAMPLE = 48
_PHOTOS_PER_TASK = 4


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
    known_sizes: Counter[Size] | None = None
    value_range: ValueRange = field(default=EIGHT_BIT, init=False)

    def __len__(self) -> int:
        return len(self.members)

    def all_names(self) -> Sequence[str]:
        return self.names

    def part(self, span: slice) -> "FileReader":
        """A reader of some of the files. The first part keeps those that were refused."""
        columns = self.members[span], self.names[span], self.labels[span]
        return FileReader(*columns, () if span.start else self.refused, self.sizes)

    @cached_property
    def is_sequential(self) -> bool:
        return any(member.position is not None for member in self.members)

    @cached_property
    def sizes(self) -> Counter[Size]:
        """How common each size is: in a random sample if that shows only one, else in all."""
        if self.known_sizes is not None:
            return self.known_sizes
        order = random.Random(0).sample(range(len(self)), len(self))
        sample = self._sizes(order[:_SIZE_SAMPLE])
        if len(sample) == 1 and sample.total() == _SIZE_SAMPLE:
            return sample
        return sample + self._sizes(order[_SIZE_SAMPLE:])

    def _sizes(self, indices: Iterable[int]) -> Counter[Size]:
        with quiet_pillow():
            found = [probe(self.members[index]) for index in self._in_stored_order(indices)]
        return Counter(size for sizes in found if isinstance(sizes, list) for size in sizes)

    def sizes_by_name(self) -> dict[str, Size]:
        """Of every picture, from the files' headers."""
        sizes = {}
        with quiet_pillow():
            for index in self._in_stored_order(range(len(self))):
                pages, name = probe(self.members[index]), self.names[index]
                for number, size in enumerate([] if isinstance(pages, str) else pages, 1):
                    sizes[name if len(pages) == 1 else f"{name}#{number}"] = size
        return sizes

    def _in_stored_order(self, indices: Iterable[int]) -> list[int]:
        return sorted(indices, key=lambda index: (self.members[index].position or 0, index))

    def read(self, span: slice, cutter: Cutter) -> Batch:
        indices = self._in_stored_order(range(len(self))[span])
        large = max((width * height for width, height in self.sizes), default=0)
        worth_threads = cutter.locate is not None or large > _PIXELS_WORTH_THREADS
        with quiet_pillow():
            if cutter.detects:
                outcomes = self._read_in_processes(indices, cutter)
            elif worth_threads and not self.is_sequential:
                outcomes = map_threads(lambda index: self._read_file(index, cutter), indices)
            else:
                outcomes = [self._read_file(index, cutter) for index in indices]
        by_index = dict(zip(indices, outcomes, strict=True))
        return cutter.batch((by_index[index] for index in sorted(indices)), labelled=True)

    def _read_in_processes(self, indices: list[int], cutter: Cutter) -> list[list[Cut | Skipped]]:
        # Processes would share an archive's place in its file, so the bytes are read here.
        files = {}
        for index in indices:
            with suppress(*READ_ERRORS):
                files[index] = self._bytes(index)

        def read(at: int) -> list[Cut | Skipped]:
            return self._read_file(indices[at], cutter, files.get(indices[at]))

        return list(map_on_cores(read, len(indices), _PHOTOS_PER_TASK))

    def _bytes(self, index: int) -> bytes:
        with self.members[index].open() as file:
            return file.read()

    def pages(self, index: int, color: bool, enough: Size | None) -> Iterable[tuple[Array, Size]]:
        return decode(self._bytes(index), color, enough)

    def _read_file(
        self, index: int, cutter: Cutter, data: bytes | None = None
    ) -> list[Cut | Skipped]:
        name, label = self.names[index], self.labels[index]
        try:
            data = data or self._bytes(index)
            pages = list(decode(data, cutter.preparation.color, cutter.enough))
        except READ_ERRORS as error:
            return [Skipped(name, _reason(error), label)]
        outcomes = [
            outcome
            for number, (picture, size) in enumerate(pages, 1)
            for outcome in cutter.cut(
                Photo(name if len(pages) == 1 else f"{name}#{number}", picture, EIGHT_BIT, size),
                label,
            )
        ]
        if isinstance(outcomes[0] if outcomes else None, Cut) and is_animated(data):
            return [
                one._replace(is_of_an_animation=True) for one in outcomes if isinstance(one, Cut)
            ]
        return outcomes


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

    def part(self, span: slice) -> "ArrayReader":
        """A reader of some of the rows, which keep their names and the whole's value range."""
        rows, names, labels = self.stack.rows[span], self.all_names(span), self.labels
        stack = replace(
            self.stack, rows=rows, labels=None, value_range=self.value_range, names=names
        )
        return ArrayReader(stack, self.name, None if labels is None else labels[span])

    @property
    def sizes(self) -> Counter[Size]:
        return Counter({self.stack.size: len(self)})

    def sizes_by_name(self) -> dict[str, Size]:
        return dict.fromkeys(self.all_names(), self.stack.size)

    @cached_property
    def value_range(self) -> ValueRange:
        return self.stack.value_range or infer_range(self.stack.rows, self.name)

    @property
    def is_range_guessed(self) -> bool:
        return self.stack.value_range is None

    def range_for(self, preparation: Preparation) -> ValueRange:
        """The range to read the values in. A guessed one yields to the model's, if that is near."""
        wanted = preparation.value_range
        yields = self.is_range_guessed and not is_another_scale(self.value_range, wanted)
        return wanted if yields else self.value_range

    def is_already(self, cutter: Cutter) -> bool:
        """Whether the rows are just what the cutter would make of them."""
        preparation = cutter.preparation
        return (
            self.stack.shape == preparation.shape
            and not (self.stack.channels_first or cutter.alters_pictures)
            and self.range_for(preparation) == preparation.value_range
        )

    def read(self, span: slice, cutter: Cutter) -> Batch:
        pictures, names, size = self.stack.pictures(span), self.all_names(span), self.stack.size
        labels = None if self.labels is None else tuple(map(label_text, self.labels[span]))
        value_range = self.range_for(cutter.preparation)
        if self.is_already(cutter):
            batch = Batch(
                ImageSet(pictures, labels, tuple(names), value_range), [size] * len(names)
            )
        else:
            outcomes = (
                cutter.cut(
                    Photo(name, pictures[row], value_range, size), labels[row] if labels else None
                )
                for row, name in enumerate(names)
            )
            batch = cutter.batch(outcomes, labelled=labels is not None)
        return batch._replace(images=replace(batch.images, is_range_guessed=self.is_range_guessed))
