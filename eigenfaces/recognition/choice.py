"""The method `auto`: choosing a recipe by cross-validation on the training images."""

import math
from dataclasses import dataclass

import numpy as np

from eigenfaces.data.classes import rank_in_class, sample_of_classes
from eigenfaces.errors import NoVariationError
from eigenfaces.recognition.features import Features
from eigenfaces.recognition.recipe import Recipe
from eigenfaces.recognition.recognizer import Recognizer
from eigenfaces.support.arrays import Array

_FOLDS = 3
_IMAGES_FOR_LOCAL = 600
_IMAGES_FOR_DESKEWING = 6000
# A lead of fewer images than this is as likely to be luck.
_LEAST_LEAD = 4
_AMPLE_CLASS = 30


@dataclass(frozen=True)
class Choice:
    recipe: Recipe
    reason: str | None = None


def choose(training: Features, recipe: Recipe) -> Choice:
    """The recipe itself, or for `auto`: `local`, unless another clearly recognises more."""
    if recipe.method != "auto":
        return Choice(recipe)
    local = Recipe("local", lighting=recipe.lighting)
    sample = training.select(sample_of_classes(training.classes, _IMAGES_FOR_LOCAL))
    right = {local: _held_out_right(sample, local)}
    if not len(right[local]):
        return Choice(local, "the default for faces; no class has two images to test a method on")
    chosen = local
    if np.sum(~right[local]) >= _LEAST_LEAD:
        strokes = _best_strokes(training, recipe.lighting)
        eigenfaces = Recipe("eigenfaces", lighting=recipe.lighting)
        right |= {rival: _held_out_right(sample, rival) for rival in (strokes, eigenfaces)}
        # Class subspaces gain the most from images beyond this sample, and cost far less. So
        # where classes are large, it is `local` that has to lead.
        if np.median(np.bincount(training.classes)) >= _AMPLE_CLASS:
            chosen = local if _leads(right[local], right[strokes]) else strokes
        elif _leads(right[strokes], right[local]):
            chosen = strokes
        if _leads(right[eigenfaces], right[chosen]):
            chosen = eigenfaces
    scores = ", ".join(f"{tried} {found.mean():.1%}" for tried, found in right.items())
    return Choice(chosen, f"cross-validation on {len(right[local]):,} training images: {scores}")


def _leads(right: Array, rival_right: Array) -> bool:
    wins, losses = int(np.sum(right & ~rival_right)), int(np.sum(rival_right & ~right))
    return wins - losses >= max(_LEAST_LEAD, math.sqrt(wins + losses))


def _best_strokes(training: Features, lighting: str) -> Recipe:
    sample = training.select(sample_of_classes(training.classes, _IMAGES_FOR_DESKEWING))
    plain, deskewed = (
        Recipe("strokes", lighting=lighting, deskew=deskew) for deskew in (False, True)
    )
    return (
        deskewed
        if _leads(_held_out_right(sample, deskewed), _held_out_right(sample, plain))
        else plain
    )


def _held_out_right(images: Features, recipe: Recipe) -> Array:
    """Whether each image that has a classmate is recognised by a fit on the other folds."""
    sizes = np.bincount(images.classes)[images.classes]
    # Runs of images, since neighbours in a set tend to share a session or a writer.
    folds = np.where(sizes > 1, rank_in_class(images.classes) * _FOLDS // sizes, -1)
    right = np.zeros(len(images), bool)
    for fold in np.unique(folds[folds >= 0]):
        images.progress(f"Trying {recipe.method}", int(fold), _FOLDS)
        held_out = images.select(folds == fold)
        try:
            recognizer = Recognizer.fit(images.select(folds != fold), recipe)
        except NoVariationError:
            continue
        best = recognizer.match(recognizer.embed(held_out)).ranking[:, 0]
        right[folds == fold] = np.array(recognizer.classes)[best] == np.array(held_out.labels)
    return right[folds >= 0]
