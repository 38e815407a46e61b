"""Sheets of odd images, of groups, and of a set's two parts."""

import numpy as np
from matplotlib.figure import Figure

from eigenfaces.data.levels import to_8_bit
from eigenfaces.discovery.groups import Groups
from eigenfaces.discovery.outliers import Outliers
from eigenfaces.discovery.separation import Separation
from eigenfaces.gallery.mosaic import coloured, mosaic
from eigenfaces.gallery.settings import drawing
from eigenfaces.gallery.style import SEQUENTIAL
from eigenfaces.support.arrays import Array

_ROW = 8
_MOST_GROUPS, _SHOWN_OF_A_GROUP = 60, 10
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


@drawing
def plot_groups(groups: Groups) -> Figure:
    """A row of images for each group, up to the 60 largest."""
    shown, tiles = groups.members[:_MOST_GROUPS], list[Array | None]()
    columns = min(_SHOWN_OF_A_GROUP, len(shown[0]))
    for members in shown:
        spread = np.unique(np.linspace(0, len(members) - 1, columns).astype(int))
        tiles += [
            *groups.images.select(members[spread]).to_8_bit(),
            *[None] * (columns - len(spread)),
        ]
    titles = [f"{title} ({len(own):,})" for title, own in zip(groups.titles, shown, strict=False)]
    part = f": the {len(shown)} largest" if len(shown) < len(groups.titles) else ""
    title = f"{len(groups.images):,} images in {len(groups.titles):,} groups{part}"
    return mosaic(title, tiles, columns=columns, row_titles=titles, side=0.6)


@drawing
def plot_separation(separation: Separation) -> Figure:
    """Some images, above their low-rank and their sparse parts. In the latter, grey is zero."""
    shares = np.array([record["sparse_share"] for record in separation.records()])
    picks = np.linspace(0, len(shares) - 1, _ROW).round().astype(int)
    chosen = np.argsort(shares, kind="stable")[np.unique(picks)]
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
