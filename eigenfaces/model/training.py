"""Making a model from a source."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np

from eigenfaces.data.fingerprints import Seen, fingerprints
from eigenfaces.data.imageset import ImageSet
from eigenfaces.data.inmemory import Loadable
from eigenfaces.data.loading import load_with
from eigenfaces.data.options import LoadOptions
from eigenfaces.data.preparation import Preparation
from eigenfaces.data.source import open_source
from eigenfaces.errors import warn
from eigenfaces.model.model import Model
from eigenfaces.pca.fit import fit_pca
from eigenfaces.recognition.calibration import calibrate_on_training
from eigenfaces.recognition.choice import choose
from eigenfaces.recognition.embedding import DEFAULT_COMPONENTS
from eigenfaces.recognition.features import Features, uses_raw_pixels
from eigenfaces.recognition.recipe import METHODS_OF_SETTING, Recipe, as_recipe
from eigenfaces.recognition.recognizer import Recognizer
from eigenfaces.support.memory import SMALLEST_BUDGET, budget_in_bytes
from eigenfaces.support.progress import Progress, silent

MOST_COMPONENTS = 400
_MOST_BASIS_BYTES = 64_000_000


def _handy_count(n_features: int, budget: int) -> int:
    """How many components make a file of a handy size, and fit well within the budget."""
    by_file = max(50, _MOST_BASIS_BYTES // (8 * n_features))
    return max(1, min(by_file, budget // (32 * n_features)))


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
) -> Model:
    """Learn the eigenimages of a source, streaming it if it is larger than `memory`.

    With neither `n_components` nor `variance`, up to `max_components` are kept, and fewer where
    the images are large. `scheduler` is the address of a Dask scheduler, or `local`. The other
    arguments are those of `fit_pca`.
    """
    budget = budget_in_bytes(memory)
    reading = _rows(source, options or LoadOptions(), scheduler, budget, progress)
    with reading as (preparation, rows, seen):
        is_own_copy = isinstance(rows, np.ndarray) and not isinstance(source, ImageSet)
        held = rows.nbytes if is_own_copy else 0
        space = fit_pca(
            rows,
            n_components,
            variance=variance,
            max_components=min(max_components, _handy_count(rows.shape[1], budget)),
            solver=solver,
            standardize=standardize,
            memory=max(budget - held, budget // 2, SMALLEST_BUDGET),
            seed=seed,
            progress=progress,
        )
    return Model(preparation, space, seen)


@contextmanager
def _rows(
    source: Loadable, options: LoadOptions, scheduler: str | None, budget: int, progress: Progress
) -> Iterator[tuple[Preparation, Any, Seen]]:
    if scheduler is not None:
        from eigenfaces.model.cluster import read_on_cluster

        with read_on_cluster(scheduler, source, options, progress) as found:
            yield found
        return
    with open_source(source, options, memory_bytes=budget / 3) as opened:
        rows = opened.rows(progress)
        yield opened.preparation, rows, Seen.of(fingerprints(rows), opened.findings.labels)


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
) -> Model:
    """As `fit`, and also learn to recognise the source's classes.

    Args:
        method: a method's name, or a `Recipe` with its settings.
        false_accept: the share of strangers that may be taken for someone enrolled. Without it
            or `strangers`, the model rejects nobody.
        strangers: images of other people to set the threshold on. Without them it is set on
            training people held out of the fit, which takes at least 10.
    """
    recipe, options = as_recipe(method), options or LoadOptions()
    images = load_with(source, options, progress=progress)
    images.require_labels()
    is_sized = n_components is not None or variance is not None
    model = fit(
        images if scheduler is None else source,
        n_components if is_sized else recipe.components,
        variance=variance,
        solver=solver,
        standardize=standardize,
        memory=memory,
        scheduler=scheduler,
        seed=seed,
        options=None if scheduler is None else options,
        progress=progress,
    )
    space = model.space
    if is_sized and recipe.components is None and recipe.method in METHODS_OF_SETTING["components"]:
        recipe = replace(recipe, components=space.n_components)

    training = Features.of(images, progress)
    choice = choose(training, recipe)
    chosen = choice.recipe
    if chosen.method in METHODS_OF_SETTING["components"] and uses_raw_pixels(chosen):
        # These methods match in the model's own subspace, and every calibration fold does so too.
        count = min(space.n_components, chosen.components or DEFAULT_COMPONENTS)
        chosen = replace(chosen, components=count)
    recognizer = Recognizer.fit(training, chosen, space)
    if len(recognizer.classes) == 1:
        warn(
            f"every image has the label {recognizer.classes[0]!r}, so that is the only name the "
            "model can give."
        )
    model = replace(model, recognizer=recognizer, reason=choice.reason)
    if strangers is not None:
        return model.calibrate(strangers, false_accept, progress)
    if false_accept is not None:
        threshold = calibrate_on_training(recognizer, space, training, false_accept)
        return replace(model, threshold=threshold)
    return model
