"""Contact sheets of images, and of what became of them."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure

from eigenfaces.data.imageset import ImageSet, Loadable
from eigenfaces.data.loading import load
from eigenfaces.discovery.checkup import Checkup
from eigenfaces.gallery.mosaic import coloured, mosaic
from eigenfaces.gallery.settings import drawing
from eigenfaces.gallery.style import SEQUENTIAL
from eigenfaces.model.model import Model
from eigenfaces.reconstruction import metrics
from eigenfaces.reconstruction.measuring import usual_counts
from eigenfaces.support.arrays import Array

_ROW = 8
_ERROR_REACH = 0.25


def decibels(images: ImageSet, others: ImageSet) -> list[str]:
    black, white = images.value_range
    values = metrics.psnr(metrics.mse(images.pixels, others.pixels), white - black)
    return [f"{value:.1f} dB" if value < metrics.MOST_PSNR else "exact" for value in values]


def captions_of(images: ImageSet) -> Sequence[str]:
    """Each image's class or, where that would tell none apart, its name."""
    return images.labels if images.labels and len(images.classes) > 1 else images.names


@drawing
def plot_samples(images: Loadable, count: int = 40) -> Figure:
    """Some images of each class."""
    images = load(images)
    sample = images.select(images.spread(count))
    return mosaic(
        f"{len(sample)} of {len(images):,} images",
        sample.to_8_bit(),
        captions_of(sample),
        columns=min(10, len(sample)),
    )


@drawing
def plot_reconstructions(model: Model, images: Loadable, n_components: int | None = None) -> Figure:
    """Originals above their reconstructions.

    By default from all components or, where those would lose nothing, from 95% of the variance.
    """
    sample, shares = _sample(model, images, _ROW), model.space.variance_ratios.cumsum()
    if n_components is None and shares[-1] > 1 - 1e-9:
        n_components = int(np.searchsorted(shares, 0.95)) + 1
    rebuilt = model.reconstruct(sample, n_components)
    return mosaic(
        "Originals and their reconstructions" + _flattery(model, sample),
        [*sample.to_8_bit(), *rebuilt.to_8_bit()],
        [*captions_of(sample), *decibels(sample, rebuilt)],
        columns=len(sample),
        row_titles=["original", f"k = {n_components or model.space.n_components}"],
    )


def _sample(model: Model, source: Loadable, count: int) -> ImageSet:
    images = model.prepare(source)
    return images.select(images.spread(count))


def _flattery(model: Model, images: ImageSet) -> str:
    return " (training images)" if model.seen.includes(images).all() else ""


@drawing
def plot_ladders(model: Model, images: Loadable, components: Sequence[int] | None = None) -> Figure:
    """A few images, each rebuilt from more and more components."""
    sample = _sample(model, images, 5)
    counts = list(components or usual_counts(model.space.n_components))
    counts = [
        counts[at] for at in np.unique(np.linspace(0, len(counts) - 1, _ROW).round().astype(int))
    ]
    rungs = [model.reconstruct(sample, count) for count in counts]
    tiles = np.stack([column.to_8_bit() for column in (*rungs, sample)], axis=1)
    captions = zip(*(decibels(sample, rung) for rung in rungs), captions_of(sample), strict=True)
    return mosaic(
        "Rebuilt from more and more components" + _flattery(model, sample),
        tiles.reshape(-1, *tiles.shape[2:]),
        [caption for row in captions for caption in row],
        columns=len(counts) + 1,
        column_titles=[*(f"k = {count}" for count in counts), "original"],
    )


@drawing
def plot_extremes(
    model: Model, best: ImageSet, worst: ImageSet, n_components: int, title: str = "images"
) -> Figure:
    """The best and the worst reconstructions, with maps of their errors."""
    black, white = best.value_range
    reach = _ERROR_REACH * (white - black)
    rows: list[list[Array | None]] = [[], [], []]
    captions: list[list[str]] = [[], []]
    for images in (best, worst):
        rebuilt = model.reconstruct(images, n_components)
        errors = np.abs(rebuilt.pixels - images.pixels)
        maps = coloured(errors.mean(axis=3) if errors.ndim == 4 else errors, SEQUENTIAL, 0, reach)
        for row, tiles in zip(rows, (images.to_8_bit(), rebuilt.to_8_bit(), maps), strict=True):
            row.extend(tiles)
        captions[0] += images.names
        captions[1] += decibels(images, rebuilt)
    return mosaic(
        f"Best and worst {title}",
        [tile for row in rows for tile in row],
        captions[0] + captions[1],
        columns=len(best) + len(worst),
        row_titles=["original", f"k = {n_components}", "error"],
        column_titles=["best"] * len(best) + ["worst"] * len(worst),
        scale=(SEQUENTIAL, 0, reach, {0: "error 0", reach: f"{reach:.3g} or more"}),
    )


@drawing
def plot_checkup(checkup: Checkup) -> Figure:
    """The images to look at twice: outliers, identical ones, and those alone in their class."""
    images, alone = checkup.images, set(checkup.single_image_classes)

    def first_two(groups: list[list[int]]) -> list[tuple[int, str]]:
        return [(index, f"group {n}") for n, group in enumerate(groups, 1) for index in group[:2]]

    groups = {
        "samples": [(index, "") for index in images.spread(_ROW)],
        "farthest": [(index, f"{far:.1f} x median") for index, far in checkup.outliers],
        "misfiled?": [(at, f"like {label}") for at, label in checkup.misfiled or ()],
        "two labels": first_two(checkup.conflicts),
        "identical": first_two(checkup.duplicates),
        "alone in class": [
            (index, label) for index, label in enumerate(images.labels or ()) if label in alone
        ],
    }
    tiles: list[Array | None] = []
    captions, titles = [], []
    for title, entries in groups.items():
        for start in range(0, min(len(entries), 3 * _ROW), _ROW):
            row = entries[start : start + _ROW]
            titles.append("" if start else title)
            pictures, gaps = images.select([index for index, _ in row]).to_8_bit(), _ROW - len(row)
            tiles += [*pictures, *[None] * gaps]
            captions += [[images.names[index], note] for index, note in row] + [[""]] * gaps
    return mosaic(
        f"Check-up of {len(images):,} images", tiles, captions, columns=_ROW, row_titles=titles
    )
