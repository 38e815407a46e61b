"""The report's line charts, which it draws as SVG in its colours.

PSNR and SSIM are measured at enough values of k for straight lines between them to be true.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from matplotlib.ticker import MaxNLocator

from eigenfaces.data.imageset import ImageSet
from eigenfaces.model.model import Model, codec_of
from eigenfaces.pca.subspace import Subspace
from eigenfaces.reconstruction.measuring import usual_counts
from eigenfaces.reconstruction.metrics import MOST_PSNR
from eigenfaces.reconstruction.quality import CASES, Quality
from eigenfaces.support.arrays import Array, Indices, Vector
from eigenfaces.support.progress import Progress, silent

# How far a line may be expected to stray from its curve: about its own width on a chart.
_TOLERANCES = {"psnr": 0.15, "ssim": 0.005}
# With shapes, each k costs a new fit of every image.
_TOLERANCE_FACTOR_FOR_SHAPES = 2
# Up to so many pixel values, over all images and every k, take a fraction of a second.
_MOST_VALUES_FOR_EVERY_COUNT = 20_000_000
_TICK_STEPS = (1, 2, 5, 10)


@dataclass(frozen=True)
class Curves:
    """Means over the images of each of the `cases`, at each of j rising `counts` of components.

    Attributes:
        lines: for `psnr` and `ssim`, the (j,) means under each line's name. PSNR is infinite
            from the first count at which one of the line's images is rebuilt exactly.
    """

    counts: Indices
    cases: list[str]
    lines: dict[str, dict[str, Vector]]

    @property
    def first_exact_count(self) -> int | None:
        """The fewest components with which some image is rebuilt exactly."""
        is_exact = np.isinf(list(self.lines["psnr"].values())).any(axis=0)
        return int(self.counts[is_exact][0]) if is_exact.any() else None


def measure_curves(model: Model, images: ImageSet, progress: Progress = silent) -> Curves:
    """At every k if that is cheap. Otherwise at round numbers, then wherever a curve bends."""
    most = codec_of(model).space.n_components
    is_cheap = not model.warp and images.pixels.size * most <= _MOST_VALUES_FOR_EVERY_COUNT
    wanted = list(range(1, most + 1)) if is_cheap else usual_counts(most)
    factor = _TOLERANCE_FACTOR_FOR_SHAPES if model.warp else 1
    rounds = []
    while True:
        rounds.append(model.quality(images, wanted, progress=progress))
        curves = _joined(rounds)
        wanted = _middles_of_doubtful_gaps(curves, factor)
        if not wanted:
            return curves


def _joined(rounds: list[Quality]) -> Curves:
    """Measures of the same images at different counts, as one set of curves."""
    counts = np.concatenate([quality.components for quality in rounds])
    order = np.argsort(counts)

    def means(qualities: Iterable[Quality], metric: str, indices: Array) -> Vector:
        values = np.concatenate([getattr(one, metric)[:, indices] for one in qualities])[order]
        # `MOST_PSNR` stands in for infinity, so a mean that included it would be made up.
        has_exact_image = np.logical_or.accumulate((values >= MOST_PSNR).any(axis=1))
        return np.where(has_exact_image, np.inf, values.mean(axis=1))

    by_case = rounds[0].by_case()
    hardest_case = list(by_case)[-1]
    plain_rounds = [quality.plain for quality in rounds if quality.plain is not None]
    lines: dict[str, dict[str, Vector]] = {metric: {} for metric in _TOLERANCES}
    for metric, named in lines.items():
        for case, indices in by_case.items():
            named[f"{CASES[case]} ({len(indices):,})"] = means(rounds, metric, indices)
        if plain_rounds:
            name = f"{CASES[hardest_case]}, by plain PCA"
            named[name] = means(plain_rounds, metric, by_case[hardest_case])
    return Curves(counts[order], list(by_case), lines)


def _middles_of_doubtful_gaps(curves: Curves, factor: float) -> list[int]:
    starts, ends = curves.counts[:-1], curves.counts[1:]
    is_doubtful = np.zeros(len(starts), bool)
    for metric, tolerance in _TOLERANCES.items():
        for values in curves.lines[metric].values():
            is_doubtful |= _chord_errors(curves.counts, values) > factor * tolerance
    has_room = ends - starts > 1
    middles = (starts + ends) // 2
    return [int(middle) for middle in middles[is_doubtful & has_room]]


def _chord_errors(counts: Indices, values: Vector) -> Vector:
    """How far the straight line over each gap may lie from the curve: |f''| · width² / 8."""
    errors = np.zeros(len(counts) - 1)
    finite_count = int(np.isfinite(values).sum())
    if finite_count < 3:
        # Too few points to show a bend.
        errors[:finite_count] = np.inf
        return errors
    widths = np.diff(counts[:finite_count])
    slopes = np.diff(values[:finite_count]) / widths
    inner_bends = 2 * np.abs(np.diff(slopes)) / (widths[:-1] + widths[1:])
    bends = np.pad(inner_bends, 1)
    sharper_end = np.maximum(bends[:-1], bends[1:])
    errors[: len(widths)] = sharper_end * widths**2 / 8
    # The gap in which the curve becomes infinite, if it does.
    errors[len(widths) : finite_count] = np.inf
    return errors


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
