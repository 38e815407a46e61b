"""Listing the files of a folder or an archive."""

import io
import lzma
import os
import tarfile
import zipfile
import zlib
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import IO, NamedTuple

from eigenfaces.data import limits

READ_ERRORS = (
    OSError,
    EOFError,
    RuntimeError,
    ValueError,
    zipfile.BadZipFile,
    tarfile.TarError,
    zlib.error,
    lzma.LZMAError,
)
"""What the standard library raises on a damaged, encrypted or unreadable file."""


class Member(NamedTuple):
    """A file in a container. `position` is set where files must be read in stored order."""

    path: str
    open: Callable[[], IO[bytes]]
    position: int | None = None


def is_clutter(path: str) -> bool:
    """Hidden files, macOS's archive litter, and shots that a face set marks as spoiled."""
    parts = path.split("/")
    return path.lower().endswith(".bad") or any(
        part[:1] == "." or part == "__MACOSX" for part in parts
    )


def file_member(path: str, location: str) -> Member:
    return Member(path, partial(_open_file, location))


def _open_file(location: str) -> IO[bytes]:
    file = open(location, "rb")  # noqa: PTH123, SIM115
    if os.fstat(file.fileno()).st_size > limits.FILE_BYTES:
        file.close()
        raise OSError(f"over the limit of {limits.FILE_BYTES:,} bytes")
    return file


def folder_members(root: Path) -> Iterator[Member]:
    """Every file below `root`. Links are followed, and no folder is entered twice."""
    real_root = root.resolve()
    seen, waiting = set[Path](), deque([("", str(root))])
    while waiting:
        prefix, folder = waiting.popleft()
        real = Path(folder).resolve()
        if real in seen or real in real_root.parents:
            continue
        seen.add(real)
        try:
            entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
        except OSError:
            # Opening it fails in the same way, which lists it among the skipped files.
            yield file_member(prefix.rstrip("/") or root.name, folder)
            continue
        for entry in entries:
            if is_clutter(entry.name):
                continue
            name, is_link = prefix + _encodable(entry.name), entry.is_symlink()
            if (is_link and not Path(entry.path).exists()) or entry.is_file():
                yield file_member(name, entry.path)
            elif entry.is_dir():
                # Links wait their turn, so that a folder goes by its own name.
                (waiting.append if is_link else waiting.appendleft)((name + "/", entry.path))


def _encodable(name: str) -> str:
    return name.encode("utf-8", "surrogateescape").decode("utf-8", "backslashreplace")


def _member_path(name: str) -> str:
    parts = _encodable(name).replace("\\", "/").split("/")
    return "/".join(part for part in parts if part not in ("", ".", ".."))


def zip_members(path: Path, stack: ExitStack) -> Iterator[Member]:
    archive = stack.enter_context(zipfile.ZipFile(path))
    sizes = [info.file_size for info in archive.filelist]
    limits.require_archive(path, len(sizes), sum(sizes), max(sizes, default=0))
    for info in archive.filelist:
        name = _member_path(_zip_name(info))
        if name and not info.filename.endswith(("/", "\\")) and not is_clutter(name):
            yield Member(name, partial(archive.open, info))


def _zip_name(info: zipfile.ZipInfo) -> str:
    # macOS and Linux write UTF-8 names without the flag that says so.
    unflagged_unix = info.create_system == 3 and not info.flag_bits & 0x800
    return (
        os.fsdecode(info.filename.encode("cp437", "replace")) if unflagged_unix else info.filename
    )


def tar_members(path: Path, stack: ExitStack, keep_bytes: float) -> Iterator[Member]:
    """Listing a compressed tar unpacks all of it, so the first `keep_bytes` stay in memory."""
    archive = stack.enter_context(tarfile.open(path))  # noqa: SIM115
    compressed = not isinstance(archive.fileobj, io.BufferedReader)
    total = 0
    for count, info in enumerate(archive, 1):
        total += info.size
        limits.require_archive(path, count, total, info.size)
        name = _member_path(info.name)
        if not (info.isfile() or info.islnk() or info.issym()) or is_clutter(name):
            continue
        if compressed and info.isfile() and total <= keep_bytes:
            yield Member(name, partial(io.BytesIO, _open_in_tar(archive, info).read()))
        else:
            yield Member(name, partial(_open_in_tar, archive, info), info.offset)


def _open_in_tar(archive: tarfile.TarFile, info: tarfile.TarInfo) -> IO[bytes]:
    try:
        file = archive.extractfile(info)
    except KeyError:
        file = None
    if file is None:
        raise OSError("a link to no file in the archive")
    return file
