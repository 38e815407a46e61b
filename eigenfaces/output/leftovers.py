"""Files that no record lists, but that would pass for a run's results.

Version 0.1 kept no record. Its files are told by their names alone, so they are only set aside.
"""

from collections.abc import Iterator
from pathlib import Path

from eigenfaces.errors import EigenfacesError
from eigenfaces.output.destination import Leftovers
from eigenfaces.output.names import UniqueNames
from eigenfaces.support.files import file_stem
from eigenfaces.text.delimited import read_rows

GROUPED_PHOTOS = ("group-[0-9]*/[!.]*", "alone/[!.]*")
_FIGURE_FORMATS = ("png", "svg", "pdf")


def beside(markers: str, globs: str) -> Leftovers:
    """The files that match `globs`, where all the `markers` show a run that left no record.

    Both are parted by spaces, and `.F` stands for any format of a figure.
    """

    def find(folder: Path, recorded: set[str]) -> Iterator[Path]:
        if all((folder / name).is_file() and name not in recorded for name in markers.split()):
            for glob in globs.split():
                for each in {glob.replace(".F", f".{format}") for format in _FIGURE_FORMATS}:
                    yield from folder.glob(each)

    return find


def listed_in(table: str, subfolders: tuple[str, ...] = ("",)) -> Leftovers:
    """A table that left no record, its figure, and the images that its first column names."""

    def find(folder: Path, recorded: set[str]) -> Iterator[Path]:
        if table in recorded or not (folder / table).is_file():
            return
        try:
            _, *rows = read_rows(folder / table)
        except (EigenfacesError, ValueError):
            return
        names, merging_names = UniqueNames(), UniqueNames()
        stems = [names.claim(cells[0]) for _, cells in rows]
        stems += [merging_names.claim(_merged(cells[0])) for _, cells in rows]
        yield from (folder / table, (folder / table).with_suffix(".png"))
        yield from (folder / sub / f"{stem}.png" for sub in subfolders for stem in stems)

    return find


def _merged(name: str) -> str:
    """An image's name as version 0.1 wrote it, with one folder for `Dr. A` and `Dr A`."""
    *folders, file = name.split("/")
    return "/".join([*map(file_stem, folders), file])


def in_group_folders(folder: Path, recorded: set[str]) -> Iterator[Path]:
    """The next run numbers its groups anew, so any photo left there would be in the wrong one."""
    if (folder / "groups.csv").is_file():
        for glob in GROUPED_PHOTOS:
            yield from folder.glob(glob)
