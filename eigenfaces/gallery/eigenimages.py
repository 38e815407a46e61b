"""Pictures of what a model learned."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from eigenfaces.appearance.space import Appearance
from eigenfaces.data.imageset import Loadable, place_of
from eigenfaces.data.loading import load
from eigenfaces.errors import EigenfacesError
from eigenfaces.evaluation.comparison import Experiment
from eigenfaces.gallery.mosaic import is_grey_map, mosaic, signed, tiles_that_fit
from eigenfaces.gallery.settings import drawing
from eigenfaces.gallery.shapes import shape_arrows
from eigenfaces.gallery.style import DIVERGING
from eigenfaces.imaging.levels import to_8_bit
from eigenfaces.model.model import Model, codec_of
from eigenfaces.pca.fit import fit_pca
from eigenfaces.support.arrays import Array, Matrix

_SIGN_SCALE = (-1.0, 1.0, {-1.0: "most negative", 0.0: "0", 1.0: "most positive"})
_BASIS_ROW = 8
_MOST_CLASS_MEANS = 200


def _pictures(model: Model, scores: Matrix, whiten: bool = False) -> Array:
    return model.render(scores, whiten).to_8_bit()


def component_name(index: int, share: float) -> str:
    return f"PC{index + 1} ({share:.1%})"


@drawing
def plot_mean(model: Model) -> Figure:
    """The mean image."""
    return mosaic(
        f"Mean of {model.space.n_samples:,} images",
        [to_8_bit(model.mean_image, model.preparation.value_range)],
    )


def _signed_sheet(
    title: str, images: Array, captions: Sequence[str], cmap: str, **layout: Any
) -> Figure:
    scale = (cmap, *_SIGN_SCALE) if images.ndim == 3 or is_grey_map(cmap) else None
    return mosaic(title, [signed(image, cmap) for image in images], captions, scale=scale, **layout)


@drawing
def plot_eigenimages(model: Model, count: int = 24, cmap: str = DIVERGING) -> Figure:
    """The first components as images, each scaled about zero, with their shares of the variance.

    `cmap` is a Matplotlib colour map, such as `gray` for the classic look. With shapes in the
    model, arrows show how each component moves the points of the image.
    """
    captions = [
        component_name(*item) for item in enumerate(codec_of(model).space.variance_ratios[:count])
    ]
    title = "Eigenimages and their shares of the variance"
    codec, arrows = codec_of(model), None
    if isinstance(codec, Appearance):
        title = "Eigenimages: texture as shade, shape as arrows, each scaled to be seen"
        arrows = shape_arrows(codec, len(captions))
    return _signed_sheet(title, model.eigenimages[:count], captions, cmap, arrows=arrows)


@drawing
def plot_basis(model: Model, count: int = 24, cmap: str = DIVERGING) -> Figure:
    """The method's own basis images, such as Fisherfaces, Laplacianfaces or non-negative parts."""
    images = model.basis_images
    if images is None:
        raise EigenfacesError("this model's method has no basis images. Try `plot_eigenimages`.")
    captions = [str(number + 1) for number in range(len(images[:count]))]
    return _signed_sheet(
        str(model.require_recognizer().recipe.steps.basis), images[:count], captions, cmap
    )


@drawing
def plot_fisherfaces(model: Model, count: int = 24, cmap: str = DIVERGING) -> Figure:
    """The discriminant directions of a `fisherfaces` model."""
    if model.fisherfaces is None:
        raise EigenfacesError("this model has no Fisherfaces. Train with `method='fisherfaces'`.")
    return plot_basis(model, count, cmap)


@drawing
def plot_bases(experiment: Experiment, cmap: str = DIVERGING) -> Figure:
    """A row of each method's basis images, under the eigenimages of the same training images."""
    results = experiment.results
    rows = {result.method: result.basis for result in results if result.basis is not None}
    training = results[0].images.select(experiment.plans[0].splits[0].train)
    components = fit_pca(training.matrix, max_components=_BASIS_ROW).components
    titles = (own.title for own in results if own.title and own.recipe.method == "eigenfaces")
    rows = {next(titles, "eigenfaces"): components.reshape(-1, *training.preparation.shape), **rows}
    columns = tiles_that_fit(_BASIS_ROW, list(rows))
    tiles = [
        signed(row[at], cmap) if at < len(row) else None
        for row in rows.values()
        for at in range(columns)
    ]
    return mosaic("Basis images", tiles, columns=columns, row_titles=list(rows))


@drawing
def plot_sweeps(model: Model, count: int = 6) -> Figure:
    """The mean, moved along each component from -3 to +3 standard deviations."""
    count, steps = min(count, model.space.n_components), np.arange(-3, 4)
    scores = (np.eye(count)[:, None, :] * steps[:, None]).reshape(-1, count)
    return mosaic(
        "Each component, in standard deviations from the mean",
        _pictures(model, scores, whiten=True),
        columns=len(steps),
        row_titles=[
            component_name(*item)
            for item in enumerate(codec_of(model).space.variance_ratios[:count])
        ],
        column_titles=[f"{step:+d}".replace("-", "\u2212") if step else "mean" for step in steps],
    )


@drawing
def plot_generated(model: Model, count: int = 24, seed: int = 0) -> Figure:
    """New images, drawn from the Gaussian that the model describes."""
    scores = np.random.default_rng(seed).standard_normal((count, model.space.n_components))
    return mosaic("New images sampled from the model", _pictures(model, scores, whiten=True))


@drawing
def plot_class_means(images: Loadable, model: Model | None = None) -> Figure:
    """The mean image of each class, up to 200. A `model` of shapes draws their mean scores."""
    images = load(images) if model is None else model.prepare(images)
    labels, classes = np.array(images.require_labels(), object), list(images.classes)
    shown = classes[:_MOST_CLASS_MEANS]

    def class_means(values: Array) -> Array:
        return np.array([values[labels == label].mean(axis=0, dtype=np.float64) for label in shown])

    if model is not None and model.warp:
        pictures = _pictures(model, class_means(model.project(images)))
    else:
        pictures = to_8_bit(class_means(images.pixels), images.value_range)
    title = "Class means" + (
        f": the first {len(shown)} of {len(classes):,}" if shown != classes else ""
    )
    return mosaic(title, pictures, shown)


@drawing
def morph(
    model: Model,
    images: Loadable,
    first: int | str = 0,
    second: int | str = -1,
    steps: int = 20,
    eased: bool = True,
) -> Array:
    """(steps, h, w) uint8 frames along the straight line between two images' scores.

    Each end is an image's index or name, or a label, which stands for the first image that has it.
    The steps are short near the ends, so that the eye can rest there: 11 of them give 0, 2, 10, 21,
    35 and 50 percent on the way to the middle. With `eased=False` they are equal. For frames that
    are drawn from the photos themselves, see `eigenfaces.morph`.
    """
    given = model.prepare(images)
    start, end = model.project(given.select([place_of(given, first), place_of(given, second)]))
    shares = np.linspace(0, 1, steps)[:, None]
    if eased:
        shares = (1 - np.cos(np.pi * shares)) / 2
    return _pictures(model, start + shares * (end - start))
