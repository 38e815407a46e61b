"""Charts of a recognition experiment."""

import math
from collections import defaultdict
from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from eigenfaces.errors import EigenfacesError, require_choice
from eigenfaces.evaluation.comparison import Experiment
from eigenfaces.evaluation.export.sweeps import Axis, along, as_number, scale_name, swept
from eigenfaces.evaluation.results import Result, name_of
from eigenfaces.gallery.mosaic import mosaic
from eigenfaces.gallery.settings import drawing
from eigenfaces.gallery.style import (
    COLOURS,
    INK,
    add_band,
    add_legend,
    literal,
    look,
    new_chart,
    new_figure,
    styled,
    whole_ticks,
)

_DASHES = ("-", "--", "-.", ":")
_MOST_TICKS = 50
_MOST_CONFUSED = 200
_MOST_MISTAKES = 8


def best_of_each_method(experiment: Experiment) -> list[Result]:
    return [
        max(results, key=lambda result: result.accuracy)
        for results in _by_method(experiment).values()
    ]


def _by_method(experiment: Experiment) -> dict[str, list[Result]]:
    series = defaultdict(list)
    for result in experiment.results:
        series[name_of(result, replace(result.recipe, components=None))].append(result)
    return series


def _full_name(experiment: Experiment, result: Result) -> str:
    return ", ".join([result.name, *(getattr(result, key) for key in experiment.conditions)])


@drawing
def plot_accuracy(experiment: Experiment, against: str | None = None) -> Figure:
    """Accuracy with 95% intervals: a curve for each method if something was swept, else a bar.

    `against` is `degrade`, `protocol`, `components`, `drop-first` or `distance`. By default it is
    the first of those that was swept.
    """
    axes = {axis.name: axis for axis in swept(experiment.results)}
    title = f"Accuracy with 95% intervals, {literal(experiment.settings['protocol'], 24)}"
    if against is not None:
        require_choice("against", against, axes)
    if not axes:
        return _accuracy_bars(experiment, title)
    return _accuracy_curves(experiment, axes[against or next(iter(axes))], title)


def _accuracy_bars(experiment: Experiment, title: str) -> Figure:
    bars = [(result.name, result, COLOURS[0]) for result in experiment.results]
    if experiment.control is not None:
        bars.append(("border only", experiment.control, "#aaaaaa"))
    figure, axes = new_chart(title, "accuracy", "", 7, 1.4 + 0.42 * len(bars))
    for row, (_, result, colour) in enumerate(bars):
        low, high = result.interval
        axes.barh(row, result.accuracy, 0.6, color=colour)
        axes.plot((low, high), (row, row), color=INK)
        axes.text(high + 0.012, row, f"{result.accuracy:.1%}", va="center", fontsize=9)
    axes.set_yticks(range(len(bars)), [literal(name) for name, _, _ in bars])
    axes.set(xlim=(0, 1.13), xticks=np.linspace(0, 1, 6), ylim=(len(bars) - 0.5, -0.5))
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.grid(False, axis="y")
    return figure


def _accuracy_curves(experiment: Experiment, axis: Axis, title: str) -> Figure:
    series = along(axis, experiment.results)
    if experiment.control is not None:
        series["border only"] = {None: experiment.control}
    places = list(dict.fromkeys(at for row in series.values() for at in row if at is not None))
    # Each kind of damage has a scale, and so a panel, of its own.
    scales = list(dict.fromkeys(scale_name(axis, place) for place in places))
    figure = new_figure(title, 3.2 + 3.2 * len(scales))
    panels = figure.subplots(1, len(scales), sharey=True, squeeze=False)[0]
    for axes, scale in zip(panels, scales, strict=True):
        own = [place for place in places if scale_name(axis, place) == scale]
        xs = _x_places(styled(axes, scale, "accuracy" if axes is panels[0] else ""), own)
        handles = [_curve(axes, xs, row, look(index)) for index, row in enumerate(series.values())]
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    add_legend(figure, handles, list(series))
    return figure


def _x_places(axes: Axes, places: list[Any]) -> dict[Any, float]:
    numbers = [number for number in map(as_number, places) if number is not None]
    if len(numbers) < len(places):
        axes.set_xticks(range(len(places)), [literal(str(place)) for place in places])
        return {place: at for at, place in enumerate(places)}
    if all(number.is_integer() for number in numbers):
        axes.xaxis.set_major_locator(whole_ticks())
    return dict(zip(places, numbers, strict=True))


def _curve(
    axes: Axes, xs: dict[Any, float], row: dict[Any, Result], style: dict[str, Any]
) -> Artist:
    if None in row:
        axes.axhspan(*row[None].interval, color=style["color"], alpha=0.07, linewidth=0)
        line = axes.axhline(row[None].accuracy, color=style["color"], linestyle="--")
        if len(row) == 1:
            return line
    points = sorted((xs[at], own.accuracy, *own.interval) for at, own in row.items() if at in xs)
    across, accuracies, low, high = np.reshape(points, (-1, 4)).T
    add_band(axes, across, low, high, style["color"])
    return axes.plot(across, accuracies, markersize=4, **style)[0]


