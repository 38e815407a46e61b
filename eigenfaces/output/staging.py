"""A hidden folder in which results are made, and the step that puts them in place."""

import os
import shutil
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from eigenfaces.support.files import locked


@contextmanager
def staging(folder: Path, run: str) -> Iterator[Path]:
    """An empty, hidden folder inside `folder`, and so on the same disk.

    Two runs of one kind take turns, so whatever is found there is a dead run's.
    """
    created = [one for one in (folder, *folder.parents) if not one.exists()]
    name = f"eigenfaces-{zlib.crc32(os.fsencode(run)):08x}"
    staged = folder / f".{name}.partial"
    try:
        with locked(folder / name, shown=folder):
            shutil.rmtree(staged, ignore_errors=True)
            try:
                staged.mkdir()
                yield staged
            finally:
                shutil.rmtree(staged, ignore_errors=True)
    finally:
        # Only after a failure are they still empty.
        with suppress(OSError):
            for one in created:
                one.rmdir()


def swap_in(
    folder: Path, leaving: Sequence[str], backup: Path, arriving: Sequence[str], staged: Path
) -> None:
    """Take the files `leaving` from `folder` to `backup`, and bring those `arriving` from `staged`.

    The backup is complete before the folder changes. So whenever the program is killed, the earlier
    results are whole in one of the two. After any other failure they are in the folder again.
    """
    try:
        for name in leaving:
            _duplicate(folder / name, backup / name)
        for name in leaving:
            (folder / name).unlink(missing_ok=True)
        for name in arriving:
            _move(staged / name, folder / name)
    except BaseException:
        remove(folder, [name for name in arriving if not (staged / name).exists()])
        for name in leaving:
            if not os.path.lexists(folder / name):
                _move(backup / name, folder / name)
        remove(folder, [(backup / name).relative_to(folder) for name in leaving])
        raise


def remove(folder: Path, names: Iterable[str | Path]) -> None:
    """Delete these files of a folder, and the subfolders that this leaves empty."""
    subfolders: set[Path] = set()
    for name in names:
        (folder / name).unlink(missing_ok=True)
        subfolders.update(Path(name).parents[:-1])
    for subfolder in sorted(subfolders, reverse=True):
        with suppress(OSError):
            (folder / subfolder).rmdir()


def _duplicate(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    # Where case is ignored, one file may be listed under two names.
    if not os.path.lexists(target):
        try:
            os.link(source, target, follow_symlinks=False)
        except (OSError, NotImplementedError):
            # Memory sticks and network drives have no hard links.
            shutil.copy2(source, target, follow_symlinks=False)


def _move(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.move(source, target)
