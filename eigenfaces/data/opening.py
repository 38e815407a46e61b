"""Telling what kind of source a path is, and choosing its reader."""

import re
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from eigenfaces.data import labels
from eigenfaces.data.builtin import BUILT_IN
from eigenfaces.data.classes import natural_key
from eigenfaces.data.formats import containers, rawarrays
from eigenfaces.data.formats.containers import READ_ERRORS, Member
from eigenfaces.data.formats.decode import NOT_AN_IMAGE, quiet_pillow
from eigenfaces.data.formats.layout import Stack
from eigenfaces.data.formats.matlab import MAT_START, read_mat
from eigenfaces.data.formats.pixelcsv import read_pixel_csv
from eigenfaces.data.imageset import ImageSet, Skipped
from eigenfaces.data.inmemory import HeldReader
from eigenfaces.data.options import LoadOptions
from eigenfaces.data.preparation import parse_size
from eigenfaces.data.readers import ArrayReader, FileReader, probe
from eigenfaces.data.spool import Spool
from eigenfaces.data.text.delimited import open_unzipped
from eigenfaces.errors import EigenfacesError
from eigenfaces.support.files import PathLike

Reader = FileReader | ArrayReader
DATA_FILE = "an archive or array file, which has to be given by itself"
_NOT_ARCHIVES = {
    "xl/workbook.xml": "a spreadsheet, not images. Use `analyze_table()`",
    "space/components.npy": "a model, not images. Give the images that it is for",
}
_DATA_NAME = re.compile(r"(\.(zip|tar|tgz|gz|bz2|xz|np[yz]|mat|idx)|-ubyte)$", re.I)
_NOTES_NAME = re.compile(
    r"(\.(txt|md|rst|pdf|html?|csv|tsv|xlsx?|json|xml|ya?ml|ini|db|info|log|pts|py|ipynb|m)"
    r"|(^|/)(readme|licen[cs]e|copying|notes))$",
    re.I,
)


def open_reader(
    source: PathLike | ImageSet, options: LoadOptions, memory_bytes: float, stack: ExitStack
) -> Reader:
    """A reader that holds at most about `memory_bytes`, and stays open as long as `stack`."""
    reader = _reader(source, options, memory_bytes, stack)
    if options.labels is not None and options.label_pattern is not None:
        raise EigenfacesError("give `labels=` or `label_pattern=`, not both.")
    if len(reader) and options.labels is not None:
        table = Path(options.labels)
        return replace(
            reader, labels=labels.labels_from_table(reader.all_names(), table, options.encoding)
        )
    if options.label_pattern is not None:
        return replace(
            reader, labels=labels.labels_from_pattern(reader.all_names(), options.label_pattern)
        )
    return reader


def _reader(
    source: PathLike | ImageSet, options: LoadOptions, memory_bytes: float, stack: ExitStack
) -> Reader:
    if isinstance(source, ImageSet):
        return HeldReader.of(source)
    path = Path(source).expanduser()
    if str(source) in BUILT_IN and not path.exists():
        held = BUILT_IN[str(source)]()
        return ArrayReader(held, str(source), held.labels)
    if not str(source) or not path.exists():
        raise EigenfacesError(
            f"{source} does not exist. A source is a folder, an archive, an array file, an image, "
            f"or one of {', '.join(BUILT_IN)}."
        )
    try:
        if path.is_dir():
            return _files(containers.folder_members(path), path.resolve().name, options)
        if not path.is_file():
            raise EigenfacesError(f"{path} is neither a file nor a folder.")
        found = _open_file(path, options, memory_bytes, stack)
    except EigenfacesError:
        raise
    except READ_ERRORS as error:
        cause = getattr(error, "strerror", None) or f"it is damaged or cut short ({error})"
        raise EigenfacesError(f"cannot read {path}: {cause}.") from error
    return found if isinstance(found, FileReader) else ArrayReader(found, path.name, found.labels)


