"""Making a model from a source."""

import os
from collections.abc import Iterator, Sized
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from eigenfaces.data.aligning import self_aligned
from eigenfaces.data.fingerprints import Seen, fingerprints, photo_fingerprints
from eigenfaces.data.imageset import ImageSet, ImagesOnDisk, Loadable
from eigenfaces.data.inmemory import wrapped
from eigenfaces.data.labels.paths import warn_of_doubtful_labels
from eigenfaces.data.loading import load_unaligned
from eigenfaces.data.options import LoadOptions, with_shape
from eigenfaces.data.others import options_for_others
from eigenfaces.data.preparation import Preparation
from eigenfaces.data.source import open_source
from eigenfaces.errors import EigenfacesError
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
from eigenfaces.support.memory import SMALLEST_BUDGET, budget_in_bytes
from eigenfaces.support.progress import Progress, silent

MOST_COMPONENTS = 400
_MOST_BASIS_BYTES = 64_000_000
_MOST_PIXEL_BYTES_HELD = 300_000_000

Rows = tuple[Preparation, Any, Seen]
"""How images were prepared, the images one a row, and the record of them."""


def fit(
    source: Loadable,
    n_components: int | None = None,
    *,
    variance: float | None = None,
    max_components: int = MOST_COMPONENTS,
    solver: str = "auto",
    standardize: bool = False,
    memory: int | str | None = None,
    scheduler: str | None = None,
    seed: int = 0,
    options: LoadOptions | None = None,
    progress: Progress = silent,
    shape: str | Size | None = None,
    warp: bool = False,
) -> Model:
    """Learn the eigenimages of a source, streaming it if it is larger than `memory`.

    With neither `n_components` nor `variance`, up to `max_components` are kept, and fewer where
    the images are large. `scheduler` is the address of a Dask scheduler, or `local`. `shape` is
    the size of the images in rows of pixels. The other arguments are those of `fit_pca`.

    With `warp`, it finds which points of the images correspond, and the components are of shape and
    texture together. That needs OpenCV or landmarks, holds the images in memory, and keeps
    up to 100.

    >>> fit("digits", 20).eigenimages.shape
    (20, 8, 8)
    """
    if isinstance(n_components, Sized) and not isinstance(n_components, str):
        raise EigenfacesError("fit takes no labels. To recognise, use train((images, labels)).")
    if warp:
        has_landmarks = any(getattr(one, "landmarks", None) for one in (source, options))
        require_fit_for_warp(
            has_landmarks, standardize=standardize, memory=memory, scheduler=scheduler
        )
        images = load_unaligned(source, with_shape(options, shape), progress=progress)
        most = MOST_WARPED if max_components == MOST_COMPONENTS else max_components
        return fit_warped(
            self_aligned(images, progress), n_components, variance, most, solver, seed, progress
        )
    budget = budget_in_bytes(memory)
    settings = {"variance": variance, "solver": solver, "standardize": standardize, "seed": seed}
    with _rows(source, with_shape(options, shape), scheduler, budget, progress) as rows:
        is_own_copy = isinstance(source, str | os.PathLike) and isinstance(rows[1], np.ndarray)
        held = rows[1].nbytes if is_own_copy else 0
        return _fitted(rows, n_components, max_components, budget, held, progress, **settings)


