"""A table's rows on two of its components."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Polygon

from eigenfaces.data.labels.classes import classes_of, members_of
from eigenfaces.gallery.figures.charts import (
    MOST_IN_LEGEND,
    MOST_POINTS,
    on_plane,
    plane,
    scatter_by_class,
)
from eigenfaces.gallery.figures.tables.captions import Caption, add_arrows, add_captions, add_cross
from eigenfaces.gallery.settings import drawing
from eigenfaces.gallery.style import FAINT, INK, look
from eigenfaces.support.arguments import checked
from eigenfaces.support.arrays import Indices, Matrix
from eigenfaces.tables.analysis import TableAnalysis
from eigenfaces.tables.uncertainty import confidence_ellipse

_MOST_NAMED_ROWS, _OUTERMOST_NAMED, _OUTERMOST_DRAWN = 60, 6, 20
_MOST_ARROWS = 12
_SUPPLEMENTARY = "#882255"


@drawing
@checked
def plot_table_scatter(analysis: TableAnalysis, axes: Sequence[int] | None = None) -> Figure:
    """The rows on two components, such as `axes=(1, 3)`, coloured by label.

    Each label's centre has its 95% confidence ellipse.

    Args:
        analysis: from `analyze_table`.
        axes: the two components, counted from 1. By default (1, 2).

    Returns:
        A Matplotlib figure.
    """
    places = analysis.places_of(axes)
    which = " and ".join(analysis.names[at] for at in places)
    figure, chart, captions, notes = _rows(analysis, places, f"Rows on {which}")
    labels = analysis.table.labels
    if labels and len(set(labels)) <= MOST_IN_LEGEND:
        _add_centres(chart, on_plane(analysis.scores, places), labels, len(places) == 2)
        notes.append("large marks: label centres, in 95% ellipses")
    _finish(chart, captions, notes)
    return figure


@drawing
@checked
def plot_biplot(analysis: TableAnalysis, axes: Sequence[int] | None = None) -> Figure:
    """The rows, with an arrow for the loadings of each of the weightiest columns.

    Args:
        analysis: from `analyze_table`.
        axes: the two components, counted from 1. By default (1, 2).

    Returns:
        A Matplotlib figure.
    """
    places = analysis.places_of(axes)
    arrows = on_plane(analysis.loadings.T, places)
    longest = np.argsort(-np.linalg.norm(arrows, axis=1), kind="stable")[:_MOST_ARROWS]
    which = f"the {len(longest)} longest loadings" if len(longest) < len(arrows) else "loadings"
    title = f"Biplot: rows, and {which} to a common scale"
    figure, chart, captions, notes = _rows(analysis, places, title)

    reach = np.abs(analysis.scores[:, places]).max()
    tips = arrows[longest] * 0.75 * reach / np.abs(arrows).max()
    named = add_arrows(chart, [analysis.table.columns[at] for at in longest], list(tips))
    chart.update_datalim(tips)
    chart.set_aspect("equal", adjustable="datalim")
    chart.autoscale_view()
    _finish(chart, named + captions, notes)
    return figure


def _rows(
    analysis: TableAnalysis, places: list[int], title: str
) -> tuple[Figure, Axes, list[Caption], list[str]]:
    """The chart, and the captions and the notes that are still to be added."""
    table = analysis.table
    figure, axes, points = plane(analysis.space, analysis.scores, title, places)
    add_cross(axes)
    axes.margins(0.12)
    outermost = np.argsort(-analysis.row_contributions[:, places].sum(axis=1), kind="stable")
    drawn = _drawn_rows(outermost, table.labels)
    scatter_by_class(
        figure, axes, points[drawn], table.labels and [table.labels[at] for at in drawn]
    )
    named = outermost if len(points) <= _MOST_NAMED_ROWS else outermost[:_OUTERMOST_NAMED]
    captions = [
        Caption(table.rows[at], points[at], is_needed=rank < _OUTERMOST_NAMED)
        for rank, at in enumerate(named)
    ]
    notes = [f"{len(drawn):,} of {len(points):,} rows"] if len(drawn) < len(points) else []

    if (extra := table.supplementary_rows) is not None:
        spots = on_plane(analysis.supplementary_scores, places)
        size = 42 if len(spots) <= _MOST_NAMED_ROWS else 10
        x, y = spots[:: 1 + len(spots) // MOST_POINTS].T
        axes.scatter(x, y, s=size, marker="D", facecolors="none", edgecolors=_SUPPLEMENTARY)
        notes.append("hollow: supplementary")
        if len(spots) <= _MOST_NAMED_ROWS:
            pairs = zip(extra.rows, spots, strict=True)
            captions[:0] = [Caption(*pair, _SUPPLEMENTARY, is_needed=True) for pair in pairs]
    return figure, axes, captions, notes


def _drawn_rows(outermost: Indices, labels: Sequence[str] | None) -> Indices:
    """All, or else a sample, with the outermost and with one of each label."""
    count = len(outermost)
    if count <= MOST_POINTS:
        return np.arange(count)
    sample = np.random.default_rng(0).choice(count, MOST_POINTS, replace=False)
    _, one_of_each = np.unique(classes_of(labels or [""])[1], return_index=True)
    return np.unique([*sample, *outermost[:_OUTERMOST_DRAWN], *one_of_each[:MOST_POINTS]])


def _add_centres(axes: Axes, points: Matrix, labels: Sequence[str], has_ellipses: bool) -> None:
    for index, rows in enumerate(members_of(classes_of(labels)[1])):
        style = look(index)
        x, y = points[rows].mean(axis=0)
        axes.scatter(x, y, s=120, edgecolors=INK, zorder=4, **style)
        outline = confidence_ellipse(points[rows])
        if has_ellipses and len(outline):
            colour = style["color"]
            # A tiny group's ellipse is vast, and must not set the scale.
            axes.add_artist(Polygon(outline, edgecolor=colour, facecolor=(colour, 0.08), zorder=3))


def _finish(axes: Axes, captions: list[Caption], notes: list[str]) -> None:
    if all_notes := list(filter(None, [axes.get_title(), *notes])):
        axes.set_title("; ".join(all_notes), fontsize=9, color=FAINT, wrap=True)
    add_captions(axes, captions)
