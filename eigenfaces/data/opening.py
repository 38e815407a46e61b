"""Telling what kind of source a path is, and choosing its reader."""

import re
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from eigenfaces.data.clipreader import ClipReader
from eigenfaces.data.formats.clips import Clip
from eigenfaces.data.formats.containers import Listing, Member, list_folder, list_image
from eigenfaces.data.formats.decode import NOT_AN_IMAGE, quiet_pillow
from eigenfaces.data.formats.known import open_file
from eigenfaces.data.formats.request import Request
from eigenfaces.data.imageset import ImageSet, Skipped
from eigenfaces.data.inmemory import HeldReader
from eigenfaces.data.labels.classes import natural_key
from eigenfaces.data.labels.files import labels_from_file, labels_from_metadata
from eigenfaces.data.labels.paths import (
    is_one_class,
    labels_from_paths,
    labels_from_pattern,
    wrapper_of,
)
from eigenfaces.data.options import LoadOptions
from eigenfaces.data.readers import ArrayReader, FileReader, probe
from eigenfaces.data.sources.builtin import BUILT_IN
from eigenfaces.errors import EigenfacesError, warn
from eigenfaces.support.compression import READ_ERRORS
from eigenfaces.support.files import PathLike
from eigenfaces.text.names import IMAGE_SUFFIX, VIDEO_SUFFIXES, matches

Reader = FileReader | ArrayReader | ClipReader
DATA_FILE = "an archive or array file, which has to be given by itself"
_DATA_NAME = re.compile(r"(\.(zip|tar|tgz|gz|bz2|xz|np[yz]|mat|idx|h5|hdf5|parquet)|-ubyte)$", re.I)
_VIDEO_FILE = "a video, which has to be given by itself"
_VIDEO_NAME = re.compile(rf"\.({VIDEO_SUFFIXES})$", re.I)
_NOTES_NAME = re.compile(
    r"(\.(txt|md|rst|pdf|html?|csv|tsv|xlsx?|jsonl?|xml|ya?ml|ini|db|info|log|pts|tem|py|ipynb|m)"
    r"|(^|/)(readme|licen[cs]e|copying|notes))$",
    re.I,
)


def open_reader(
    source: PathLike | ImageSet,
    options: LoadOptions,
    memory_bytes: float,
    stack: ExitStack,
    is_loaded_whole: bool = False,
) -> Reader:
    """A reader that holds at most about `memory_bytes`, and stays open as long as `stack`."""
    if options.labels is not None and options.label_pattern is not None:
        raise EigenfacesError("give `labels=` or `label_pattern=`, not both.")
    reader: Reader
    if isinstance(source, ImageSet):
        reader = HeldReader.of(source)
    else:
        path = Path(source).expanduser()
        reader = _reader(str(source), Request(path, options, memory_bytes, is_loaded_whole, stack))
    if options.every > 1 and not isinstance(reader, ClipReader | HeldReader):
        warn(f"`every=` is for a video or an animation, so all of {source} is read.")
    if len(reader) and options.labels is not None:
        given = labels_from_file(reader.all_names(), Path(options.labels), options.encoding)
        return replace(reader, labels=given)
    if options.label_pattern is not None:
        found = labels_from_pattern(reader.all_names(), options.label_pattern)
        return replace(reader, labels=found)
    return reader


def _reader(source: str, request: Request) -> Reader:
    path = request.path
    if source in BUILT_IN and not path.exists():
        held = BUILT_IN[source]()
        return ArrayReader(held, source, held.labels)
    if not source or not path.exists():
        raise EigenfacesError(
            f"{source} does not exist. A source is a folder, an archive, an array file, an image, "
            f"a video file, or one of {', '.join(BUILT_IN)}."
        )
    if not (path.is_dir() or path.is_file()):
        raise EigenfacesError(f"{path} is neither a file nor a folder.")
    try:
        found = list_folder(path) if path.is_dir() else open_file(request)
        if isinstance(found, Listing):
            return _files(found, request.options)
        if isinstance(found, Clip):
            (file,), folder, _ = list_image(request)
            return ClipReader.of(found, file.path, folder, request.options, request.stack)
    except EigenfacesError:
        raise
    except READ_ERRORS as error:
        cause = getattr(error, "strerror", None) or f"it is damaged or cut short ({error})"
        raise EigenfacesError(f"cannot read {path}: {cause}.") from error
    return ArrayReader(found, path.name, found.labels)


def _files(listing: Listing, options: LoadOptions) -> FileReader:
    """Name and label the files that may be images, as if no folder wrapped them."""
    everything = sorted(listing.members, key=lambda member: natural_key(member.path))
    kept = [member for member in everything if not matches(member.path, options.exclude)]
    members, refused = _images_among(kept)
    if not members:
        if everything and not kept:
            raise EigenfacesError(f"`exclude=` leaves none of the {len(everything):,} files.")
        return FileReader([], [], [], refused)
    paths = [member.path for member in members]
    wrapper = _wrapper(paths, everything, listing.folder)
    names = [path.removeprefix(wrapper) for path in paths]
    refused = [Skipped(file.name.removeprefix(wrapper), file.reason) for file in refused]
    if options.labels is not None or options.label_pattern is not None:
        return FileReader(members, names, [], refused)
    if listing.labels is not None:
        given = dict(zip(listing.members, listing.labels, strict=True))
        return FileReader(members, names, [given[member] for member in members], refused)
    # Behind a wrapper, the name of the source says nothing of whom the files show.
    found = labels_from_metadata(kept, paths, options.encoding) or labels_from_paths(
        names, "" if wrapper else listing.folder
    )
    return FileReader(members, names, found, refused)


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
        found = {
            member: probe(member) for member in sorted(doubtful, key=lambda m: m.position or 0)
        }
    reasons = {member: found[member] for member in doubtful if isinstance(found[member], str)}
    refused = [
        Skipped(member.path, _more_exactly(str(reason), member.path))
        for member, reason in reasons.items()
        if not _NOTES_NAME.search(member.path)
    ]
    return [member for member in members if member not in reasons], refused


def _more_exactly(reason: str, path: str) -> str:
    if reason == NOT_AN_IMAGE and _DATA_NAME.search(path):
        return DATA_FILE
    return _VIDEO_FILE if reason == NOT_AN_IMAGE and _VIDEO_NAME.search(path) else reason
