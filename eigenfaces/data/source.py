"""An open source, read batch by batch."""

import math
import warnings
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property

from eigenfaces.data.choosing import check_placing, choose_preparation
from eigenfaces.data.clipreader import ClipReader
from eigenfaces.data.cutting import Cutter
from eigenfaces.data.findings import Findings
from eigenfaces.data.formats.spool import BLOCK_BYTES, Spool
from eigenfaces.data.imageset import (
    Columns,
    ImageSet,
    ImagesOnDisk,
    Loadable,
    Skipped,
    columns_of,
    joined_columns,
)
from eigenfaces.data.inmemory import HeldReader, wrapped
from eigenfaces.data.opening import Reader, open_reader
from eigenfaces.data.options import LoadOptions
from eigenfaces.data.preparation import Preparation
from eigenfaces.data.readers import ArrayReader, FileReader
from eigenfaces.errors import EigenfacesError, warn
from eigenfaces.framing.locators import HasLandmarks
from eigenfaces.imaging.geometry import commonest
from eigenfaces.support import limits
from eigenfaces.support.arrays import Array, DiskMatrix, spans
from eigenfaces.support.files import PathLike
from eigenfaces.support.progress import Progress, silent
from eigenfaces.text.labels import label_text
from eigenfaces.text.names import matches

HELD_BYTES = 100_000_000
_MOST_PER_BATCH = 4096
_PHOTOS_PER_BATCH = 16
# Each batch of these starts processes.
_SEARCHED_PER_BATCH = 80
_FRAME_BYTES_PER_BATCH = 70_000_000
# The surroundings, and the crops before and after.
_COPIES_TO_ALIGN = 5


