"""Copying a source's own files."""

import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from eigenfaces.data.formats.containers import Member
from eigenfaces.data.options import LoadOptions
from eigenfaces.data.sources.files import FileSource
from eigenfaces.data.sources.opening import open_listing
from eigenfaces.support.files import PathLike, replacing

Copier = Callable[[Path], None]


@contextmanager
def copiers(source: PathLike | None, options: LoadOptions | None) -> Iterator[dict[str, Copier]]:
    """For each image that is a whole file of the source, a function that copies it to a path."""
    if source is None:
        yield {}
        return
    with open_listing(source, options) as listing:
        members = listing.members if isinstance(listing, FileSource) else ()
        pairs = zip(listing.names(), members, strict=False)
        yield {name: partial(_copy, member) for name, member in pairs}


def _copy(member: Member, path: Path) -> None:
    with member.open() as original, replacing(path, sync=False) as copy:
        shutil.copyfileobj(original, copy)
