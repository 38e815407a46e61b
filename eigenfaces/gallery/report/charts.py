"""Line charts for the report, which draws them as SVG in its own colours."""

from dataclasses import dataclass

import numpy as np
from matplotlib.ticker import MaxNLocator

from eigenfaces.gallery.report.curves import Curves
from eigenfaces.pca.subspace import Subspace
from eigenfaces.support.arrays import Array

_TICK_STEPS = (1, 2, 5, 10)


@dataclass(frozen=True)
class Chart:
    """Lines for the template to draw. Places are in percent of the plot, from its top left."""

    title: str
    x_ticks: list[tuple[float, str]]
    y_ticks: list[tuple[float, str]]
    lines: list[tuple[str, str]]


def scree_charts(space: Subspace) -> list[Chart]:
    numbers, shares = np.arange(1, space.n_components + 1), 100 * space.variance_ratios
    return [
        _chart("Share of the variance, %", numbers, {"each component": shares}),
        _chart("Cumulative share, %", numbers, {"components so far": shares.cumsum()}),
    ]


def quality_charts(curves: Curves) -> list[Chart]:
    return [
        _chart("PSNR, dB", curves.counts, curves.lines["psnr"]),
        _chart("SSIM", curves.counts, curves.lines["ssim"]),
    ]


def _chart(title: str, xs: Array, lines: dict[str, Array]) -> Chart:
    """Each line has a value at each of `xs`, and ends where those stop being finite."""
    values = np.concatenate(list(lines.values()))
    values = values[np.isfinite(values)] if np.isfinite(values).any() else np.zeros(1)
    low, high = values.min().round(6), values.max().round(6)
    x_ticks = MaxNLocator(7, steps=_TICK_STEPS, integer=True).tick_values(0, xs.max())
    y_ticks = MaxNLocator(5, steps=_TICK_STEPS).tick_values(low, high if high > low else low + 0.01)

    def across(x: float) -> float:
        return round(float(np.interp(x, (x_ticks[0], x_ticks[-1]), (0, 100))), 2)

    def down(y: float) -> float:
        return round(float(np.interp(y, (y_ticks[0], y_ticks[-1]), (100, 0))), 2)

    def points(ys: Array) -> str:
        return " ".join(
            f"{across(x)},{down(y)}" for x, y in zip(xs, ys, strict=True) if np.isfinite(y)
        )

    return Chart(
        title,
        [(across(x), f"{x:g}") for x in x_ticks],
        [(down(y), f"{y:.4g}") for y in y_ticks],
        [(name, points(ys)) for name, ys in lines.items()],
    )