@dataclass(frozen=True)
class Source:
    """An open source, and the preparation that its images get. See `open_source`."""

    name: str
    reader: Reader
    preparation: Preparation
    options: LoadOptions
    memory_bytes: float
    stack: ExitStack
    findings: Findings = field(default_factory=Findings)

    @cached_property
    def cutter(self) -> Cutter:
        return Cutter.of(self.preparation, self.options)

    def time_of(self, name: str) -> float | None:
        """In seconds, if the image of that name is a frame of a clip."""
        return self.reader.time_of(name) if isinstance(self.reader, ClipReader) else None

    def batches(self, progress: Progress = silent) -> Iterator[ImageSet]:
        """Read the images once, a few megabytes at a time, then warn of what was odd."""
        if isinstance(self.cutter.locate, HasLandmarks):
            self._check_landmarks(self.cutter.locate)
        yield from self.batches_in(range(len(self.reader)), progress)
        self.findings.conclude(self.name, self.preparation, self.options.every_face)

    def batches_in(self, entries: range, progress: Progress = silent) -> Iterator[ImageSet]:
        """The batches of some of the files or rows, without the closing checks."""
        usual = commonest(self.reader.sizes) if self.reader.sizes else None
        if entries.start == 0:
            self._note_skipped(self.reader.refused)
        for span in spans(len(entries), self._batch_length()):
            progress("Reading images", span.start, len(entries))
            part = entries[span]
            images, sizes, crowded, animated = self.reader.read(
                slice(part.start, part.stop), self.cutter
            )
            if self.options.exclude and isinstance(self.reader, ArrayReader):
                images = images.select([not matches(n, self.options.exclude) for n in images.names])
                sizes = sizes[: len(images)]
            self._note_skipped(images.skipped)
            self.findings.crowded += crowded
            self.findings.animated += animated
            self.findings.count += len(images)
            self.findings.sizes.update(sizes)
            self.findings.labels.update(images.labels or ())
            pairs = zip(images.names, sizes, strict=True)
            self.findings.odd_sized += [name for name, size in pairs if size != usual]
            if len(images):
                yield images
        progress("Reading images", len(entries), len(entries))

    def _check_landmarks(self, landmarks: HasLandmarks) -> None:
        if isinstance(self.reader, HeldReader) and self.reader.images.boxes is not None:
            return
        photos = {
            name: self.cutter.transforms.size(size)
            for name, size in self.reader.sizes_by_name().items()
            if not matches(name, self.options.exclude)
        }
        landmarks.check(photos)

    def _batch_length(self) -> int:
        # Every batch of a compressed tar that is not in memory costs a pass over the archive.
        if self.reader.is_sequential:
            return int(min(self.memory_bytes / 4, 1e9) / math.prod(self.preparation.shape))
        largest = max((width * height for width, height in self.reader.sizes), default=1)
        photos = _SEARCHED_PER_BATCH if self.cutter.detects else _PHOTOS_PER_BATCH
        least = 1 if isinstance(self.reader, ArrayReader) else photos
        if isinstance(self.reader, ClipReader):
            # A batch's frames are all decoded before any is cut.
            channels = 3 if self.preparation.color else 1
            least = min(least, max(1, _FRAME_BYTES_PER_BATCH // (channels * largest)))
        by_output = BLOCK_BYTES // math.prod(self.preparation.shape)
        return min(_MOST_PER_BATCH, by_output, max(least, BLOCK_BYTES // largest))

    def _note_skipped(self, skipped: Sequence[Skipped]) -> None:
        if skipped and self.options.strict:
            name, reason, _ = skipped[0]
            raise EigenfacesError(f"{name}: {reason}. Without `strict=True` it would be skipped.")
        self.findings.skipped += skipped

    def load(self, progress: Progress = silent) -> ImageSet:
        """All the images, in memory."""
        width = math.prod(self.preparation.shape)
        copies = _COPIES_TO_ALIGN if self.cutter.alignment.can_be_learned else 1
        limits.require_memory(
            self.name, len(self.reader) * width * copies, limits.SMALLER_OR_STREAMED
        )
        images = self.load_up_to(math.inf, progress)
        assert isinstance(images, ImageSet)
        return images

    def load_up_to(self, most_bytes: float, progress: Progress = silent) -> ImageSet | ImagesOnDisk:
        """All the images: in memory, or on disk if their pixels take more than `most_bytes`."""
        spool = Spool(math.prod(self.preparation.shape), most_bytes, self.stack)
        # The first batch shows what all have in common.
        first, parts = self.cutter.batch([], labelled=True).images, list[Columns]()
        for batch in self.batches(progress):
            first = first if parts else batch
            spool.append(batch.matrix)
            parts.append(columns_of(batch))
        rows, columns = spool.rows(), joined_columns(parts or [columns_of(first)])
        if isinstance(rows, DiskMatrix):
            labels, names = columns["labels"], columns["names"]
            return ImagesOnDisk(rows, labels, names, first.preparation, first.label_type)
        pixels = rows.reshape(-1, *self.preparation.shape)
        return replace(first, pixels=pixels, skipped=tuple(self.findings.skipped), **columns)

    def only(self, entries: Sequence[int]) -> "Source":
        """The source of just some of its files. An array is read whole."""
        if not isinstance(self.reader, FileReader):
            return self
        columns = self.reader.members, self.reader.names, self.reader.labels
        members, names, labels = ([column[at] for at in entries] for column in columns)
        return replace(self, reader=FileReader(members, names, labels))  # type: ignore[arg-type]

    def rows(self, progress: Progress = silent) -> Array | DiskMatrix:
        """One image a row: in memory if they fit the budget, else on disk while this is open."""
        reader = self.reader
        if (
            isinstance(reader, ArrayReader)
            and reader.is_already(self.cutter)
            and not self.options.exclude
        ):
            for label, count in Counter(() if reader.labels is None else reader.labels).items():
                self.findings.labels[label_text(label)] += count
            return reader.stack.rows
        spool = Spool(math.prod(self.preparation.shape), self.memory_bytes, self.stack)
        for batch in self.batches(progress):
            spool.append(batch.matrix)
        return spool.rows()


@contextmanager
def open_source(
    source: Loadable,
    options: LoadOptions | None = None,
    preparation: Preparation | None = None,
    memory_bytes: float = HELD_BYTES,
    will_load: bool = False,
) -> Iterator[Source]:
    """Open a source for reading in batches, holding no more than about `memory_bytes` of it.

    A `preparation` takes the place of the options `size`, `color` and `crop_faces`. With
    `will_load`, an array too large for memory is refused before any of it is read.
    """
    source, options = wrapped(source, options or LoadOptions(), preparation)
    is_loaded_whole = will_load and preparation is None and options.size is None
    with ExitStack() as stack:
        reader = open_reader(source, options, memory_bytes, stack, is_loaded_whole)
        name = "the image set" if isinstance(source, ImageSet) else str(source)
        if preparation is None:
            preparation = choose_preparation(reader, options)
        else:
            check_placing(name, reader, preparation, options)
        if (
            isinstance(reader, ArrayReader)
            and reader.range_for(preparation) != preparation.value_range
        ):
            found = "{:g} to {:g}".format(*reader.value_range)
            wanted = "{:g} to {:g}".format(*preparation.value_range)
            warn(f"the values of {name} run from {found}, and are rescaled to run from {wanted}.")
        yield Source(name, reader, preparation, options, memory_bytes, stack)


@contextmanager
def open_listing(source: PathLike, options: LoadOptions | None = None) -> Iterator[Reader]:
    """A source's reader, for its names and files. Its warnings are left to the real reading."""
    with ExitStack() as stack:
        with warnings.catch_warnings(action="ignore"):
            reader = open_reader(source, options or LoadOptions(), HELD_BYTES, stack)
        yield reader