def _open_file(
    path: Path, options: LoadOptions, memory_bytes: float, stack: ExitStack
) -> FileReader | Stack:
    def new_spool(width: int) -> Spool:
        return Spool(width, memory_bytes, stack)

    size = None if options.shape is None else parse_size(options.shape, "shape")
    with open_unzipped(path) as file:
        start = file.read(512)
    folder = path.name.partition(".")[0]
    if start.startswith(rawarrays.NPY_START) or rawarrays.IDX_START.match(start):
        return rawarrays.read_array_file(path, size, new_spool)
    if start.startswith(MAT_START):
        return read_mat(path, options.variable, size, new_spool)
    if start.startswith((b"PK\3\4", b"PK\5\6")):
        members = list(containers.zip_members(path, stack))
        for member in members:
            if member.path in _NOT_ARCHIVES:
                raise EigenfacesError(f"{path} is {_NOT_ARCHIVES[member.path]}.")
        if members and all(member.path.endswith(".npy") for member in members):
            return rawarrays.read_npz(path, options.variable, size, new_spool)
        return _files(members, folder, options)
    if start[257:262] == b"ustar" or start.startswith((b"BZh9", b"BZh1", b"\xfd7zXZ")):
        return _files(containers.tar_members(path, stack, min(memory_bytes, 2e9)), folder, options)
    member = containers.file_member(path.name, str(path))
    with quiet_pillow():
        is_image = probe(member) != NOT_AN_IMAGE or labels.IMAGE_SUFFIX.search(path.name)
    if is_image and not (start and path.suffix.lower() in (".csv", ".tsv")):
        return _files([member], path.resolve().parent.name, options)
    return read_pixel_csv(path, size, options.encoding, new_spool)


def _files(listed: Iterable[Member], folder: str, options: LoadOptions) -> FileReader:
    """Name and label the files that may be images, as if no folder wrapped them."""
    everything = sorted(listed, key=lambda member: natural_key(member.path))
    kept = [member for member in everything if not labels.matches(member.path, options.exclude)]
    members, refused = _images_among(kept)
    if not members:
        if everything and not kept:
            raise EigenfacesError(f"`exclude=` leaves none of the {len(everything):,} files.")
        return FileReader([], [], [], refused)
    paths = [member.path for member in members]
    wrapper = labels.wrapper_of(paths)
    if wrapper and all("/" not in path[len(wrapper) :] for path in paths):
        # One folder is a class, not a wrapper, if the names in it say nothing or it had siblings.
        others = [m.path for m in everything if labels.IMAGE_SUFFIX.search(m.path)]
        if labels.names_nobody(paths) or labels.wrapper_of([*paths, *others]) != wrapper:
            wrapper = labels.wrapper_of([wrapper.rstrip("/")])
    names = [path.removeprefix(wrapper) for path in paths]
    refused = [Skipped(file.name.removeprefix(wrapper), file.reason) for file in refused]
    overridden = options.labels is not None or options.label_pattern is not None
    return FileReader(
        members, names, [] if overridden else labels.labels_from_paths(names, folder), refused
    )


def _images_among(members: Sequence[Member]) -> tuple[list[Member], list[Skipped]]:
    """A file with an image's suffix is tried later. Any other has to show its content now."""
    doubtful = [member for member in members if not labels.IMAGE_SUFFIX.search(member.path)]
    with quiet_pillow():
        found = {
            member: probe(member) for member in sorted(doubtful, key=lambda m: m.position or 0)
        }
    reasons = {member: found[member] for member in doubtful if isinstance(found[member], str)}
    refused = [
        Skipped(
            member.path,
            DATA_FILE if _DATA_NAME.search(member.path) and reason == NOT_AN_IMAGE else str(reason),
        )
        for member, reason in reasons.items()
        if not _NOTES_NAME.search(member.path)
    ]
    return [member for member in members if member not in reasons], refused
