"""Opening a file that may be compressed."""

import bz2
import gzip
import lzma
import math
import re
import tarfile
import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any

from eigenfaces.support import limits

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

# How each starts, what opens it, and the most that it can unpack to, in times its own size.
_PACKINGS: tuple[tuple[bytes, Callable[[Path, Any], Any], float], ...] = (
    (rb"\x1f\x8b", gzip.open, limits.DEFLATE_RATIO),
    (rb"BZh[1-9]1AY", bz2.open, math.inf),
    (rb"\xfd7zXZ", lzma.open, math.inf),
    (rb"", Path.open, 1),
)


def _packing(path: Path) -> tuple[Callable[[Path, Any], Any], float]:
    with path.open("rb") as file:
        start = file.read(8)
    return next((opener, ratio) for rule, opener, ratio in _PACKINGS if re.match(rule, start))


def open_unpacked(path: Path) -> IO[bytes]:
    """The file's bytes, unpacked if it is in gzip, bzip2 or xz."""
    file: IO[bytes] = _packing(path)[0](path, "rb")
    return file


def most_unpacked(path: Path) -> int:
    """The most bytes that `open_unpacked` could give."""
    size, ratio = path.stat().st_size, _packing(path)[1]
    return size if ratio == 1 else int(min(size * ratio, limits.ARCHIVE_BYTES))
