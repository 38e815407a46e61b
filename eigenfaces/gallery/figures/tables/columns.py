"""What a table's components are made of."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Circle

from eigenfaces.errors import EigenfacesError
from eigenfaces.gallery.figures.charts import on_plane, plane
from eigenfaces.gallery.figures.tables.captions import add_arrows, add_captions, add_cross
from eigenfaces.gallery.settings import drawing
from eigenfaces.gallery.style import COLOURS, DIVERGING, FAINT, INK, literal, new_figure, styled
from eigenfaces.support.arguments import checked
from eigenfaces.support.arrays import Array, Matrix, Vector
from eigenfaces.tables.analysis import TableAnalysis
from eigenfaces.tables.uncertainty import LEAST_ROWS

_MOST_ARROWS, _MOST_BARS = 20, 10
_MOST_COLUMNS, _MOST_COMPONENTS = 40, 10


@drawing
@checked
def plot_correlation_circle(analysis: TableAnalysis, axes: Sequence[int] | None = None) -> Figure:
    """Each column's correlations with two components. Near the circle, they show all of it.

    Args:
        analysis: from `analyze_table`.
        axes: the two components, counted from 1. By default (1, 2).

    Returns:
        A Matplotlib figure.
    """
    places = analysis.places_of(axes)
    correlations = analysis.correlations.T
    figure, chart, tips = plane(analysis.space, correlations, "Correlation circle", places)
    add_cross(chart)
    chart.add_patch(Circle((0, 0), 1, fill=False, color=FAINT))
    chart.set(xlim=(-1.55, 1.55), ylim=(-1.2, 1.2), aspect="equal")
    chart.set(xticks=np.linspace(-1, 1, 5), yticks=np.linspace(-1, 1, 5))

    longest, captions, notes = _longest(tips), [], []
    if len(tips) > _MOST_ARROWS:
        chart.scatter(tips[:, 0], tips[:, 1], s=8, color=FAINT, linewidths=0)
        notes.append(f"arrows for the {len(longest)} best shown of {len(tips):,} columns")
    if extra := analysis.supplementary_columns:
        names, ends = list(extra), on_plane(np.array(list(extra.values())), places)
        shown = _longest(ends)
        captions += add_arrows(
            chart, [names[at] for at in shown], list(ends[shown]), COLOURS[0], "--"
        )
        notes.append("dashed: supplementary")
    captions += add_arrows(
        chart, [analysis.table.columns[at] for at in longest], list(tips[longest])
    )
    chart.set_title("; ".join(notes), fontsize=9, color=FAINT)
    add_captions(chart, captions)
    return figure


def _longest(tips: Matrix) -> list[int]:
    lengths = np.linalg.norm(tips, axis=1)
    order = np.argsort(-lengths, kind="stable")[:_MOST_ARROWS].tolist()
    return [at for at in order if np.isfinite(lengths[at])]


@drawing
@checked
def plot_contributions(analysis: TableAnalysis, axes: Sequence[int] | None = None) -> Figure:
    """The columns and the rows that contribute most to each of two components.

    Args:
        analysis: from `analyze_table`.
        axes: the two components, counted from 1. By default (1, 2).

    Returns:
        A Matplotlib figure.
    """
    places, table = analysis.places_of(axes), analysis.table
    figure = new_figure("Contributions (dashed: if all were equal)", 4.2 * len(places) + 0.6, 6)
    for at, (upper, lower) in zip(
        places, figure.subplots(2, len(places), squeeze=False).T, strict=True
    ):
        name = analysis.names[at]
        _bars(upper, table.columns, analysis.column_contributions[at], f"columns' share of {name}")
        _bars(lower, table.rows, analysis.row_contributions[:, at], f"rows' share of {name}")
    return figure


def _bars(axes: Axes, names: Sequence[str], shares: Vector, title: str) -> None:
    largest = np.argsort(-shares, kind="stable")[:_MOST_BARS]
    styled(axes, title, "").grid(False, axis="y")
    axes.barh(range(len(largest)), shares[largest], color=COLOURS[0])
    axes.set_yticks(range(len(largest)), [literal(names[at], 20) for at in largest])
    axes.invert_yaxis()
    axes.axvline(1 / len(shares), color=COLOURS[1], linestyle="--")
    axes.locator_params(axis="x", nbins=5)
    axes.xaxis.set_major_formatter(lambda share, _: f"{100 * share:.3g}%")


@drawing
@checked
def plot_loadings(analysis: TableAnalysis, axes: Sequence[int] | None = None) -> Figure:
    """A heat map of each column's weight in the first components, and in those of `axes`.

    A loading whose sign is not stable stands in brackets.

    Args:
        analysis: from `analyze_table`.
        axes: two components, counted from 1, to show even if they are not among the first ten.

    Returns:
        A Matplotlib figure.
    """
    first = range(min(_MOST_COMPONENTS, analysis.space.n_components))
    places = sorted({*first, *analysis.places_of(axes)})
    headings = [f"{analysis.names[at]}\n{analysis.space.variance_ratios[at]:.1%}" for at in places]
    is_unsure = ~analysis.stable_signs[places] & np.isfinite(analysis.correlations[places])
    is_unsure &= len(analysis.table.rows) >= LEAST_ROWS
    loadings = analysis.loadings[places]
    return _heat_map("Loadings", analysis.table.columns, headings, loadings.T, is_unsure.T)


@drawing
@checked
def plot_rotated(analysis: TableAnalysis) -> Figure:
    """A heat map of each column's correlation with the rotated components.

    Args:
        analysis: from `analyze_table` with `rotate='varimax'`.

    Returns:
        A Matplotlib figure.
    """
    if analysis.rotated_correlations is None:
        raise EigenfacesError("this analysis has no rotation. Make it with `rotate='varimax'`.")
    correlations = np.nan_to_num(analysis.rotated_correlations[:_MOST_COMPONENTS].T)
    headings = [f"RC{at + 1}" for at in range(correlations.shape[1])]
    title = f"Correlations after {analysis.rotation}"
    is_unsure = np.zeros(correlations.shape, bool)
    return _heat_map(title, analysis.table.columns, headings, correlations, is_unsure)


def _heat_map(
    title: str, names: Sequence[str], headings: list[str], values: Matrix, is_unsure: Array
) -> Figure:
    kept = np.sort(np.argsort(-np.abs(values).max(axis=1), kind="stable")[:_MOST_COLUMNS])
    notes = [f"the {len(kept)} weightiest columns"] if len(kept) < len(values) else []
    notes += ["in brackets: the sign is not stable"] if is_unsure[kept].any() else []
    reach = np.abs(values).max()
    figure = new_figure(title, 3.6 + 0.62 * len(headings), 1.7 + 0.32 * len(kept))
    axes = figure.add_subplot()
    colours = axes.imshow(values[kept], cmap=DIVERGING, vmin=-reach, vmax=reach, aspect="auto")
    figure.colorbar(colours, shrink=0.8)
    axes.set_title("; ".join(notes), fontsize=9, color=FAINT, wrap=True)
    axes.set_xticks(range(len(headings)), headings, fontsize=9)
    axes.set_yticks(range(len(kept)), [literal(names[at], 36) for at in kept], fontsize=9)
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    for (row, column), value in np.ndenumerate(values[kept]):
        text = f"({value:.2f})" if is_unsure[kept[row], column] else f"{value:.2f}"
        colour = "white" if abs(value) > 0.6 * reach else INK
        axes.text(
            column, row, text, ha="center", va="center", fontsize=8, color=colour, in_layout=False
        )
    return figure
