"""Naming points and arrows so that no two names overlap."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes

from eigenfaces.gallery.figures.charts import HALO
from eigenfaces.gallery.style import FAINT, INK, literal
from eigenfaces.support.arrays import Matrix, Vector

_SIZE = 8
# In points, and in font sizes.
_MARK, _GAPS = 2.5, (3, 13, 24, 36)
_LETTER_WIDTH, _LINE_HEIGHT = 0.66, 1.15
_TURNS = np.radians([0, 45, -45, 90, -90, 135, -135, 180])


class Caption(NamedTuple):
    """A name at a point. An arrow's name goes beyond its tip, and may stand further off."""

    text: str
    point: Vector
    colour: str = INK
    is_arrow: bool = False
    is_needed: bool = False


def add_captions(axes: Axes, captions: Sequence[Caption]) -> None:
    """The first get the best places, and any that find no room are left out. Call this last."""
    figure = axes.figure.figure
    # The layout has to settle before distances on the page are known.
    figure.draw_without_rendering()
    to_points = 72 / figure.dpi
    lowest, highest = axes.bbox.get_points() * to_points
    marks = _marks(axes, to_points)
    taken = np.empty((0, 2, 2))
    for caption in captions:
        text = literal(caption.text, 28 if caption.is_arrow else 20)
        half = _SIZE * np.array([_LETTER_WIDTH * len(text), _LINE_HEIGHT]) / 2
        anchor = axes.transData.transform(caption.point) * to_points
        free = []
        for gap, offset in _offsets(caption, half):
            low, high = anchor + offset - half, anchor + offset + half
            overlaps = ((low < taken[:, 1]) & (high > taken[:, 0])).all(axis=1).any()
            if not overlaps and (low > lowest).all() and (high < highest).all():
                hides_a_mark = ((low - _MARK < marks) & (marks < high + _MARK)).all(axis=1).any()
                # An arrow's name is only understood near its tip, whatever lies there.
                free.append((hides_a_mark and not caption.is_arrow, gap, offset))
        if free:
            hides_a_mark, gap, offset = min(free, key=lambda place: place[0])
            if caption.is_needed or not hides_a_mark:
                taken = np.append(taken, [[anchor + offset - half, anchor + offset + half]], axis=0)
                _write(axes, caption, text, offset, has_leader=gap > _GAPS[0])


def _marks(axes: Axes, to_points: float) -> Matrix:
    """Where the chart's dots lie on the page."""
    dots = [np.asarray(collection.get_offsets()) for collection in axes.collections]
    return np.asarray(axes.transData.transform(np.vstack([np.empty((0, 2)), *dots])) * to_points)


def _offsets(caption: Caption, half: Vector) -> Iterator[tuple[int, Vector]]:
    """From the point to the middle of its name, the best first."""
    x, y = caption.point if caption.is_arrow else (0, 1)
    for gap in _GAPS if caption.is_arrow or caption.is_needed else _GAPS[:1]:
        for angle in np.arctan2(y, x) + _TURNS:
            direction = np.array([np.cos(angle), np.sin(angle)])
            yield gap, direction / np.abs(direction).max() * half + direction * gap


def _write(axes: Axes, caption: Caption, text: str, offset: Vector, has_leader: bool) -> None:
    leader = {"arrowstyle": "-", "color": FAINT, "linewidth": 0.4, "shrinkA": 0, "shrinkB": 1}
    axes.annotate(
        text,
        tuple(caption.point),
        tuple(offset),
        textcoords="offset points",
        ha="center",
        va="center",
        fontsize=_SIZE,
        fontstyle="italic" if caption.is_arrow else "normal",
        color=caption.colour,
        path_effects=HALO,
        arrowprops=leader if has_leader else None,
        in_layout=False,
        zorder=6,
    )


def add_arrows(
    axes: Axes, names: Sequence[str], tips: Sequence[Vector], colour: str = INK, style: str = "-"
) -> list[Caption]:
    """Arrows from the origin. Returns their captions, still to be added."""
    look = {"arrowstyle": "->", "color": colour, "linestyle": style, "shrinkA": 0, "shrinkB": 0}
    for tip in tips:
        axes.annotate("", tuple(tip), (0, 0), arrowprops=look, zorder=5)
    return [Caption(name, tip, colour, True) for name, tip in zip(names, tips, strict=True)]


def add_cross(axes: Axes) -> None:
    axes.axhline(0, color=FAINT, linewidth=0.6)
    axes.axvline(0, color=FAINT, linewidth=0.6)
