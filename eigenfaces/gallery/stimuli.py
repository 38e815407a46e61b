"""Stimuli as bare image files, with their tables and a contact sheet."""

from collections import Counter
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from PIL import Image

from eigenfaces.gallery.imagefiles import ImageWriter
from eigenfaces.gallery.mosaic import mosaic
from eigenfaces.gallery.settings import drawing
from eigenfaces.gallery.style import save_figure
from eigenfaces.imaging.geometry import within
from eigenfaces.imaging.resampling import resized
from eigenfaces.stimuli.result import Stimuli
from eigenfaces.support.arrays import Array
from eigenfaces.support.files import PathLike, replacing, write_records

_SHEET = "contact-sheet"
_MOST_ON_A_SHEET, _MOST_COLUMNS, _THUMBNAIL_SIDE = 600, 12, 240
_MILLISECONDS_A_WAY, _LEAST_MILLISECONDS, _PAUSE_MILLISECONDS = 1500, 20, 400


@drawing
def plot_stimuli(stimuli: Stimuli) -> Figure:
    """A contact sheet of up to 600. The versions of one photo share a row."""
    shown = stimuli.images[:_MOST_ON_A_SHEET]
    size = within(shown.preparation.size, _THUMBNAIL_SIDE)
    versions = max(Counter(record.get("name") for record in stimuli.records).values())
    columns = min(_MOST_COLUMNS, len(shown))
    if versions <= _MOST_COLUMNS:
        columns -= columns % versions
    part = f", the first {len(shown):,} of {len(stimuli):,}" if len(shown) < len(stimuli) else ""
    return mosaic(
        f"Made-up pictures{part}",
        [resized(picture, size) for picture in shown.pixels],
        [caption.split("\n") for caption in stimuli.captions[: len(shown)]],
        columns=columns,
    )


def write_stimuli(stimuli: Stimuli, out: PathLike) -> list[Path]:
    """Write the PNGs, `files.csv` and a contact sheet. The pictures' paths come first."""
    folder, writer = Path(out), ImageWriter(out, reserved=[_SHEET])
    paths = list(map(writer.write, stimuli.images.names, stimuli.images.pixels))
    rows = [
        {"file": path.relative_to(folder).as_posix(), **record}
        for path, record in zip(paths, stimuli.records, strict=True)
    ]
    paths.append(write_records(folder / "files.csv", rows))
    if stimuli.distances:
        paths.append(write_records(folder / "distances.csv", stimuli.distances))
    if stimuli.is_sequence:
        paths.append(_write_lossless_animation(stimuli.images.pixels, folder / "morph.webp"))
    return [*paths, save_figure(plot_stimuli(stimuli), folder / f"{_SHEET}.png")]


def _write_lossless_animation(frames: Array, path: Path) -> Path:
    """Forwards and backwards, with a pause at each end. A GIF would keep only 256 colours."""
    last = len(frames) - 1
    order = np.r_[:last, last:0:-1]
    step = max(_LEAST_MILLISECONDS, _MILLISECONDS_A_WAY // last)
    durations = [step + _PAUSE_MILLISECONDS * (at in (0, last)) for at in order.tolist()]
    first, *rest = (Image.fromarray(frames[at]) for at in order)
    with replacing(path) as file:
        # In a lossless file, `quality` is only the effort spent on packing.
        first.save(
            file,
            "WEBP",
            save_all=True,
            append_images=rest,
            duration=durations,
            lossless=True,
            quality=0,
        )
    return path
