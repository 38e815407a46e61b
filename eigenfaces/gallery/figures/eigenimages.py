"""Pictures of what a model learned: its mean, its components, and the images that they draw."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure

from eigenfaces.appearance.space import Appearance
from eigenfaces.data.imageset import Loadable, place_of
from eigenfaces.data.loading import load
from eigenfaces.errors import EigenfacesError
from eigenfaces.evaluation.comparison import Experiment
from eigenfaces.gallery.mosaic import (
    Row,
    is_grey_map,
    mosaic,
    require_count,
    signed,
    tiles_that_fit,
    wrapped,
)
from eigenfaces.gallery.settings import drawing
from eigenfaces.gallery.shapes import shape_arrows
from eigenfaces.gallery.style import DIVERGING
from eigenfaces.imaging.levels import to_8_bit
from eigenfaces.model.model import Model, codec_of
from eigenfaces.pca.fit import fit_pca
from eigenfaces.support.arguments import checked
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
    """The mean image.

    Args:
        model: from `fit`, `train` or `load_model`.

    Returns:
        The figure.
    """
    mean = to_8_bit(model.mean_image, model.preparation.value_range)
    return mosaic(f"Mean of {model.space.n_samples:,} images", [Row([mean])])


def _component_names(model: Model, count: int) -> list[str]:
    require_count(count)
    shares = codec_of(model).space.variance_ratios[:count]
    return [component_name(index, share) for index, share in enumerate(shares)]


def _signed_sheet(
    title: str, images: Array, captions: Sequence[str], cmap: str, arrows: Array | None = None
) -> Figure:
    scale = (cmap, *_SIGN_SCALE) if images.ndim == 3 or is_grey_map(cmap) else None
    rows = wrapped([signed(image, cmap) for image in images], captions)
    return mosaic(title, rows, scale=scale, arrows=arrows)


@drawing
def plot_eigenimages(model: Model, count: int = 24, cmap: str = DIVERGING) -> Figure:
    """The first components as images, each scaled about zero, with their shares of the variance.

    With shapes in the model, arrows show how each component moves the points of the image.

    Args:
        model: from `fit`, `train` or `load_model`.
        count: the most components to show, by default 24.
        cmap: a Matplotlib colour map, such as `gray` for the classic look. By default `RdBu_r`,
            which shows negative values blue and positive ones red.

    Returns:
        The figure.

    >>> figure = plot_eigenimages(eigenfaces.fit("digits"), count=4, cmap="gray")
    >>> len(figure.axes[0].images)
    4
    """
    captions = _component_names(model, count)
    title = "Eigenimages and their shares of the variance"
    codec, arrows = codec_of(model), None
    if isinstance(codec, Appearance):
        title = "Eigenimages: texture as shade, shape as arrows, each scaled to be seen"
        arrows = shape_arrows(codec, len(captions))
    return _signed_sheet(title, model.eigenimages[:count], captions, cmap, arrows)


@drawing
def plot_basis(model: Model, count: int = 24, cmap: str = DIVERGING) -> Figure:
    """The basis images of a model's method, such as Laplacianfaces or non-negative parts.

    Args:
        model: from `train`, with a method that learns such images.
        count: the most images to show, by default 24.
        cmap: a Matplotlib colour map, such as `gray` for the classic look. By default `RdBu_r`,
            which shows negative values blue and positive ones red.

    Returns:
        The figure.
    """
    require_count(count)
    if model.basis_images is None:
        raise EigenfacesError("this model's method has no basis images. Try `plot_eigenimages`.")
    images, title = model.basis_images[:count], str(model.require_recognizer().recipe.steps.basis)
    return _signed_sheet(title, images, [str(n + 1) for n in range(len(images))], cmap)


@drawing
def plot_fisherfaces(model: Model, count: int = 24, cmap: str = DIVERGING) -> Figure:
    """The discriminant directions of a `fisherfaces` model.

    Args:
        model: from `train`, with the method `fisherfaces`.
        count: the most directions to show, by default 24.
        cmap: a Matplotlib colour map, such as `gray` for the classic look. By default `RdBu_r`,
            which shows negative values blue and positive ones red.

    Returns:
        The figure.
    """
    if model.fisherfaces is None:
        raise EigenfacesError("this model has no Fisherfaces. Train with `method='fisherfaces'`.")
    return plot_basis(model, count, cmap)


@drawing
def plot_bases(experiment: Experiment, cmap: str = DIVERGING) -> Figure:
    """A row of each method's basis images, under the eigenimages of the same training images.

    Args:
        experiment: what `evaluate` returned.
        cmap: a Matplotlib colour map, such as `gray` for the classic look. By default `RdBu_r`,
            which shows negative values blue and positive ones red.

    Returns:
        The figure.
    """
    results = experiment.results
    training = experiment.images.select(experiment.plans[0].splits[0].train)
    components = fit_pca(training.matrix, max_components=_BASIS_ROW).components
    titles = (one.title for one in results if one.title and one.recipe.method == "eigenfaces")
    bases = {next(titles, "eigenfaces"): components.reshape(-1, *training.preparation.shape)}
    bases |= {result.method: result.basis for result in results if result.basis is not None}
    columns = tiles_that_fit(_BASIS_ROW, list(bases))
    rows = [
        Row([signed(image, cmap) for image in images[:columns]], title=title)
        for title, images in bases.items()
    ]
    return mosaic("Basis images", rows, columns=columns)


@drawing
def plot_sweeps(model: Model, count: int = 6) -> Figure:
    """The mean, moved along each component from -3 to +3 standard deviations.

    Args:
        model: from `fit`, `train` or `load_model`.
        count: the most components to show, a row for each. By default 6.

    Returns:
        The figure.
    """
    names, steps = _component_names(model, count), np.arange(-3, 4)
    scores = (np.eye(len(names))[:, None, :] * steps[:, None]).reshape(-1, len(names))
    sweeps = np.split(_pictures(model, scores, whiten=True), len(names))
    return mosaic(
        "Each component, in standard deviations from the mean",
        [Row(pictures, title=name) for pictures, name in zip(sweeps, names, strict=True)],
        column_titles=[f"{step:+d}".replace("-", "\u2212") if step else "mean" for step in steps],
    )


@drawing
def plot_generated(model: Model, count: int = 24, seed: int = 0) -> Figure:
    """New images, drawn from the Gaussian that the model describes.

    Args:
        model: from `fit`, `train` or `load_model`.
        count: how many images to draw, by default 24.
        seed: of their random scores, by default 0.

    Returns:
        The figure.
    """
    require_count(count)
    if seed < 0:
        raise EigenfacesError(f"`seed=` must be at least 0; got {seed}.")
    scores = np.random.default_rng(seed).standard_normal((count, model.space.n_components))
    return mosaic("New images sampled from the model", wrapped(_pictures(model, scores, True)))


@drawing
def plot_class_means(images: Loadable, model: Model | None = None) -> Figure:
    """The mean image of each class, for up to 200 classes.

    Args:
        images: labelled images: a path, a built-in name, an `ImageSet`, or an (n, h, w) array
            paired with its n labels.
        model: prepares the images, if it is given. A model of shapes draws each class's mean
            scores, which is sharper than the mean of its pixels.

    Returns:
        The figure.
    """
    images = load(images) if model is None else model.prepare(images)
    labels, classes = np.array(images.require_labels(), object), list(images.classes)
    shown = classes[:_MOST_CLASS_MEANS]

    def class_means(values: Array) -> Array:
        return np.array([values[labels == label].mean(axis=0, dtype=np.float64) for label in shown])

    if model is not None and model.warp:
        pictures = _pictures(model, class_means(model.project(images)))
    else:
        pictures = to_8_bit(class_means(images.pixels), images.value_range)
    part = f": the first {len(shown)} of {len(classes):,}" if shown != classes else ""
    return mosaic(f"Class means{part}", wrapped(pictures, shown))


@checked
def morph(
    model: Model,
    images: Loadable,
    first: int | str = 0,
    second: int | str = -1,
    steps: int = 20,
    eased: bool = True,
) -> Array:
    """Frames along the straight line between two images' scores.

    For frames that are drawn from the photos themselves, see `eigenfaces.morph`.

    Args:
        model: from `fit`, `train` or `load_model`.
        images: a path, a built-in name, an `ImageSet`, or an (n, h, w) array, alone or paired with
            its n labels.
        first: an image's index or name, or a label, which stands for the first image that has it.
            By default the first image.
        second: the same, for the other end. By default the last image.
        steps: how many frames, with both ends. By default 20.
        eased: by default the steps are short near the ends, so that the eye can rest there: 11 of
            them give 0, 2, 10, 21, 35 and 50 percent on the way to the middle. With False they are
            equal.

    Returns:
        The (steps, h, w) or (steps, h, w, 3) uint8 frames, for `write_animation`.
    """
    require_count(steps, "steps")
    given = model.prepare(images)
    start, end = model.project(given.select([place_of(given, first), place_of(given, second)]))
    shares = np.linspace(0, 1, steps)[:, None]
    if eased:
        shares = (1 - np.cos(np.pi * shares)) / 2
    return _pictures(model, start + shares * (end - start))
