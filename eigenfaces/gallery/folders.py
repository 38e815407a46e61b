"""Folders of images to go on working with: cropped faces, repairs, a set's two parts."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from eigenfaces.data.imageset import NO_FACE, ImageSet
from eigenfaces.discovery.separation import Separation, moving_pixels
from eigenfaces.errors import EigenfacesError
from eigenfaces.framing.eyes import write_eyes
from eigenfaces.framing.placement import Placement
from eigenfaces.gallery.discovery import plot_separation
from eigenfaces.gallery.imagefiles import ImageWriter, write_clip
from eigenfaces.gallery.mosaic import mosaic
from eigenfaces.gallery.settings import own_settings
from eigenfaces.gallery.style import save_figure
from eigenfaces.imaging.levels import to_8_bit
from eigenfaces.model.model import Model
from eigenfaces.support.arrays import Array
from eigenfaces.support.files import PathLike, write_records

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
