"""Making a model from a source."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from eigenfaces.data.imageset import (
    ImageSet,
    ImagesOnDisk,
    Loadable,
    photo_fingerprints,
    self_aligned,
)
from eigenfaces.data.labels.paths import warn_of_doubtful_labels
from eigenfaces.data.loading import load, open_images
from eigenfaces.data.options import LoadOptions, with_shape
from eigenfaces.data.preparation import Preparation
from eigenfaces.data.sources.opening import options_for_others
from eigenfaces.imaging.fingerprints import Seen, fingerprints
from eigenfaces.imaging.geometry import Size
from eigenfaces.model.model import Model
from eigenfaces.model.warping import MOST_WARPED, fit_warped, require_fit_for_warp
from eigenfaces.pca.fit import fit_pca
from eigenfaces.pca.subspace import Subspace
from eigenfaces.recognition.calibration import (
    DEFAULT_FALSE_ACCEPT,
    calibrate_on_strangers,
    calibrate_on_training,
    genuine_of,
)
from eigenfaces.recognition.choice import choose
from eigenfaces.recognition.recipe import Recipe, as_recipe
from eigenfaces.recognition.recognizer import Recognizer
from eigenfaces.recognition.selection import Selection
from eigenfaces.support.arguments import checked
from eigenfaces.support.memory import SMALLEST_BUDGET, budget_in_bytes
from eigenfaces.support.progress import Progress, silent

MOST_COMPONENTS = 400
_MOST_BASIS_BYTES = 64_000_000
_MOST_PIXEL_BYTES_HELD = 300_000_000


@checked
def train(
    source: Loadable,
    method: str | Recipe = "auto",
    n_components: int | float | None = None,
    *,
    false_accept: float | None = None,
    strangers: Loadable | None = None,
    variance: float | None = None,
    solver: str = "auto",
    standardize: bool = False,
    memory: float | str | None = None,
    scheduler: str | None = None,
    seed: int = 0,
    options: LoadOptions | None = None,
    progress: Progress = silent,
    shape: str | Size | None = None,
) -> Model:
    """Learn the eigenimages of labelled images, and learn to recognise their classes.

    Args:
        source: anything that `load` takes, such as a folder with a subfolder for each person, or
            a pair of (n, h, w) images and n labels.
        method: a method's name, or a `Recipe` with its settings. By default `auto`, which chooses
            one by the training images.
        n_components: how many components to keep. By default up to 400 for pictures, and for
            matching as many as the method has by default.
        false_accept: the share of strangers that may be taken for someone enrolled, such as 0.05.
            Without it or `strangers`, the model rejects nobody.
        strangers: images of other people to set the threshold on. Without them it is set on
            training people held out of the fit, which takes at least 10.
        variance: in place of `n_components`, keep enough for this share of the variance.
        solver: `svd`, `eigh`, `randomized` or `power`. By default `auto`, which is always exact.
        standardize: scale each pixel to variance 1 first.
        memory: a budget for the PCA, in bytes or as `"512MB"`. By default half of what is free.
        scheduler: the address of a Dask scheduler, or `"local"`, to find the components there.
        seed: of the solver's random choices.
        options: how the source is read and prepared, as for `load`.
        progress: called with (stage, done, total) as the work goes on.
        shape: the (width, height) of images that come as rows of pixels and are not square.

    Returns:
        A model that can `predict`, `identify` and `verify`, besides all that one from `fit` can.

    >>> from sklearn.datasets import load_digits
    >>> X, y = load_digits(return_X_y=True)
    >>> train((X[100:], y[100:]), "eigenfaces", n_components=30).predict(X[:5])
    array([0, 1, 2, 3, 4])
    """
    recipe, options, budget = as_recipe(method), with_shape(options, shape), budget_in_bytes(memory)
    is_sized = n_components is not None or variance is not None
    pca = partial(fit_pca, variance=variance, solver=solver, standardize=standardize, seed=seed)
    with _training_images(source, options, progress) as images:
        training = Selection.of(images, progress)
        warn_of_doubtful_labels(training.labels, images.names)
        choice = choose(training, recipe)

        pca = partial(pca, n_components=n_components if is_sized else recipe.components)
        elsewhere = scheduler and _on_cluster(scheduler, source, options, progress)
        with elsewhere or nullcontext(_rows_of(images)) as rows:
            model = _pixel_model(rows, pca, MOST_COMPONENTS, budget, progress)

        chosen = _with_components(choice.recipe, model.space, is_sized and recipe.method != "auto")
        recognizer = Recognizer.fit(training, chosen, model.space)
        recognizer = replace(recognizer, fingerprints=photo_fingerprints(images))

        threshold = None
        if strangers is not None:
            others = model.prepare(strangers, options_for_others(strangers, options), progress)
            rate = DEFAULT_FALSE_ACCEPT if false_accept is None else false_accept
            genuine = genuine_of(recognizer, model.space, training)
            threshold = calibrate_on_strangers(
                recognizer, model.space, Selection.of(others, progress), rate, genuine
            )
        elif false_accept is not None:
            threshold = calibrate_on_training(recognizer, model.space, training, false_accept)
    return replace(model, recognizer=recognizer, threshold=threshold, reason=choice.reason)


@checked
def fit(
    source: Loadable,
    n_components: int | float | None = None,
    *,
    variance: float | None = None,
    max_components: int = MOST_COMPONENTS,
    solver: str = "auto",
    standardize: bool = False,
    memory: float | str | None = None,
    scheduler: str | None = None,
    seed: int = 0,
    options: LoadOptions | None = None,
    progress: Progress = silent,
    shape: str | Size | None = None,
    warp: bool = False,
) -> Model:
    """Learn the eigenimages of a source, which is read in parts if it is larger than `memory`.

    It takes no labels. To recognise, use `train((images, labels))`.

    Args:
        source: anything that `load` takes, such as a folder or an (n, h, w) array.
        n_components: how many components to keep.
        variance: in its place, keep enough for this share of the variance, such as 0.95.
        max_components: with neither of those, keep up to this many, and fewer of large images. By
            default 400, or 100 with `warp`.
        solver: `svd`, `eigh`, `randomized` or `power`. By default `auto`, which is always exact.
        standardize: scale each pixel to variance 1 first.
        memory: a budget in bytes, or as `"512MB"`. By default half of what is free.
        scheduler: the address of a Dask scheduler, or `"local"`, to read and fit there.
        seed: of the solver's random choices.
        options: how the source is read and prepared, as for `load`.
        progress: called with (stage, done, total) as the work goes on.
        shape: the (width, height) of images that come as rows of pixels and are not square.
        warp: find which points of the images correspond, and make components of shape and texture
            together. That needs OpenCV or landmarks, and holds the images in memory.

    Returns:
        A model that can `project`, `reconstruct` and `restore` images.

    >>> fit("digits", 20).eigenimages.shape
    (20, 8, 8)
    """
    options, budget = with_shape(options, shape), budget_in_bytes(memory)
    if warp:
        has_landmarks = bool(options.landmarks or getattr(source, "landmarks", None))
        require_fit_for_warp(
            has_landmarks, standardize=standardize, memory=memory, scheduler=scheduler
        )
        images = self_aligned(load(source, options, progress=progress), progress)
        most = MOST_WARPED if max_components == MOST_COMPONENTS else max_components
        return fit_warped(images, n_components, variance, most, solver, seed, progress)
    pca = partial(fit_pca, variance=variance, solver=solver, standardize=standardize, seed=seed)
    pca = partial(pca, n_components=n_components)
    elsewhere = scheduler and _on_cluster(scheduler, source, options, progress)
    with elsewhere or _streamed(source, options, budget, progress) as rows:
        return _pixel_model(rows, pca, max_components, budget, progress)


@contextmanager
def _training_images(
    source: Loadable, options: LoadOptions, progress: Progress
) -> Iterator[ImageSet | ImagesOnDisk]:
    """A source's images, aligned if that is asked for. A large one's pixels stay on disk."""
    if options.align or not isinstance(source, str | os.PathLike):
        yield self_aligned(load(source, options, progress=progress), progress)
        return
    with open_images(source, options, None, _MOST_PIXEL_BYTES_HELD) as stream:
        yield stream.load_up_to(_MOST_PIXEL_BYTES_HELD, progress)


class _Rows(NamedTuple):
    """Images for a PCA: one a row, in memory, on disk or on a cluster.

    Attributes:
        budget_used: the bytes of the memory budget that holding them takes.
    """

    preparation: Preparation
    matrix: Any
    seen: Seen
    budget_used: int = 0


def _rows_of(images: ImageSet | ImagesOnDisk) -> _Rows:
    matrix = images.matrix
    return _Rows(images.preparation, matrix, Seen.of(fingerprints(matrix), images.labels or ()))


@contextmanager
def _streamed(
    source: Loadable, options: LoadOptions, budget: int, progress: Progress
) -> Iterator[_Rows]:
    """The pixels alone, which go to disk if they would take over a third of the budget."""
    with open_images(source, options, None, budget / 3) as stream:
        crops = stream.source.crops
        if options.align or (crops is not None and crops.can_be_aligned):
            rows = _rows_of(self_aligned(stream.load(progress), progress))
        else:
            matrix = stream.rows(progress)
            seen = Seen.of(fingerprints(matrix), stream.diagnostics.labels)
            rows = _Rows(stream.preparation, matrix, seen)
        is_held_for_us = stream.source.images is None and isinstance(rows.matrix, np.ndarray)
        yield rows._replace(budget_used=rows.matrix.nbytes if is_held_for_us else 0)


@contextmanager
def _on_cluster(
    scheduler: str, source: Loadable, options: LoadOptions, progress: Progress
) -> Iterator[_Rows]:
    from eigenfaces.model.cluster import read_on_cluster

    with read_on_cluster(scheduler, source, options, progress) as found:
        yield _Rows(*found)


def _pixel_model(
    rows: _Rows, pca: Callable[..., Subspace], most: int, budget: int, progress: Progress
) -> Model:
    # As many components as make a file of a handy size, and fit well within the budget.
    width = rows.matrix.shape[1]
    by_file = max(50, _MOST_BASIS_BYTES // (8 * width))
    most = max(1, min(most, by_file, budget // (32 * width))) if most > 0 else most
    memory = max(budget - rows.budget_used, budget // 2, SMALLEST_BUDGET)
    space = pca(rows.matrix, max_components=most, memory=memory, progress=progress)
    return Model(rows.preparation, space, rows.seen)


def _with_components(recipe: Recipe, space: Subspace, is_sized: bool) -> Recipe:
    """The recipe with the components of the model's subspace, if it takes them from there."""
    if is_sized and recipe.components is None and "components" in recipe.steps.settings:
        recipe = replace(recipe, components=space.n_components)
    if recipe.steps.shares_model_pca and recipe.uses_raw_pixels:
        # Every calibration fold then keeps as many.
        count = min(space.n_components, recipe.components or recipe.steps.components or 0)
        return replace(recipe, components=count)
    return recipe