def _fitted(
    rows: Rows,
    n_components: int | None,
    most: int,
    budget: int,
    held: int,
    progress: Progress,
    **settings: Any,
) -> Model:
    preparation, matrix, seen = rows
    # As many components as make a file of a handy size, and fit well within the budget.
    by_file = max(50, _MOST_BASIS_BYTES // (8 * matrix.shape[1]))
    most = max(1, min(most, by_file, budget // (32 * matrix.shape[1]))) if most > 0 else most
    memory = max(budget - held, budget // 2, SMALLEST_BUDGET)
    space = fit_pca(
        matrix, n_components, max_components=most, memory=memory, progress=progress, **settings
    )
    return Model(preparation, space, seen)


@contextmanager
def _rows(
    source: Loadable, options: LoadOptions, scheduler: str | None, budget: int, progress: Progress
) -> Iterator[Rows]:
    if scheduler is not None:
        from eigenfaces.model.cluster import read_on_cluster

        with read_on_cluster(scheduler, source, options, progress) as found:
            yield found
        return
    source, options = wrapped(source, options)
    if options.align or (isinstance(source, ImageSet) and source.alignment.can_be_learned):
        with _loaded(source, options, progress) as images:
            yield _rows_of(images)
    else:
        with open_source(source, options, memory_bytes=budget / 3) as opened:
            rows = opened.rows(progress)
            yield opened.preparation, rows, Seen.of(fingerprints(rows), opened.findings.labels)


@contextmanager
def _loaded(
    source: Loadable, options: LoadOptions, progress: Progress
) -> Iterator[ImageSet | ImagesOnDisk]:
    """A source's images, aligned if that is asked for. A large one's pixels stay on disk."""
    if options.align or not isinstance(source, str | os.PathLike):
        yield self_aligned(load_unaligned(source, options, progress=progress), progress)
        return
    with open_source(source, options, memory_bytes=_MOST_PIXEL_BYTES_HELD) as opened:
        yield opened.load_up_to(_MOST_PIXEL_BYTES_HELD, progress)


def _rows_of(images: ImageSet | ImagesOnDisk) -> Rows:
    rows = images.matrix
    return images.preparation, rows, Seen.of(fingerprints(rows), images.labels or ())


def train(
    source: Loadable,
    method: str | Recipe = "auto",
    n_components: int | None = None,
    *,
    false_accept: float | None = None,
    strangers: Loadable | None = None,
    variance: float | None = None,
    solver: str = "auto",
    standardize: bool = False,
    memory: int | str | None = None,
    scheduler: str | None = None,
    seed: int = 0,
    options: LoadOptions | None = None,
    progress: Progress = silent,
    shape: str | Size | None = None,
) -> Model:
    """As `fit`, and also learn to recognise the source's classes.

    Args:
        method: a method's name, or a `Recipe` with its settings.
        false_accept: the share of strangers that may be taken for someone enrolled. Without it
            or `strangers`, the model rejects nobody.
        strangers: images of other people to set the threshold on. Without them it is set on
            training people held out of the fit, which takes at least 10.

    >>> from sklearn.datasets import load_digits
    >>> X, y = load_digits(return_X_y=True)
    >>> train((X[100:], y[100:]), "eigenfaces", n_components=30).predict(X[:5])
    array([0, 1, 2, 3, 4])
    """
    recipe, options, budget = as_recipe(method), with_shape(options, shape), budget_in_bytes(memory)
    is_sized = n_components is not None or variance is not None
    fitted = partial(_fitted, variance=variance, solver=solver, standardize=standardize, seed=seed)
    with _loaded(source, options, progress) as images:
        training = Selection.of(images, progress)
        warn_of_doubtful_labels(training.labels, images.names)
        choice = choose(training, recipe)

        count = n_components if is_sized else recipe.components
        elsewhere = scheduler and _rows(source, options, scheduler, budget, progress)
        with elsewhere or nullcontext(_rows_of(images)) as rows:
            model = fitted(rows, count, MOST_COMPONENTS, budget, 0, progress)
        chosen = _sized(choice.recipe, model.space, is_sized and recipe.method != "auto")
        recognizer = Recognizer.fit(training, chosen, model.space)
        recognizer = replace(recognizer, fingerprints=photo_fingerprints(images))
        model = replace(model, recognizer=recognizer, reason=choice.reason)

        if strangers is not None:
            others = model.prepare(strangers, options_for_others(strangers, options), progress)
            rate = DEFAULT_FALSE_ACCEPT if false_accept is None else false_accept
            genuine = genuine_of(recognizer, model.space, training)
            threshold = calibrate_on_strangers(
                recognizer, model.space, Selection.of(others, progress), rate, genuine
            )
            return replace(model, threshold=threshold)
        if false_accept is not None:
            threshold = calibrate_on_training(recognizer, model.space, training, false_accept)
            return replace(model, threshold=threshold)
    return model


def _sized(recipe: Recipe, space: Subspace, is_sized: bool) -> Recipe:
    """The recipe with the components of the model's subspace, if it takes them from there."""
    if is_sized and recipe.components is None and "components" in recipe.steps.settings:
        recipe = replace(recipe, components=space.n_components)
    if recipe.steps.shares_model_pca and recipe.uses_raw_pixels:
        # Every calibration fold then keeps as many.
        count = min(space.n_components, recipe.components or recipe.steps.components or 0)
        return replace(recipe, components=count)
    return recipe
