"""Plain PCA beside PCA of shape and texture."""

import warnings
from dataclasses import replace

import numpy as np
from matplotlib.figure import Figure

from eigenfaces.appearance.learning import LEAST_IMAGES
from eigenfaces.data.imageset import ImageSet, Loadable
from eigenfaces.data.labels.classes import classes_of, rank_in_class
from eigenfaces.errors import EigenfacesError, EigenfacesWarning, counted
from eigenfaces.gallery.mosaic import mosaic
from eigenfaces.gallery.settings import drawing
from eigenfaces.gallery.sheets import captions_of, decibels
from eigenfaces.model.model import Model, codec_of
from eigenfaces.model.training import fit
from eigenfaces.reconstruction.codecs import PlainCodec, rebuilt
from eigenfaces.support.arrays import Array

_ROW = 8
_MOST_TO_REFIT = 400
# Fewer classes than this are kinds, such as digits, and not people.
_LEAST_PEOPLE = 12


@drawing
def plot_comparison(model: Model, images: Loadable, n_components: int | None = None) -> Figure:
    """Images that a fit has not seen, rebuilt by plain PCA and by shape and texture, at equal k.

    If the model has seen them all, another is fitted without the last fifth of the classes. By
    default k is 20.
    """
    if not model.warp:
        raise EigenfacesError("this model holds no shapes. Fit one with `warp=True`.")
    given, count = model.prepare(images), n_components or min(model.space.n_components, 20)
    is_new = ~model.seen.includes(given)
    if not is_new.any() and len(given) > LEAST_IMAGES:
        is_new = _to_hold_out(given)
        training = given[~is_new]
        # Aligning anew would move the faces from where the held-out ones are.
        pixels = replace(training[training.spread(_MOST_TO_REFIT)], surroundings=None)
        with warnings.catch_warnings(action="ignore", category=EigenfacesWarning):
            model = fit(pixels, max_components=count, warp=True)
        count = model.space.n_components
    candidates = given[is_new] if is_new.any() else given
    sample = candidates[candidates.spread(_ROW)]
    codecs = (
        PlainCodec(model.space, given.preparation.shape).truncate(count),
        codec_of(model, count),
    )
    plain, warped = (rebuilt(codec, sample) for codec in codecs)
    return mosaic(
        f"{'Held-out' if is_new.any() else 'Training'} images, each drawn from "
        + counted(count, "number"),
        [*sample.to_8_bit(), *plain.to_8_bit(), *warped.to_8_bit()],
        [*captions_of(sample), *decibels(sample, plain), *decibels(sample, warped)],
        columns=len(sample),
        row_titles=["original", "plain PCA", "shape and texture"],
    )


def _to_hold_out(images: ImageSet) -> Array:
    """The last fifth of many classes, or else the last few images."""
    classes, places = classes_of(images.labels or [""] * len(images))
    if len(classes) >= _LEAST_PEOPLE:
        return np.asarray(places >= len(classes) - len(classes) // 5)
    spare = min(len(images) - LEAST_IMAGES, max(1, len(images) // 5))
    return np.isin(
        np.arange(len(images)), np.argsort(rank_in_class(places), kind="stable")[-spare:]
    )
