"""Sheets of odd images, of groups, and of a set's two parts."""

import math

import numpy as np
from matplotlib.figure import Figure

from eigenfaces.discovery.groups import Groups, folders_of, tally
from eigenfaces.discovery.outliers import Outliers
from eigenfaces.discovery.separation import Separation
from eigenfaces.errors import EigenfacesError
from eigenfaces.gallery.mosaic import coloured, mosaic
from eigenfaces.gallery.settings import drawing
from eigenfaces.gallery.style import SEQUENTIAL
from eigenfaces.imaging.levels import to_8_bit
from eigenfaces.support.arrays import Array, Indices, spans

_ROW = 8
_ROWS_OF_A_SHEET, _FACES_OF_A_ROW = 15, 10
_NAME_LINES, _NAME_LINE = 2, 17
# Of the range from black to white.
_DIFFERENCE_REACH = 0.4


@drawing
def plot_outliers(outliers: Outliers) -> Figure:
    """The oddest images, each beside a map of where it differs."""
    oddest = outliers.images.select(outliers.oddest)
    reach = _DIFFERENCE_REACH * (oddest.value_range[1] - oddest.value_range[0])
    maps, tiles, captions = coloured(outliers.differences, SEQUENTIAL, 0, reach), [], []
    for at, picture, heat in zip(outliers.oddest, oddest.to_8_bit(), maps, strict=True):
        tiles += [picture, heat]
        verdict = "outlier" if outliers.is_outlier[at] else "not flagged"
        captions += [outliers.images.names[at], f"{outliers.scores[at]:.1f}, {verdict}"]
    return mosaic(
        f"The oddest images: {outliers.is_outlier.sum():,} of {len(outliers.images):,} are flagged",
        tiles,
        captions,
        columns=_ROW,
        scale=(SEQUENTIAL, 0, reach, {0: "no difference", reach: f"{reach:.3g} or more"}),
    )


def contact_sheet_count(groups: Groups) -> int:
    return math.ceil(len(_rows_of(groups)) / _ROWS_OF_A_SHEET)


def _rows_of(groups: Groups) -> list[tuple[str, Indices]]:
    return [
        (title, members[span])
        for title, members in folders_of(groups).items()
        for span in spans(len(members), _FACES_OF_A_ROW)
    ]


@drawing
def plot_groups(groups: Groups, page: int = 1) -> Figure:
    """Every image with its name, group by group. A `page`, counted from 1, holds 15 rows of 10."""
    pages = contact_sheet_count(groups)
    if page not in range(1, pages + 1):
        raise EigenfacesError(f"page must be from 1 to {pages}; got {page!r}.")
    rows = _rows_of(groups)[(page - 1) * _ROWS_OF_A_SHEET :][:_ROWS_OF_A_SHEET]
    columns = max(len(members) for _, members in rows)
    tiles, captions = list[Array | None](), list[list[str]]()
    for _, members in rows:
        shown, gaps = groups.images.select(members), columns - len(members)
        tiles += [*shown.to_8_bit(), *[None] * gaps]
        captions += [*map(_name_in_lines, shown.names), *[[]] * gaps]
    title = tally(groups) + (f" (sheet {page} of {pages})" if pages > 1 else "")
    return mosaic(title, tiles, captions, columns=columns, row_titles=[own for own, _ in rows])


def _name_in_lines(name: str) -> list[str]:
    """A name's end tells photos apart best, so a long one loses its start."""
    photo, mark, face = name.rpartition("#face")
    if mark and len(name) > _NAME_LINE:
        return [photo if len(photo) <= _NAME_LINE else "…" + photo[1 - _NAME_LINE :], mark + face]
    lines = [name[span] for span in spans(len(name), _NAME_LINE)]
    if len(lines) <= _NAME_LINES:
        return lines
    return _name_in_lines("…" + name[1 - _NAME_LINES * _NAME_LINE :])


@drawing
def plot_separation(separation: Separation) -> Figure:
    """Some images, above their low-rank and their sparse parts. In the latter, grey is zero."""
    shares = np.array([record["sparse_share"] for record in separation.records()])
    picks = np.linspace(0, len(shares) - 1, _ROW).round().astype(int)
    # From the cleanest to the most spoiled, but shown in their own order, as a clip needs.
    chosen = np.sort(np.argsort(shares, kind="stable")[np.unique(picks)])
    images = separation.images.select(chosen)
    reach = _DIFFERENCE_REACH * (images.value_range[1] - images.value_range[0])
    parts = (
        separation.low_rank.select(chosen).to_8_bit(),
        to_8_bit(separation.sparse[chosen], (-reach, reach)),
    )
    return mosaic(
        f"Robust PCA of {len(separation.images):,} images: rank {separation.rank}",
        [*images.to_8_bit(), *parts[0], *parts[1]],
        images.names,
        columns=len(chosen),
        row_titles=["original", "low rank", "sparse"],
    )
