"""Image files in a folder or an archive."""

import errno
import random
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Self

from eigenfaces.data.formats.animation import is_animated
from eigenfaces.data.formats.containers import Listing, Member
from eigenfaces.data.formats.decode import NOT_AN_IMAGE, decode, page_sizes, quiet_pillow
from eigenfaces.data.formats.pictures import Unreadable
from eigenfaces.data.imageset import Skipped
from eigenfaces.data.labels.classes import natural_key
from eigenfaces.data.labels.files import labels_from_metadata
from eigenfaces.data.labels.paths import is_one_class, labels_from_paths, wrapper_of
from eigenfaces.data.options import LoadOptions
from eigenfaces.data.sources.source import Decoder, Source
from eigenfaces.errors import EigenfacesError
from eigenfaces.framing.placement import Photo
from eigenfaces.imaging.geometry import Size
from eigenfaces.imaging.levels import EIGHT_BIT
from eigenfaces.support.compression import READ_ERRORS
from eigenfaces.text.names import IMAGE_SUFFIX, VIDEO_SUFFIXES, matches

LATER_FRAMES = "later frames"
_SIZE_SAMPLE = 48
_DATA_SUFFIXES = "zip|tar|tgz|gz|bz2|xz|np[yz]|mat|idx|h5|hdf5|parquet"
_GIVEN_BY_ITSELF = {
    "an archive or array file": rf"(\.({_DATA_SUFFIXES})|-ubyte)$",
    "a video": rf"\.({VIDEO_SUFFIXES})$",
}
_NOTES_NAME = re.compile(
    r"(\.(txt|md|rst|pdf|html?|csv|tsv|xlsx?|jsonl?|xml|ya?ml|ini|db|info|log|pts|tem|py|ipynb|m)"
    r"|(^|/)(readme|licen[cs]e|copying|notes))$",
    re.I,
)


@dataclass(frozen=True, kw_only=True)
class FileSource(Source):
    """Image files in their natural order, under their `paths` within the source."""

    members: Sequence[Member]
    paths: Sequence[str]
    labels: Sequence[str]
    known_sizes: Counter[Size] | None = None

    def __len__(self) -> int:
        return len(self.members)

    def names(self, span: slice = slice(None)) -> Sequence[str]:
        return self.paths[span]

    @cached_property
    def sizes(self) -> Counter[Size]:
        """In a random sample if that shows only one size, and else in all."""
        if self.known_sizes is not None:
            return self.known_sizes
        order = random.Random(0).sample(range(len(self)), len(self))
        sample = Counter(size for _, size in self._page_sizes(order[:_SIZE_SAMPLE]))
        if len(sample) == 1 and sample.total() == _SIZE_SAMPLE:
            return sample
        return sample + Counter(size for _, size in self._page_sizes(order[_SIZE_SAMPLE:]))

    def sizes_by_name(self) -> dict[str, Size]:
        return dict(self._page_sizes(range(len(self))))

    def decoders(
        self, span: slice, color: bool, enough: Size | None
    ) -> Iterator[tuple[int, Decoder]]:
        for index in self._in_stored_order(range(len(self))[span]):
            member = self.members[index]
            # Workers would share an archive's place in its file, so its members are read here.
            content = None if member.location else _content_of(member)
            yield index, partial(self._decode, index, content, color, enough)

    def part(self, span: slice) -> Self:
        refused = () if span.start else self.refused
        return replace(self.only(range(len(self))[span]), refused=refused, known_sizes=self.sizes)

    def only(self, indices: Sequence[int]) -> Self:
        return type(self)(
            members=[self.members[at] for at in indices],
            paths=[self.paths[at] for at in indices],
            labels=[self.labels[at] for at in indices],
        )

    @cached_property
    def is_sequential(self) -> bool:
        return any(member.position is not None for member in self.members)

    def _in_stored_order(self, indices: Iterable[int]) -> list[int]:
        return sorted(indices, key=lambda index: (self.members[index].position or 0, index))

    def _page_sizes(self, indices: Iterable[int]) -> list[tuple[str, Size]]:
        """The name and the size of each picture in some of the files, from their headers."""
        found: list[tuple[str, Size]] = []
        with quiet_pillow():
            for index in self._in_stored_order(indices):
                if isinstance(sizes := _probe(self.members[index]), list):
                    found += zip(_page_names(self.paths[index], len(sizes)), sizes, strict=True)
        return found

    def _decode(
        self, index: int, content: bytes | str | None, color: bool, enough: Size | None
    ) -> list[Photo] | Skipped:
        name = self.paths[index]
        content = _content_of(self.members[index]) if content is None else content
        if isinstance(content, str):
            return Skipped(name, content)
        try:
            pages = list(decode(content, color, enough))
        except READ_ERRORS as error:
            return Skipped(name, _reason(error))
        left_out = (LATER_FRAMES,) if is_animated(content) else ()
        return [
            Photo(page_name, picture, EIGHT_BIT, size, left_out=left_out)
            for page_name, (picture, size) in zip(_page_names(name, len(pages)), pages, strict=True)
        ]


