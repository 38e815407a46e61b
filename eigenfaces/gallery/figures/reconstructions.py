"""Images beside their reconstructions, and the quality of those at each number of components."""

import warnings
from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure

from eigenfaces.appearance.learning import LEAST_IMAGES
from eigenfaces.data.imageset import ImageSet, Loadable, without_surroundings
from eigenfaces.data.labels.classes import classes_of, rank_in_class
from eigenfaces.errors import EigenfacesError, EigenfacesWarning, counted
from eigenfaces.gallery.figures.sheets import captions_of
from eigenfaces.gallery.mosaic import Row, coloured, evenly, mosaic
from eigenfaces.gallery.settings import drawing
from eigenfaces.gallery.style import (
    FAINT,
    SEQUENTIAL,
    add_band,
    add_legend,
    look,
    new_figure,
    styled,
    whole_ticks,
)
from eigenfaces.model.model import Model, codec_of
from eigenfaces.model.training import fit
from eigenfaces.reconstruction import metrics
from eigenfaces.reconstruction.codecs import PlainCodec, rebuilt
from eigenfaces.reconstruction.measuring import usual_counts
from eigenfaces.reconstruction.metrics import MOST_PSNR
from eigenfaces.reconstruction.quality import CASES, Quality
from eigenfaces.support.arrays import Array
from eigenfaces.support.files import Record

_ERROR_REACH = 0.25
_ROW = 8
_METRICS = {
    "psnr": "PSNR (dB)",
    "ssim": "SSIM",
    "mse": "MSE",
    "explained_variance": "explained variance",
}
_MOST_TO_REFIT = 400
# Fewer classes than this are kinds, such as digits, and not people.
_LEAST_PEOPLE = 12


def _decibels(images: ImageSet, others: ImageSet) -> list[str]:
    black, white = images.value_range
    values = metrics.psnr(metrics.mse(images.pixels, others.pixels), white - black)
    return [f"{value:.1f} dB" if value < MOST_PSNR else "exact" for value in values]


def _originals(images: ImageSet) -> Row:
    return Row(images.to_8_bit(), captions_of(images), "original")


def _copies(images: ImageSet, copies: ImageSet, title: str = "") -> Row:
    return Row(copies.to_8_bit(), _decibels(images, copies), title)


def _sample(model: Model, source: Loadable, count: int) -> ImageSet:
    images = model.prepare(source)
    return images.select(images.spread(count))


def _training_note(model: Model, images: ImageSet) -> str:
    return " (training images)" if model.seen.includes(images.matrix).all() else ""


@drawing
def plot_reconstructions(model: Model, images: Loadable, n_components: int | None = None) -> Figure:
    """Up to 8 originals above their reconstructions.

    Args:
        model: from `fit`, `train` or `load_model`.
        images: a path, a built-in name, an `ImageSet`, or an (n, h, w) array, alone or paired with
            its n labels.
        n_components: how many to rebuild from. By default all or, where those would lose nothing,
            enough for 95% of the variance.

    Returns:
        The figure.
    """
    sample, shares = _sample(model, images, _ROW), model.space.variance_ratios.cumsum()
    if n_components is None and shares[-1] > 1 - 1e-9:
        n_components = int(np.searchsorted(shares, 0.95)) + 1
    copies = model.reconstruct(sample, n_components)
    count = n_components or model.space.n_components
    rows = [_originals(sample), _copies(sample, copies, f"k = {count}")]
    return mosaic("Originals and their reconstructions" + _training_note(model, sample), rows)


@drawing
def plot_ladders(model: Model, images: Loadable, components: Sequence[int] | None = None) -> Figure:
    """Up to 5 images, each rebuilt from more and more components.

    Args:
        model: from `fit`, `train` or `load_model`.
        images: a path, a built-in name, an `ImageSet`, or an (n, h, w) array, alone or paired with
            its n labels.
        components: the numbers of components, of which up to 8 are shown. By default round numbers
            up to the model's.

    Returns:
        The figure.
    """
    sample = _sample(model, images, 5)
    asked = [] if components is None else list(components)
    counts = asked or usual_counts(model.space.n_components)
    counts = [counts[at] for at in evenly(len(counts), _ROW)]
    columns = [*(_copies(sample, model.reconstruct(sample, k)) for k in counts), _originals(sample)]
    rows = [
        Row([column.tiles[at] for column in columns], [column.captions[at] for column in columns])
        for at in range(len(sample))
    ]
    return mosaic(
        "Rebuilt from more and more components" + _training_note(model, sample),
        rows,
        column_titles=[*(f"k = {count}" for count in counts), "original"],
    )