@drawing
def plot_cmc(experiment: Experiment) -> Figure:
    """How often the true class is among the first names: each method at its best k."""
    figure, axes = new_chart(
        "Cumulative match characteristic", "rank", "probes named within the rank"
    )
    results = [result for result in best_of_each_method(experiment) if result.has_scores]
    if not results:
        raise EigenfacesError("ranks need scores, and no method here gives any.")
    handles = []
    for index, result in enumerate(results):
        shares = result.rank_accuracies
        handles += axes.plot(np.arange(len(shares)) + 1, shares, markersize=4, **look(index))
    axes.set_ylim(top=1.003)
    axes.xaxis.set_major_locator(whole_ticks())
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    add_legend(figure, handles, [_full_name(experiment, result) for result in results])
    return figure


@drawing
def plot_roc(experiment: Experiment) -> Figure:
    """For an open set: enrolled probes accepted, and rightly named, against strangers accepted."""
    results = [result for result in best_of_each_method(experiment) if result.open_set]
    curves = [result.open_set for result in results if result.open_set is not None]
    if not curves:
        raise EigenfacesError("an ROC curve needs strangers. Give `open_set=` or `strangers=`.")
    figure = new_figure("Open-set recognition", 9, 4.2)
    for axes, field, title in zip(
        figure.subplots(1, 2),
        ("accepted", "identified"),
        ("enrolled probes accepted (ROC)", "accepted and rightly named"),
        strict=True,
    ):
        styled(axes, "strangers accepted", title)
        handles = [
            axes.step(
                curve.false_accept,
                getattr(curve, field),
                where="post",
                linestyle=_DASHES[index % len(_DASHES)],
                color=look(index)["color"],
            )[0]
            for index, curve in enumerate(curves)
        ]
        axes.set_xscale("symlog", linthresh=0.01, linscale=0.4)
        axes.set(xlim=(0, 1), ylim=(0, 1.02))
        axes.set_xticks([0, 0.01, 0.1, 1], ["0", "1%", "10%", "100%"])
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    add_legend(figure, handles, [_full_name(experiment, result) for result in results])
    return figure


@drawing
def plot_confusion(result: Result) -> Figure:
    """Which class each class was taken for. Of over 200, those with the most mistakes."""
    classes, counts = result.confusion()
    kept = np.sort(np.argsort(np.diag(counts) - counts.sum(axis=1), kind="stable")[:_MOST_CONFUSED])
    note = f" ({len(kept)} of {len(classes):,} classes)" if len(kept) < len(classes) else ""
    shares = (counts / np.maximum(1, counts.sum(axis=1, keepdims=True)))[np.ix_(kept, kept)]
    side = float(np.clip(3 + 0.12 * len(kept), 4.8, 8))
    figure, axes = new_chart(
        f"Confusion of {literal(result.name)}{note}", "named as", "true class", side + 1, side
    )
    axes.grid(False)
    drawn = axes.imshow(shares, cmap="Blues", vmin=0, vmax=1, interpolation="nearest")
    figure.colorbar(drawn, shrink=0.7, format=PercentFormatter(1), label="share of the true class")
    ticks = range(0, len(kept), math.ceil(len(kept) / _MOST_TICKS))
    names = [literal(classes[kept[at]], 16) for at in ticks]
    axes.set_xticks(ticks, names, rotation=90 if max(map(len, names)) > 2 else 0, fontsize=8)
    axes.set_yticks(ticks, names, fontsize=8)
    for row, column in np.argwhere(counts) if len(classes) <= 15 else ():
        colour = "white" if shares[row, column] > 0.5 else INK
        count = str(counts[row, column])
        axes.text(column, row, count, ha="center", va="center", fontsize=8, color=colour)
    return figure


@drawing
def plot_mistakes(result: Result) -> Figure:
    """Misnamed probes, each above its wrong match and its right one."""
    mistakes = result.mistakes
    if not len(mistakes):
        raise EigenfacesError(f"{result.name} made no mistakes to show.")
    distinct = mistakes[np.unique(mistakes[:, 0], return_index=True)[1]]
    picked = distinct[np.unique(np.linspace(0, len(distinct) - 1, _MOST_MISTAKES).astype(int))]
    images = result.images.select(picked.T.ravel())
    return mosaic(
        f"Mistakes of {literal(result.name)} ({len(picked)} of {len(mistakes):,})",
        [
            *(result.probes or result.images).select(picked[:, 0]).to_8_bit(),
            *images.to_8_bit()[len(picked) :],
        ],
        list(zip(images.require_labels(), images.names, strict=True)),
        columns=len(picked),
        row_titles=["probe", "wrong match", "right match"],
    )
