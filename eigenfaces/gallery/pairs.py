"""Figures of an experiment on pairs."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from eigenfaces.evaluation.pairs.results import PairExperiment, PairResult
from eigenfaces.gallery.mosaic import mosaic, tiles_that_fit
from eigenfaces.gallery.series import looks
from eigenfaces.gallery.settings import drawing
from eigenfaces.gallery.style import FAINT, add_legend, literal, new_chart
from eigenfaces.text.names import stem_of

_ROW = 8


@drawing
def plot_pair_roc(experiment: PairExperiment) -> Figure:
    """Same pairs accepted against different pairs accepted, for each method."""
    figure, axes = new_chart(
        "Pairs: ROC", "different pairs accepted", "same pairs accepted", 5.4, 5.4
    )
    axes.plot((0, 1), (0, 1), color=FAINT, linewidth=0.8, linestyle=":")
    handles = [
        axes.plot(own.roc.false_accept, own.roc.accepted, style["linestyle"], color=style["color"])[
            0
        ]
        for own, style in zip(experiment.results, looks(experiment.results), strict=True)
    ]
    axes.set(xlim=(0, 1), ylim=(0, 1.01))
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(PercentFormatter(1))
    add_legend(figure, handles, [f"{own.name} (area {own.auc:.3f})" for own in experiment.results])
    return figure


@drawing
def plot_worst_pairs(experiment: PairExperiment, result: PairResult | None = None) -> Figure:
    """The same pairs that looked least alike, and the different ones that looked most alike.

    Each pair is a column. By default they are the best method's.
    """
    result = result or experiment.best
    row_titles = ["one person,", "far apart", "two people,", "close"]
    columns = tiles_that_fit(_ROW, row_titles)
    margins, tiles, captions = result.distances - result.thresholds, [], []
    for is_same in (True, False):
        among = np.flatnonzero((result.is_same == is_same) & ~np.isnan(margins))
        worst = among[np.argsort(-margins[among] if is_same else margins[among])][:columns]
        gaps = columns - len(worst)
        for side in (0, 1):
            images = experiment.images.select(experiment.photos[worst, side])
            tiles += [*images.to_8_bit(), *[None] * gaps]
            captions += [*map(stem_of, images.names), *[""] * gaps]
    return mosaic(
        f"The worst pairs of {literal(result.name)}",
        tiles,
        captions,
        columns=columns,
        row_titles=row_titles,
    )
