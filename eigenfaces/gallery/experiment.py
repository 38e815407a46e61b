"""Charts of a recognition experiment."""

import math
from collections import defaultdict
from dataclasses import replace

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from eigenfaces.errors import EigenfacesError
from eigenfaces.evaluation.results import Experiment, Result
from eigenfaces.gallery.mosaic import mosaic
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
        series[str(replace(result.recipe, components=None))].append(result)
    return series


def plot_accuracy(experiment: Experiment) -> Figure:
    """Accuracy against k where several were tried, else a bar a method, with 95% intervals."""
    series = _by_method(experiment)
    title = f"Accuracy with 95% intervals, {literal(experiment.settings['protocol'], 24)}"
    if len(series) == len(experiment.results):
        return _accuracy_bars(experiment, title)
    if experiment.control is not None:
        series["border only"] = [experiment.control]
    return _accuracy_curves(series, title)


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


def _accuracy_curves(series: dict[str, list[Result]], title: str) -> Figure:
    figure, axes = new_chart(title, "components", "accuracy")
    handles = []
    for index, results in enumerate(series.values()):
        style = look(index)
        if results[0].recipe.components is None:
            handles.append(axes.axhline(results[0].accuracy, color=style["color"], linestyle="--"))
            axes.axhspan(*results[0].interval, color=style["color"], alpha=0.07, linewidth=0)
            continue
        counts, accuracies, low, high = np.array(
            sorted((r.recipe.components or 0, r.accuracy, *r.interval) for r in results)
        ).T
        handles += axes.plot(counts, accuracies, markersize=4, **style)
        add_band(axes, counts, low, high, style["color"])
    axes.xaxis.set_major_locator(whole_ticks())
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    add_legend(figure, handles, list(series))
    return figure


def plot_cmc(experiment: Experiment) -> Figure:
    """How often the true class is among the first names: each method at its best k."""
    figure, axes = new_chart(
        "Cumulative match characteristic", "rank", "probes named within the rank"
    )
    results = best_of_each_method(experiment)
    handles = []
    for index, result in enumerate(results):
        shares = result.rank_accuracies
        handles += axes.plot(np.arange(len(shares)) + 1, shares, markersize=4, **look(index))
    axes.set_ylim(top=1.003)
    axes.xaxis.set_major_locator(whole_ticks())
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    add_legend(figure, handles, [result.name for result in results])
    return figure


def plot_roc(experiment: Experiment) -> Figure:
    """For an open set: enrolled probes accepted, and rightly named, against strangers accepted."""
    results = best_of_each_method(experiment)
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
    add_legend(figure, handles, [result.name for result in results])
    return figure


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
        images.to_8_bit(),
        list(zip(images.require_labels(), images.names, strict=True)),
        columns=len(picked),
        row_titles=["probe", "wrong match", "right match"],
    )
