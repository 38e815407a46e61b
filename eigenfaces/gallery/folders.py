"""Folders of images to go on working with: cropped faces, groups, repairs, a set's two parts."""

import hashlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from eigenfaces.data.faces.eyes import write_eyes
from eigenfaces.data.faces.placement import Placement
from eigenfaces.data.formats.containers import CONTACT_SHEET, Member
from eigenfaces.data.imageset import NO_FACE, ImageSet
from eigenfaces.data.naming import IMAGE_SUFFIX
from eigenfaces.data.options import LoadOptions
from eigenfaces.data.readers import FileReader
from eigenfaces.data.source import open_listing
from eigenfaces.data.text.delimited import read_rows
from eigenfaces.discovery.groups import Groups
from eigenfaces.discovery.separation import Separation
from eigenfaces.errors import EigenfacesError
from eigenfaces.gallery.discovery import plot_groups, plot_separation
from eigenfaces.gallery.imagefiles import ImageWriter
from eigenfaces.gallery.mosaic import mosaic
from eigenfaces.gallery.settings import own_settings
from eigenfaces.gallery.style import save_figure
from eigenfaces.model.model import Model
from eigenfaces.support.arrays import Array
from eigenfaces.support.files import PathLike, replacing, write_csv, write_records

GROUP_FILES = "group-*/*"
_REPAIRS_SHOWN = 8


def write_crops(images: ImageSet, out: PathLike) -> list[Path]:
    """Write prepared faces in their source's folders, with a table that `eyes=` takes back."""
    if images.placements is None:
        raise EigenfacesError(
            "say where the faces are, with `crop_faces=True`, `box=`, `eyes=` or `align=True`."
        )
    faces: list[tuple[str, Placement | None]] = list(
        zip(images.names, images.placements, strict=True)
    )
    faces += [(file.name, None) for file in images.skipped if file.reason == NO_FACE]
    return [*ImageWriter(out).write_all(images), write_eyes(Path(out) / "placements.csv", faces)]


@contextmanager
def _files_of(source: PathLike | None, options: LoadOptions | None) -> Iterator[dict[str, Member]]:
    if source is None:
        yield {}
        return
    with open_listing(source, options) as reader:
        members = reader.members if isinstance(reader, FileReader) else ()
        yield dict(zip(reader.all_names(), members, strict=False))


def _read(member: Member) -> bytes:
    with member.open() as file:
        return file.read()


def earlier_copies(
    out: PathLike, source: PathLike | None, options: LoadOptions | None
) -> set[Path]:
    """The files in `out`'s group folders that the source has too, and so can be spared."""
    there = [path for path in Path(out).glob(GROUP_FILES) if path.is_file()]
    if not there:
        return set()
    with _files_of(source, options) as files:
        originals = {hashlib.sha256(_read(member)).digest() for member in files.values()}
    return {path for path in there if hashlib.sha256(path.read_bytes()).digest() in originals}


def write_groups(
    groups: Groups,
    out: PathLike,
    source: PathLike | None = None,
    options: LoadOptions | None = None,
) -> list[Path]:
    """A folder for each group, a contact sheet and a table. Returns their paths.

    The files of `source`, which was grouped, are copied. Without it, the images are written.
    """
    folder, images, writer = Path(out), groups.images, ImageWriter(out)
    for path in earlier_copies(out, source, options) | _listed_pictures(folder):
        path.unlink()
        with suppress(OSError):
            path.parent.rmdir()
    rows, titles = [], groups.titles
    with _files_of(source, options) as files:
        for at, (name, number) in enumerate(zip(images.names, groups.numbers, strict=True)):
            flat = f"{titles[number]}/{name.replace('/', '_')}"
            if name in files:
                suffix = IMAGE_SUFFIX.search(name)
                path = writer.claim(flat, suffix[0] if suffix else "")
                with replacing(path, sync=False) as file:
                    file.write(_read(files[name]))
            else:
                path = writer.write(flat, images[at].to_8_bit()[0])
            rows.append([name, titles[number], path.relative_to(folder).as_posix(), name in files])
    return [
        *(folder / title for title in titles),
        save_figure(plot_groups(groups), folder / CONTACT_SHEET),
        write_csv(folder / "groups.csv", ["name", "group", "file", "copied"], rows),
    ]


def _listed_pictures(folder: Path) -> set[Path]:
    """What an earlier run drew into the group folders, and would now be in the wrong ones."""
    if not (folder / "groups.csv").is_file():
        return set()
    drawn = {cells[2] for _, cells in read_rows(folder / "groups.csv") if cells[3:] == ["False"]}
    return {
        path for path in folder.glob(GROUP_FILES) if path.relative_to(folder).as_posix() in drawn
    }


def write_separation(separation: Separation, out: PathLike, format: str = "png") -> list[Path]:
    """Both parts of every image, a figure of some, and a table. Returns their paths."""
    folder, (black, white) = Path(out), separation.images.value_range
    about_grey = (black - white, white - black)
    parts = {
        "low-rank": separation.low_rank,
        "sparse": replace(separation.images, pixels=separation.sparse, value_range=about_grey),
    }
    for name, images in parts.items():
        ImageWriter(folder / name).write_all(images)
    return [
        save_figure(plot_separation(separation), folder / f"separation.{format}"),
        write_records(folder / "separation.csv", separation.records()),
        *(folder / name for name in parts),
    ]


def write_repairs(
    model: Model, batches: Iterable[ImageSet], out: PathLike
) -> tuple[list[dict[str, Any]], list[Path]]:
    """Write each image with its damage filled in, the masks found, a table and a figure.

    Returns each image's `name` and `damaged_share`, and the paths.
    """
    folder, records, paths, shown = Path(out), [], [], list[tuple[str, Array, Array, Array]]()
    restored_files, mask_files = ImageWriter(folder), ImageWriter(folder / "masks")
    # The figure keeps its name even if an image has it too.
    restored_files.claim("damage", ".png")
    for batch in batches:
        masks = model.find_damage(batch)
        restored, whites = model.restore(batch, masks), masks.astype(np.uint8) * 255
        paths += restored_files.write_all(restored)
        paths += map(mask_files.write, batch.names, whites)
        shares = zip(batch.names, masks.mean(axis=(1, 2)).tolist(), strict=True)
        records += [{"name": name, "damaged_share": share} for name, share in shares]
        shown += zip(batch.names, batch.to_8_bit(), whites, restored.to_8_bit(), strict=True)
        shown = sorted(shown, key=lambda row: -row[2].mean())[:_REPAIRS_SHOWN]
    names, *rows = zip(*shown, strict=True)
    with own_settings():
        figure = mosaic(
            "The most damaged images",
            [tile for row in rows for tile in row],
            names,
            columns=len(names),
            row_titles=["given", "damage", "restored"],
        )
    paths += [
        write_records(folder / "damage.csv", records),
        save_figure(figure, folder / "damage.png"),
    ]
    return records, paths
