"""Estimate the distances of genuine matches, by leaving out each photo in turn."""

import warnings
from collections.abc import Callable, Iterator

import numpy as np

from eigenfaces.data.labels.classes import classes_of, rank_in_class
from eigenfaces.errors import EigenfacesError, EigenfacesWarning
from eigenfaces.recognition.recognizer import Recognizer
from eigenfaces.recognition.selection import Selection
from eigenfaces.recognition.tradeoff import Genuine
from eigenfaces.support.arrays import Array, Indices, Matrix, Vector

_FOLDS = 10
# They give a share to within about 3 points.
_ENOUGH_PROBES = 200
_MOST_PROBES_OF_A_FOLD = 500

_Refit = Callable[[Array], tuple[Recognizer, Matrix]]
"""Given which references to hold out: a recogniser without them, and their points in it."""


def genuine_among_references(recognizer: Recognizer) -> Genuine | None:
    """None if the embedding has learned from the references, so that none is new to it."""
    if recognizer.recipe.steps.learns_embedding:
        return None

    def refit(is_held_out: Array) -> tuple[Recognizer, Matrix]:
        others = recognizer.without(np.flatnonzero(is_held_out).tolist())
        return others, recognizer.references[is_held_out, 0]

    return _distances(recognizer, refit)


def genuine_among_training(
    recognizer: Recognizer, training: Selection, fit: Callable[[Selection], Recognizer]
) -> Genuine | None:
    """As `genuine_among_references`, for any method. `fit` fits it on a part of the images."""
    if not recognizer.recipe.steps.learns_embedding:
        return genuine_among_references(recognizer)

    def refit(is_held_out: Array) -> tuple[Recognizer, Matrix]:
        others = fit(training.select(~is_held_out))
        return others, others.embed(training.select(is_held_out))

    try:
        # What a smaller fit lacks is no concern of the user's.
        with warnings.catch_warnings(action="ignore", category=EigenfacesWarning):
            return _distances(recognizer, refit)
    except EigenfacesError:
        return None


def _distances(recognizer: Recognizer, refit: _Refit) -> Genuine | None:
    classes = classes_of(recognizer.labels)[1]
    sizes, found, size_ratios = np.bincount(classes), list[Vector](), list[Vector]()
    for is_held_out in _folds(classes):
        others, points = refit(is_held_out)
        matches = others.match(points)
        named = matches.ranking[:, 0]
        distances = matches.distances[np.arange(len(named)), named]
        found.append(np.where(named == classes[is_held_out], distances, np.inf))
        sizes_left = np.bincount(classes[~is_held_out])
        size_ratios.append((sizes / sizes_left)[classes[is_held_out]])
        if sum(map(len, found)) >= _ENOUGH_PROBES:
            break
    if not found:
        return None
    # Someone with two photos is far better known by both than by one.
    log_ratio = np.log(np.concatenate(size_ratios)).mean()
    odds_gain = float(np.exp(recognizer.matcher.odds_exponent * log_ratio))
    return Genuine(np.concatenate(found), odds_gain)


def _folds(classes: Indices) -> Iterator[Array]:
    """Which images to hold out. Everyone keeps at least one."""
    sizes = np.bincount(classes)[classes]
    # Runs, since neighbours tend to share a session. A fold takes another run of each person.
    runs = rank_in_class(classes) * _FOLDS // sizes
    folds = np.where(sizes > 1, (runs + classes) % _FOLDS, -1)
    for fold in np.unique(folds[folds >= 0]):
        members = np.flatnonzero(folds == fold)
        stride = -(-len(members) // _MOST_PROBES_OF_A_FOLD)
        yield np.isin(np.arange(len(classes)), members[::stride])