def _page_names(name: str, count: int) -> list[str]:
    return [name] if count == 1 else [f"{name}#{number}" for number in range(1, count + 1)]


def _content_of(member: Member) -> bytes | str:
    """A file's bytes, or the reason why they cannot be read."""
    try:
        with member.open() as file:
            return file.read()
    except READ_ERRORS as error:
        return _reason(error)


def _probe(member: Member) -> list[Size] | str:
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


def file_source(listing: Listing, options: LoadOptions) -> FileSource:
    """Name and label the files that may be images, as if no folder wrapped them."""
    everything = sorted(listing.members, key=lambda member: natural_key(member.path))
    kept = [member for member in everything if not matches(member.path, options.exclude)]
    if everything and not kept:
        raise EigenfacesError(f"`exclude=` leaves none of the {len(everything):,} files.")
    members, refused = _images_among(kept)
    paths = [member.path for member in members]
    wrapper = _wrapper(paths, everything, listing.folder) if paths else ""
    names = [path.removeprefix(wrapper) for path in paths]
    refused = [Skipped(file.name.removeprefix(wrapper), file.reason) for file in refused]
    if not paths or options.labels is not None or options.label_pattern is not None:
        labels = []
    elif listing.labels is not None:
        given = dict(zip(listing.members, listing.labels, strict=True))
        labels = [given[member] for member in members]
    else:
        # Behind a wrapper, the name of the source says nothing of whom the files show.
        labels = labels_from_metadata(kept, paths, options.encoding) or labels_from_paths(
            names, "" if wrapper else listing.folder
        )
    return FileSource(members=members, paths=names, labels=labels, refused=refused)


def _wrapper(paths: Sequence[str], everything: Sequence[Member], source: str) -> str:
    """The folders around all the paths. The last is a class if it had siblings, or looks it."""
    wrapper = wrapper_of(paths)
    if not wrapper or any("/" in path[len(wrapper) :] for path in paths):
        return wrapper
    others = [member.path for member in everything if IMAGE_SUFFIX.search(member.path)]
    folder = wrapper.split("/")[-2]
    has_siblings = wrapper_of([*paths, *others]) != wrapper
    if has_siblings or is_one_class(paths, folder, is_inner=folder != source):
        return wrapper_of([wrapper.rstrip("/")])
    return wrapper


def _images_among(members: Sequence[Member]) -> tuple[list[Member], list[Skipped]]:
    """A file with an image's suffix is tried later. Any other has to show its content now."""
    doubtful = [member for member in members if not IMAGE_SUFFIX.search(member.path)]
    with quiet_pillow():
        found = {one: _probe(one) for one in sorted(doubtful, key=lambda one: one.position or 0)}
    reasons = {member: found[member] for member in doubtful if isinstance(found[member], str)}
    refused = [
        Skipped(member.path, _more_exactly(str(reason), member.path))
        for member, reason in reasons.items()
        if not _NOTES_NAME.search(member.path)
    ]
    return [member for member in members if member not in reasons], refused


def _more_exactly(reason: str, path: str) -> str:
    for kind, pattern in _GIVEN_BY_ITSELF.items():
        if reason == NOT_AN_IMAGE and re.search(pattern, path, re.I):
            return f"{kind}, which has to be given by itself"
    return reason