@drawing
def plot_extremes(
    model: Model, best: ImageSet, worst: ImageSet, n_components: int, title: str = "images"
) -> Figure:
    """The best and the worst reconstructions, with maps of their errors.

    Args:
        model: from `fit`, `train` or `load_model`.
        best: the images for the left side, as `model.prepare` gives them.
        worst: those for the right side.
        n_components: how many to rebuild from.
        title: the words after “Best and worst”, by default `images`.

    Returns:
        The figure.
    """
    reach = _ERROR_REACH * (best.value_range[1] - best.value_range[0])

    def rows_of(images: ImageSet) -> list[Row]:
        copies = model.reconstruct(images, n_components)
        errors = np.abs(copies.pixels - images.pixels)
        maps = coloured(errors.mean(axis=3) if errors.ndim == 4 else errors, SEQUENTIAL, 0, reach)
        return [
            Row(images.to_8_bit(), images.names, "original"),
            _copies(images, copies, f"k = {n_components}"),
            Row(maps, title="error"),
        ]

    rows = [
        Row([*left.tiles, *right.tiles], [*left.captions, *right.captions], left.title)
        for left, right in zip(rows_of(best), rows_of(worst), strict=True)
    ]
    return mosaic(
        f"Best and worst {title}",
        rows,
        column_titles=["best"] * len(best) + ["worst"] * len(worst),
        scale=(SEQUENTIAL, 0, reach, {0: "error 0", reach: f"{reach:.3g} or more"}),
    )


@drawing
def plot_quality(quality: Quality) -> Figure:
    """PSNR, SSIM, MSE and explained variance against k, for each case, with one sd of spread.

    Args:
        quality: what `model.quality` returned.

    Returns:
        The figure.
    """
    figure, handles = new_figure("Reconstruction quality (mean ± sd over images)", 9, 6.4), {}
    cases = quality.by_case()
    curves = {case: quality.curve(indices) for case, indices in cases.items()}
    for axes, (metric, title) in zip(figure.subplots(2, 2).flat, _METRICS.items(), strict=True):
        styled(axes, "components", title).xaxis.set_major_locator(whole_ticks())
        for case, indices in cases.items():
            counts, means, spread = _line_of(curves[case], metric)
            style = look(list(CASES).index(case))
            (line,) = axes.plot(counts, means, markersize=4, **style)
            handles[f"{CASES[case]} ({len(indices):,})"] = line
            add_band(axes, counts, means - spread, means + spread, style["color"])
            if quality.plain is not None:
                counts, means, _ = _line_of(quality.plain.curve(indices), metric)
                (line,) = axes.plot(counts, means, color=style["color"], linestyle=":")
                handles[f"{CASES[case]}, plain PCA"] = line
        for target in quality.targets:
            if target.metric == metric:
                axes.axhline(target.target, color=FAINT, linestyle="--", linewidth=0.8)
    add_legend(figure, list(handles.values()), list(handles))
    return figure


def _line_of(curve: Sequence[Record], metric: str) -> list[Array]:
    """The counts of components, and a metric's mean and sd at each."""
    # An exact reconstruction's PSNR is off any useful scale.
    points = [point for point in curve if metric != "psnr" or point["psnr"] < MOST_PSNR]
    keys = "components", metric, f"{metric}_sd"
    return [np.array([point.get(key) or 0 for point in points]) for key in keys]


@drawing
def plot_comparison(model: Model, images: Loadable, n_components: int | None = None) -> Figure:
    """Images that a fit has not seen, rebuilt by plain PCA and by shape and texture, at equal k.

    If the model has seen them all, another is fitted without the last fifth of the classes.

    Args:
        model: one that was fitted with `warp=True`.
        images: a path, a built-in name, an `ImageSet`, or an (n, h, w) array, alone or paired with
            its n labels.
        n_components: how many to rebuild from, by default up to 20.

    Returns:
        The figure.
    """
    if not model.warp:
        raise EigenfacesError("this model holds no shapes. Fit one with `warp=True`.")
    given, count = model.prepare(images), n_components or min(model.space.n_components, 20)
    is_new = ~model.seen.includes(given.matrix)
    if not is_new.any() and len(given) > LEAST_IMAGES:
        is_new = _to_hold_out(given)
        training = given[~is_new]
        # Aligning anew would move the faces from where the held-out ones are.
        pixels = without_surroundings(training[training.spread(_MOST_TO_REFIT)])
        with warnings.catch_warnings(action="ignore", category=EigenfacesWarning):
            model = fit(pixels, max_components=count, warp=True)
        count = model.space.n_components
    candidates = given[is_new] if is_new.any() else given
    sample = candidates[candidates.spread(_ROW)]
    plain = PlainCodec(model.space, given.preparation.shape).truncate(count)
    rows = [
        _originals(sample),
        _copies(sample, rebuilt(plain, sample), "plain PCA"),
        _copies(sample, rebuilt(codec_of(model, count), sample), "shape and texture"),
    ]
    kind = "Held-out" if is_new.any() else "Training"
    return mosaic(f"{kind} images, each drawn from {counted(count, 'number')}", rows)


def _to_hold_out(images: ImageSet) -> Array:
    """The last fifth of many classes, or else the last few images."""
    classes, places = classes_of(images.labels or [""] * len(images))
    if len(classes) >= _LEAST_PEOPLE:
        return np.asarray(places >= len(classes) - len(classes) // 5)
    spare = min(len(images) - LEAST_IMAGES, max(1, len(images) // 5))
    last = np.argsort(rank_in_class(places), kind="stable")[-spare:]
    return np.isin(np.arange(len(images)), last)
