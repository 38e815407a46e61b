"""Charts of a table's components."""

import numpy as np
from matplotlib.figure import Figure

from eigenfaces.gallery.charts import HALO, name_points, plane, scatter_by_class
from eigenfaces.gallery.settings import drawing
from eigenfaces.gallery.style import DIVERGING, FAINT, INK, literal, new_figure
from eigenfaces.tables.analysis import TableAnalysis

_MOST_NAMED_ROWS = 60
_MOST_ARROWS = 12
_MOST_COLUMNS, _MOST_COMPONENTS = 40, 10


@drawing
def plot_table_scatter(analysis: TableAnalysis) -> Figure:
    """The rows on the first two components, coloured by label and named where they are few."""
    return _rows(analysis, "Rows on the first two components")


def _rows(analysis: TableAnalysis, title: str) -> Figure:
    figure, axes, points = plane(analysis.space, analysis.scores, title)
    axes.axhline(0, color=FAINT, linewidth=0.6)
    axes.axvline(0, color=FAINT, linewidth=0.6)
    axes.margins(0.12)
    scatter_by_class(figure, axes, points, analysis.table.labels)
    if len(points) <= _MOST_NAMED_ROWS:
        name_points(axes, points, analysis.table.rows)
    return figure


@drawing
def plot_biplot(analysis: TableAnalysis) -> Figure:
    """The rows, with an arrow for the loadings of each of the weightiest columns."""
    arrows = np.pad(analysis.loadings[:2].T, ((0, 0), (0, 2 - len(analysis.loadings[:2]))))
    longest = np.argsort(-np.linalg.norm(arrows, axis=1), kind="stable")[:_MOST_ARROWS]
    which = f"the {len(longest)} longest loadings" if len(longest) < len(arrows) else "loadings"
    figure = _rows(analysis, f"Biplot: rows, and {which} to a common scale")
    axes, reach = figure.axes[0], np.abs(analysis.scores[:, :2]).max()
    arrows = arrows * 0.75 * reach / np.abs(arrows).max()
    placed: list[tuple[float, float]] = []
    for column in longest:
        x, y = arrows[column]
        axes.annotate(
            "",
            (x, y),
            (0, 0),
            arrowprops={"arrowstyle": "->", "color": INK, "shrinkA": 0, "shrinkB": 0},
        )
        name = literal(analysis.table.columns[column], 40)
        # A name steps outwards until it is clear of the earlier ones.
        step = np.copysign(0.07 * reach, y)
        y += step * 0.7
        while any(
            abs(x - px) < 0.03 * reach * len(name) and abs(y - py) < 0.069 * reach
            for px, py in placed
        ):
            y += step
        placed.append((x, y))
        axes.text(
            x, y, name, ha="center", va="center", fontsize=9, fontstyle="italic", path_effects=HALO
        )
    axes.update_datalim(placed)
    axes.set_aspect("equal", adjustable="datalim")
    axes.autoscale_view()
    return figure


@drawing
def plot_loadings(analysis: TableAnalysis) -> Figure:
    """A heat map of each column's weight in each component."""
    loadings = analysis.loadings[:_MOST_COMPONENTS].T
    kept = np.sort(np.argsort(-np.abs(loadings).max(axis=1), kind="stable")[:_MOST_COLUMNS])
    title = "Loadings" + (
        f" of the {len(kept)} weightiest columns" if len(kept) < len(loadings) else ""
    )
    loadings, reach = loadings[kept], np.abs(loadings).max()
    figure = new_figure(title, 3.6 + 0.62 * loadings.shape[1], 1.5 + 0.32 * len(kept))
    axes = figure.add_subplot()
    figure.colorbar(
        axes.imshow(loadings, cmap=DIVERGING, vmin=-reach, vmax=reach, aspect="auto"), shrink=0.8
    )
    shares = zip(analysis.names[:_MOST_COMPONENTS], analysis.space.variance_ratios, strict=False)
    axes.set_xticks(
        range(loadings.shape[1]), [f"{name}\n{share:.1%}" for name, share in shares], fontsize=9
    )
    axes.set_yticks(
        range(len(kept)), [literal(analysis.table.columns[at], 36) for at in kept], fontsize=9
    )
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    for (row, column), value in np.ndenumerate(loadings):
        colour = "white" if abs(value) > 0.6 * reach else INK
        axes.text(column, row, f"{value:.2f}", ha="center", va="center", fontsize=8, color=colour)
    return figure
