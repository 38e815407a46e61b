"""Folders of images to go on working with: cropped faces, groups, repairs, a set's two parts."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from eigenfaces.data.faces.eyes import write_eyes
from eigenfaces.data.faces.placement import Placement
from eigenfaces.data.formats.containers import CONTACT_SHEET
from eigenfaces.data.imageset import NO_FACE, ImageSet
from eigenfaces.data.levels import to_8_bit
from eigenfaces.data.naming import IMAGE_SUFFIX
from eigenfaces.data.options import LoadOptions
from eigenfaces.discovery.groups import Groups
from eigenfaces.discovery.separation import Separation, moving_pixels
from eigenfaces.errors import EigenfacesError
from eigenfaces.gallery.discovery import plot_groups, plot_separation
from eigenfaces.gallery.imagefiles import ImageWriter, write_clip
from eigenfaces.gallery.mosaic import mosaic
from eigenfaces.gallery.settings import own_settings
from eigenfaces.gallery.style import save_figure
from eigenfaces.model.model import Model
from eigenfaces.output.copies import copiers
from eigenfaces.output.destination import Destination
from eigenfaces.output.inputs import Input
from eigenfaces.output.leftovers import GROUPED_PHOTOS, in_group_folders
from eigenfaces.support.arrays import Array
from eigenfaces.support.files import PathLike, write_csv, write_records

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
    preparation = images.preparation
    return [
        *ImageWriter(out).write_all(images),
        write_eyes(Path(out) / "placements.csv", faces, preparation.size, preparation.margin),
    ]


def write_groups(
    groups: Groups,
    out: PathLike,
    source: PathLike | None = None,
    options: LoadOptions | None = None,
) -> list[Path]:
    """A folder for each group, a contact sheet and a table. Returns their paths.

    The files of `source`, which was grouped, are copied. Without it, the images are written. They
    take the place of an earlier grouping's, by the same rules as on the command line.
    """
    exclude = options.exclude if options else ()
    inputs = [] if source is None else [Input(Path(source).expanduser(), exclude)]
    destination = Destination(
        Path(out),
        "group",
        inputs,
        leftovers=in_group_folders,
        copies=GROUPED_PHOTOS,
        may_join_inputs=True,
    )
    destination.check()
    return destination.write(lambda folder: fill_group_folders(groups, folder, source, options))


def fill_group_folders(
    groups: Groups, folder: Path, source: PathLike | None, options: LoadOptions | None
) -> list[Path]:
    """As `write_groups`, in an empty folder."""
    images, titles, writer, rows = groups.images, groups.titles, ImageWriter(folder), []
    with copiers(source, options) as copy_to:
        for at, (name, number) in enumerate(zip(images.names, groups.numbers, strict=True)):
            flat = f"{titles[number]}/{name.replace('/', '_')}"
            if name in copy_to:
                suffix = IMAGE_SUFFIX.search(name)
                path = writer.claim(flat, suffix[0] if suffix else "")
                copy_to[name](path)
            else:
                path = writer.write(flat, images[at].to_8_bit()[0])
            rows.append(
                [name, titles[number], path.relative_to(folder).as_posix(), name in copy_to]
            )
    return [
        *(folder / title for title in titles),
        save_figure(plot_groups(groups), folder / CONTACT_SHEET),
        write_csv(folder / "groups.csv", ["name", "group", "file", "copied"], rows),
    ]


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
        *(() if separation.times is None else _write_scene(separation, folder)),
    ]


def _write_scene(separation: Separation, folder: Path) -> list[Path]:
    """Of a clip: the background as one picture, and what moves on white."""
    frames = separation.images
    background = to_8_bit(np.median(separation.low_rank.pixels, axis=0), frames.value_range)
    moving = frames.to_8_bit().copy()
    moving[~moving_pixels(frames, separation.sparse)] = 255
    return [
        ImageWriter(folder).write("background", background),
        write_clip(moving, separation.times or (), folder / "moving.gif"),
    ]


def write_repairs(
    model: Model, batches: Iterable[ImageSet], out: PathLike
) -> tuple[list[dict[str, Any]], list[Path]]:
    """Write each image with its damage filled in, the masks found, a table and a figure.

    Returns each image's `name` and `damaged_share`, and the paths.
    """
    folder, records, paths, shown = Path(out), [], [], list[tuple[str, Array, Array, Array]]()
    # The figure and the masks keep their places even if an image or a class has such a name.
    restored_files = ImageWriter(folder, reserved=("damage", "masks"))
    mask_files = ImageWriter(folder / "masks", reserved=("damage", "masks"))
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
