"""Grids of captioned images on one axes, which draws far faster than an axes for each."""

import math
import textwrap
from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import matplotlib
import numpy as np
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.image import AxesImage
from matplotlib.text import Text

from eigenfaces.errors import EigenfacesError
from eigenfaces.gallery.settings import PRINT
from eigenfaces.gallery.style import DIVERGING, INK, Picture, fitting, literal
from eigenfaces.imaging.levels import to_8_bit
from eigenfaces.imaging.resampling import grey
from eigenfaces.support.arrays import Array, Indices, spans

_GAP, _LINE, _TITLE, _MARGIN, _SCALE = 0.06, 0.15, 0.45, 0.12, 0.6
_ARROW_STYLE: dict[str, Any] = {
    "angles": "xy",
    "scale_units": "xy",
    "scale": 1,
    "units": "xy",
    "width": 0.011,
    "minlength": 0,
    "color": "black",
    "edgecolor": "white",
    "linewidth": 0.2,
}
_CHARACTER, _TITLE_LETTER, _CAPTION_SIZE = 0.058, 0.098, 7.5
# For print, tiles shrink so that captions keep 6 points, as long as they have room for some words.
_LEAST_TEXT_SCALE, _LEAST_CAPTIONED_TILE, _ANY_WIDTH = 0.8, 0.7, 1000


Tiles = Sequence[Array] | Array
Captions = Sequence[str | Sequence[str]]


class Row(NamedTuple):
    """uint8 tiles of one size. Each may have a caption of one line or several."""

    tiles: Tiles
    captions: Captions = ()
    title: str = ""


def wrapped(tiles: Tiles, captions: Captions = (), columns: int | None = None) -> list[Row]:
    """Tiles in rows of `columns`, or by default in a grid that is a little wider than high."""
    columns = columns or max(8, math.ceil(math.sqrt(1.5 * len(tiles))))
    return [Row(tiles[span], captions[span]) for span in spans(len(tiles), columns)]


def evenly(count: int, most: int) -> Indices:
    """Up to `most` of `count` places, evenly spread from the first to the last."""
    return np.unique(np.linspace(0, count - 1, most).round().astype(int))


def require_count(count: int, name: str = "count") -> None:
    if count < 1:
        raise EigenfacesError(f"`{name}=` must be at least 1; got {count}.")


def coloured(values: Array, colormap: str, low: float, high: float) -> Array:
    """(..., h, w) values as (..., h, w, 3) uint8 colours."""
    if colormap not in matplotlib.colormaps:
        raise EigenfacesError(f"cmap is a Matplotlib colour map, such as 'gray'; got {colormap!r}.")
    shares = (values - low) / (high - low or 1)
    return np.asarray(matplotlib.colormaps[colormap](shares, bytes=True))[..., :3]


def is_grey_map(colormap: str | None) -> bool:
    """Whether it has no colours. None stands for plain grey."""
    return colormap is None or not np.ptp(coloured(np.arange(9), colormap, 0, 8), axis=1).any()


def signed(image: Array, colormap: str | None = DIVERGING) -> Array:
    """An eigenimage on a scale centred on zero.

    One in colour keeps its own colours about mid-grey, unless a grey map asks for its brightness.
    """
    if image.ndim == 3 and is_grey_map(colormap):
        image = grey(image)
    reach = float(np.abs(image).max()) or 1.0
    if image.ndim == 3 or colormap is None:
        return to_8_bit(image, (-reach, reach))
    return coloured(image, colormap, -reach, reach)


def tiles_that_fit(most: int, row_titles: Sequence[str] = ()) -> int:
    """How many tiles to put in a row, for its text to be readable at a width set for print."""
    fitting_tiles = _room_for_tiles(row_titles) // (_LEAST_CAPTIONED_TILE + _GAP)
    return int(max(2, min(most, fitting_tiles)))


def _room_for_tiles(row_titles: Sequence[str]) -> float:
    """In inches, before the figure and its text are scaled to a width that was set for print."""
    column = PRINT.get().width or _ANY_WIDTH
    return column / _LEAST_TEXT_SCALE - _width_of_titles(row_titles) - 2 * _MARGIN


def _width_of_titles(row_titles: Sequence[str]) -> float:
    longest = max((len(literal(text, 24)) for text in row_titles), default=0)
    return _CHARACTER * 1.25 * longest + 0.1 if longest else 0


