"""Pictures of what a model learned."""

import numpy as np
from matplotlib.figure import Figure

from eigenfaces.data.inmemory import Loadable
from eigenfaces.data.levels import to_8_bit
from eigenfaces.data.loading import load_with
from eigenfaces.errors import EigenfacesError
from eigenfaces.gallery.mosaic import mosaic, signed
from eigenfaces.gallery.style import DIVERGING
from eigenfaces.model.model import Model
from eigenfaces.support.arrays import Array, Matrix

_SIGN_SCALE = (DIVERGING, -1.0, 1.0, {-1.0: "most negative", 0.0: "0", 1.0: "most positive"})
_MOST_CLASS_MEANS = 200


def _pictures(model: Model, scores: Matrix, whiten: bool = False) -> Array:
    rows = model.space.reconstruct(scores, whiten)
    return to_8_bit(rows.reshape(-1, *model.preparation.shape), model.preparation.value_range)


def component_name(index: int, share: float) -> str:
    return f"PC{index + 1} ({share:.1%})"


def plot_mean(model: Model) -> Figure:
    """The mean image."""
    return mosaic(
        f"Mean of {model.space.n_samples:,} images",
        [to_8_bit(model.mean_image, model.preparation.value_range)],
    )


def plot_eigenimages(model: Model, count: int = 24) -> Figure:
    """The first components as images, each scaled about zero, with their shares of the variance."""
    captions = [component_name(*item) for item in enumerate(model.space.variance_ratios[:count])]
    tiles = [signed(image) for image in model.eigenimages[:count]]
    return mosaic(
        "Eigenimages and their shares of the variance",
        tiles,
        captions,
        scale=None if model.preparation.color else _SIGN_SCALE,
    )


def plot_fisherfaces(model: Model, count: int = 24) -> Figure:
    """The discriminant directions of a `fisherfaces` model."""
    if model.fisherfaces is None:
        raise EigenfacesError("this model has no Fisherfaces. Train with `method='fisherfaces'`.")
    tiles = [signed(image) for image in model.fisherfaces[:count]]
    captions = [str(number + 1) for number in range(len(tiles))]
    return mosaic(
        "Fisherfaces", tiles, captions, scale=_SIGN_SCALE if model.fisherfaces.ndim == 3 else None
    )


def plot_sweeps(model: Model, count: int = 6) -> Figure:
    """The mean, moved along each component from -3 to +3 standard deviations."""
    count, steps = min(count, model.space.n_components), np.arange(-3, 4)
    scores = (np.eye(count)[:, None, :] * steps[:, None]).reshape(-1, count)
    return mosaic(
        "Each component, in standard deviations from the mean",
        _pictures(model, scores, whiten=True),
        columns=len(steps),
        row_titles=[
            component_name(*item) for item in enumerate(model.space.variance_ratios[:count])
        ],
        column_titles=[f"{step:+d}".replace("-", "\u2212") if step else "mean" for step in steps],
    )


def plot_generated(model: Model, count: int = 24, seed: int = 0) -> Figure:
    """New images, drawn from the Gaussian that the model describes."""
    scores = np.random.default_rng(seed).standard_normal((count, model.space.n_components))
    return mosaic("New images sampled from the model", _pictures(model, scores, whiten=True))


def plot_class_means(images: Loadable) -> Figure:
    """The mean image of each class, up to 200."""
    images = load_with(images)
    labels, classes = np.array(images.require_labels(), object), list(images.classes)
    shown = classes[:_MOST_CLASS_MEANS]
    means = np.array(
        [images.pixels[labels == label].mean(axis=0, dtype=np.float64) for label in shown]
    )
    title = "Class means" + (
        f": the first {len(shown)} of {len(classes):,}" if shown != classes else ""
    )
    return mosaic(title, to_8_bit(means, images.value_range), shown)


def morph(
    model: Model, images: Loadable, first: int = 0, second: int = -1, steps: int = 20
) -> Array:
    """uint8 frames along the straight line between two images' scores."""
    start, end = model.project(model.prepare(images).select([first, second]))
    # Easing lets the eye rest on each end.
    shares = (1 - np.cos(np.linspace(0, np.pi, steps)))[:, None] / 2
    return _pictures(model, start + shares * (end - start))
