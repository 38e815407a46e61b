"""Charts of a subspace: its spectrum, and scatters of its scores."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.offsetbox import AnnotationBbox, OffsetImage
from matplotlib.patheffects import withStroke
from matplotlib.ticker import PercentFormatter

from eigenfaces.data.imageset import ImageSet, Loadable
from eigenfaces.data.labels.classes import classes_of, members_of
from eigenfaces.gallery.figures.eigenimages import component_name
from eigenfaces.gallery.settings import drawing
from eigenfaces.gallery.style import (
    COLOURS,
    FAINT,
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
from eigenfaces.model.model import Model, codec_of
from eigenfaces.pca.subspace import Subspace
from eigenfaces.support.arrays import Matrix
from eigenfaces.tables.analysis import TableAnalysis
from eigenfaces.tables.model import TableModel

MOST_POINTS = 5000
_MOST_FITTED_POINTS = 400
MOST_IN_LEGEND = 40
HALO = [withStroke(linewidth=2.5, foreground="white")]


@drawing
def plot_scree(space: Subspace | Model | TableModel | TableAnalysis) -> Figure:
    """Each component's share of the variance, and the running total.

    Args:
        space: a `Subspace`, a model, or a table's analysis, which also gets its noise line and its
            95% intervals.

    Returns:
        The figure.
    """
    analysis = space if isinstance(space, TableAnalysis) else None
    if not isinstance(space, Subspace):
        space = codec_of(space).space if isinstance(space, Model) else space.space
    figure = new_figure("Explained variance", 9, 3.8)
    each, total = figure.subplots(1, 2)
    styled(each, "component", "share of the variance")
    styled(total, "components kept", "cumulative share")
    ratios, numbers = space.variance_ratios, np.arange(1, space.n_components + 1)
    few, running = len(numbers) <= 40, ratios.cumsum()
    if few:
        each.bar(numbers, ratios, color=COLOURS[0])
    else:
        each.plot(numbers, ratios, color=COLOURS[0])
        each.set_yscale("log")
    if analysis is not None:
        _add_noise(each, analysis, few)
    each.yaxis.set_major_formatter(lambda share, _: f"{100 * share:.3g}%")
    each.yaxis.set_minor_formatter(lambda *_: "")
    total.plot(numbers, running, color=COLOURS[1], marker="o" if few else None, markersize=4)
    total.set_ylim(0, 1.03)
    total.yaxis.set_major_formatter(PercentFormatter(1))
    reached = {
        int(np.searchsorted(running, share)): share
        for share in (0.5, 0.8, 0.95)
        if share <= running[-1]
    }
    for at, share in reached.items():
        total.plot(at + 1, running[at], "o", color=INK, markersize=4)
        is_late = at > 0.7 * len(numbers)
        total.annotate(
            f"{share:.0%} by k = {at + 1}",
            (at + 1, running[at]),
            (0 if is_late else 7, -15 if is_late else -11),
            textcoords="offset points",
            ha="right" if is_late else "left",
            fontsize=9,
            path_effects=HALO,
        )
    for axes in (each, total):
        axes.xaxis.set_major_locator(whole_ticks())
    return figure


def _add_noise(axes: Axes, analysis: TableAnalysis, has_bars: bool) -> None:
    space, count = analysis.space, analysis.suggested_components
    numbers = np.arange(1, space.n_components + 1)
    low, high = analysis.variance_intervals.T / space.total_variance
    for bar in axes.patches[count:]:
        bar.set_facecolor("#b9cfdc")
    noise = analysis.noise_variances / space.total_variance
    marker = "." if has_bars else None
    axes.plot(numbers, noise, color=COLOURS[1], linestyle="--", marker=marker, label="noise")
    if has_bars and np.isfinite(high).any():
        axes.vlines(numbers, low, high, color=INK, linewidth=0.9, label="95% interval")
    elif not has_bars:
        add_band(axes, numbers, low, high, COLOURS[0])
    axes.legend(
        title=f"{count or 'none'} above noise", frameon=False, fontsize=9, loc="upper right"
    )


def plane(
    space: Subspace, scores: Matrix, title: str, places: Sequence[int] = (0, 1)
) -> tuple[Figure, Axes, Matrix]:
    """Axes for two components, and the (n, 2) points to put on them."""
    places = [at for at in places if at < space.n_components]
    names = [component_name(at, space.variance_ratios[at]) for at in places]
    figure, axes = new_chart(
        title, names[0], names[-1] if len(names) > 1 else "no second component", 7.4, 5.4
    )
    return figure, axes, on_plane(scores, places)


def on_plane(scores: Matrix, places: Sequence[int]) -> Matrix:
    """Two columns of (n, k) scores. Where there is one component, the second is 0."""
    return np.pad(scores[:, places], ((0, 0), (0, 2 - len(places))))


def scatter_by_class(
    figure: Figure, axes: Axes, points: Matrix, labels: Sequence[str] | None
) -> None:
    """Each class in its own colour and marker, named in a legend or, if many, at its centre."""
    classes, places = classes_of(labels or [""] * len(points))
    size = float(np.clip(24000 / len(points), 7, 36))
    members = [points[rows] for rows in members_of(places)]
    handles = [
        axes.scatter(dots[:, 0], dots[:, 1], s=size, linewidths=0, alpha=0.8, **look(index))
        for index, dots in enumerate(members)
    ]
    if labels and len(classes) <= MOST_IN_LEGEND:
        add_legend(figure, handles, classes, beside=True)
        for handle in figure.legends[-1].legend_handles:
            handle.set(sizes=[30], alpha=1)  # type: ignore[union-attr]
    elif labels:
        centres = np.array([dots.mean(axis=0) for dots in members])
        _name_points(axes, centres, classes)
        note = f"{len(classes):,} classes, named at their centres where there is room"
        axes.set_title(note, fontsize=9, color=FAINT)


def _apart(points: Matrix, across: float, down: float) -> list[int]:
    """Points, outermost first, that each have a box to themselves, in shares of the whole."""
    shares = (points - points.min(axis=0)) / np.maximum(np.ptp(points, axis=0), 1e-300)
    kept: list[int] = []
    from_middle = np.linalg.norm(shares - np.median(shares, axis=0), axis=1)
    for index in np.argsort(-from_middle, kind="stable"):
        if (np.abs(shares[kept] - shares[index]) >= (across, down)).any(axis=1).all():
            kept.append(int(index))
    return kept


def _name_points(axes: Axes, points: Matrix, names: Sequence[str]) -> None:
    longest = min(20, max(map(len, names)))
    for index in _apart(points, 0.02 + 0.012 * longest, 0.04):
        axes.annotate(
            literal(names[index], 20),
            tuple(points[index]),
            (0, 4),
            textcoords="offset points",
            ha="center",
            fontsize=8,
            color=INK,
            path_effects=HALO,
        )


def _on_first_two(
    model: Model, source: Loadable, title: str
) -> tuple[ImageSet, Figure, Axes, Matrix]:
    images = model.prepare(source)
    sample = images.select(images.spread(_MOST_FITTED_POINTS if model.warp else MOST_POINTS))
    note = f" ({len(sample):,} of {len(images):,})" if len(sample) < len(images) else ""
    return sample, *plane(codec_of(model).space, model.project(sample), title + note)


@drawing
def plot_scatter(model: Model, images: Loadable) -> Figure:
    """The images on the first two components, coloured by class.

    Args:
        model: from `fit`, `train` or `load_model`.
        images: a path, a built-in name, an `ImageSet`, or an (n, h, w) array, alone or paired with
            its n labels.

    Returns:
        The figure.
    """
    sample, figure, axes, points = _on_first_two(model, images, "The first two components")
    scatter_by_class(figure, axes, points, sample.labels)
    return figure


@drawing
def plot_thumbnails(model: Model, images: Loadable) -> Figure:
    """The first two components, with as many of the images in place as fit.

    Args:
        model: from `fit`, `train` or `load_model`.
        images: a path, a built-in name, an `ImageSet`, or an (n, h, w) array, alone or paired with
            its n labels.

    Returns:
        The figure.
    """
    sample, figure, axes, points = _on_first_two(
        model, images, "Images on the first two components"
    )
    axes.scatter(points[:, 0], points[:, 1], s=6, color="#b5b5b5", linewidths=0)
    axes.margins(0.07)
    height, width = sample.pixels.shape[1:3]
    zoom = 28 / max(height, width)
    chosen = _apart(points, (width * zoom + 3) / 400, (height * zoom + 3) / 275)
    for index, picture in zip(chosen, sample.select(chosen).to_8_bit(), strict=True):
        in_colour = np.dstack([picture] * 3) if picture.ndim == 2 else picture
        thumbnail = OffsetImage(in_colour, zoom=zoom)
        axes.add_artist(AnnotationBbox(thumbnail, tuple(points[index]), frameon=False, pad=0))
    return figure