def mosaic(
    title: str,
    rows: Sequence[Row],
    *,
    columns: int | None = None,
    column_titles: Sequence[str] = (),
    scale: tuple[str, float, float, dict[float, str]] | None = None,
    arrows: Array | None = None,
) -> Figure:
    """Rows of tiles, with room for `columns` of them or else for the longest row.

    `scale` is a colour map, its ends, and its labelled ticks. `arrows` is (tiles, 4, m): the x, y,
    dx and dy of m arrows on each, in shares of its width and height.
    """
    height, width = next(tile for row in rows for tile in row.tiles).shape[:2]
    columns = columns or max(len(row.tiles) for row in rows)
    row_titles = [row.title for row in rows]
    captions = [[[one] if isinstance(one, str) else one for one in row.captions] for row in rows]
    lines = max((len(caption) for row in captions for caption in row), default=0)

    # All lengths are in inches, so that text keeps its size whatever the grid.
    side = 3.0 if len(rows) == columns == 1 else 1.15 if columns <= 10 else 0.8
    room = _room_for_tiles(row_titles) / columns - _GAP
    side = min(side, max(room * max(width, height) / width, _LEAST_CAPTIONED_TILE))
    wide, high = side * width / max(width, height), side * height / max(width, height)
    across = max(wide, _LEAST_CAPTIONED_TILE if lines else 0) + _GAP
    down = high + _GAP + _LINE * lines
    left = _width_of_titles(row_titles)
    has_title, column = PRINT.get()
    title = title if has_title else ""
    if column is not None:
        # A long title would widen the figure, and so shrink all its text.
        title = textwrap.fill(title, int((column / _LEAST_TEXT_SCALE - 0.3) / _TITLE_LETTER))
    title_height = _TITLE + 0.2 * title.count("\n")
    title_width = _TITLE_LETTER * max(map(len, title.split("\n"))) + 0.3
    top = (title_height if has_title else _MARGIN) + (0.2 if column_titles else 0)
    total_width = max(left + columns * across + 2 * _MARGIN, title_width)
    total_height = top + len(rows) * down + _MARGIN + (_SCALE if scale else 0)
    left += (total_width - left - columns * across) / 2
    middles, tops = left + (np.arange(columns) + 0.5) * across, top + np.arange(len(rows)) * down

    figure = Picture((total_width, total_height), facecolor="white")
    axes = figure.add_axes((0, 0, 1, 1))
    axes.set_axis_off()
    write = partial(axes.text, ha="center", va="center", fontsize=9, color=INK)
    write(total_width / 2, title_height / 2, title, fontsize=12)
    smoothing = "nearest" if max(width, height) < 64 else "antialiased"
    for y, row, row_captions in zip(tops, rows, captions, strict=True):
        for x, tile in zip(middles, row.tiles, strict=False):
            if arrows is not None:
                starts, moves = arrows[len(axes.images)].reshape(2, 2, -1) * [[wide], [high]]
                axes.quiver(*(starts + np.array([[x - wide / 2], [y]])), *moves, **_ARROW_STYLE)
            extent = (x - wide / 2, x + wide / 2, y + high, y)
            # `imshow` takes several times as long, to set limits that are known here.
            drawn = AxesImage(axes, extent=extent, interpolation=smoothing, origin="upper")
            drawn.set_data(tile if tile.ndim == 3 else np.dstack([tile] * 3))
            axes.add_image(drawn)
        for x, caption in zip(middles, row_captions, strict=False):
            text = "\n".join(fitting(line, across - _GAP, _CAPTION_SIZE) for line in caption)
            write(x, y + high + 0.03, text, va="top", fontsize=_CAPTION_SIZE)
    for y, row in zip(tops, rows, strict=True):
        if row.title:
            write(left - 0.04, y + high / 2, literal(row.title, 24), ha="right")
    for x, text in zip(middles, column_titles, strict=False):
        write(x, top - 0.05, text, va="bottom")
    axes.set(xlim=(0, total_width), ylim=(total_height, 0))
    if scale:
        _add_scale(figure, *scale)
    if column is not None:
        figure.set_size_inches(column, total_height * column / total_width)
        for written in figure.findobj(Text):
            written.set_fontsize(float(written.get_fontsize()) * column / total_width)
    return figure


def _add_scale(
    figure: Figure, colormap: str, low: float, high: float, ticks: dict[float, str]
) -> None:
    width, height = figure.get_size_inches()
    axes = figure.add_axes((0.5 - 1.25 / width, 0.4 / height, 2.5 / width, 0.11 / height))
    colours = ScalarMappable(Normalize(low, high), colormap)
    bar = figure.colorbar(colours, axes, orientation="horizontal")
    bar.set_ticks(list(ticks), labels=list(ticks.values()), fontsize=8)
