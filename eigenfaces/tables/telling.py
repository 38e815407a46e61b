"""Telling a table from images, so that a model of one is not given the other."""

import os
import re
from collections.abc import Sequence
from contextlib import closing, suppress
from itertools import islice
from pathlib import Path
from typing import Any

from eigenfaces.data.imageset import ImageSet
from eigenfaces.data.sources.builtin import BUILT_IN
from eigenfaces.errors import EigenfacesError
from eigenfaces.tables.table import Table
from eigenfaces.text.delimited import read_rows
from eigenfaces.text.names import IMAGE_SUFFIX
from eigenfaces.text.numbers import is_number

_HOLDS_IMAGES = re.compile(r"(\.(zip|tar|tgz|npz|mat|h5|hdf5)|-ubyte)(\.gz)?$", re.I)
# Fewer numbers in a row would be an image of under 5x5 pixels.
_LEAST_PIXELS = 25


def are_images(source: Any) -> bool:
    if not isinstance(source, str | os.PathLike):
        return isinstance(source, ImageSet) or getattr(source, "ndim", 0) > 2
    path = Path(source).expanduser()
    if not path.exists():
        return str(source) in BUILT_IN
    return path.is_dir() or bool(IMAGE_SUFFIX.search(path.name) or _HOLDS_IMAGES.search(path.name))


def is_table(source: Any, pixels: int) -> bool:
    """Whether it holds measurements, where images of so many `pixels` are expected."""
    if isinstance(source, Table):
        return True
    if hasattr(source, "columns"):
        return _are_measurements(list(map(str, source.columns)), len(source.columns), pixels)
    if not isinstance(source, str | os.PathLike) or not Path(source).is_file():
        return False
    suffix = Path(source).suffix.lower()
    if suffix in (".csv", ".tsv"):
        with suppress(EigenfacesError, ValueError), closing(read_rows(Path(source))) as rows:  # type: ignore[type-var]
            (_, headings), (_, cells) = islice(rows, 2)
            numbers = sum(map(is_number, cells))
            return 2 * numbers > len(cells) and _are_measurements(headings, numbers, pixels)
    return suffix == ".xlsx"


def _are_measurements(headings: Sequence[str], numbers: int, pixels: int) -> bool:
    """Pixels are many, and their headings differ only in their digits."""
    words = {re.sub(r"\d+", "", heading) for heading in headings if not is_number(heading)}
    is_unlike_pixels = numbers < _LEAST_PIXELS or 2 * len(words) > len(headings)
    # A label and a name may come with the pixels.
    return is_unlike_pixels and not pixels <= numbers <= pixels + 2
