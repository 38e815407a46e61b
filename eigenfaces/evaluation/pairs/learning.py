"""Learning a method and its threshold from training pairs."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from eigenfaces.data.labels.classes import rank_in_class
from eigenfaces.errors import EigenfacesError, NoVariationError
from eigenfaces.evaluation.methods import Fits, TitledMethod
from eigenfaces.evaluation.pairs.folds import cut_into_folds
from eigenfaces.evaluation.scoring import Fitted
from eigenfaces.evaluation.statistics import best_threshold
from eigenfaces.recognition.choice import choose_by
from eigenfaces.recognition.recipe import Recipe
from eigenfaces.recognition.recognizer import Recognizer
from eigenfaces.recognition.selection import Selection
from eigenfaces.support.arrays import Array, Indices, Vector

_INNER_FOLDS = 5
_PAIRS_FOR_A_THRESHOLD = 2000
_LEAST_OF_EACH_KIND = 3
_EACH_KIND_TO_COMPARE_ON = 800


def learn_from_pairs(
    titled: TitledMethod, selection: Selection, pairs: Indices, is_same: Array, fold: int
) -> tuple[Fitted, float]:
    """A fit on the pairs, and a threshold set on pairs that a fit like it has not seen."""
    if min(is_same.sum(), (~is_same).sum()) < _LEAST_OF_EACH_KIND:
        raise EigenfacesError(
            f"too few pairs to learn from: it takes {_LEAST_OF_EACH_KIND} of the same person and "
            f"{_LEAST_OF_EACH_KIND} of different people, besides those that are tested."
        )

    # A vocabulary needs no labels, so all the training photos teach one, for every fit below.
    selection = replace(selection, teachers=np.unique(pairs))

    def fitted(method: TitledMethod, same: Indices) -> Fitted:
        return Fits(_as_classes(selection, same), [method], f"fold {fold + 1}").of(method)

    if isinstance(titled.recipe, Recipe) and titled.recipe.method == "auto":
        is_compared = rank_in_class(is_same) < _EACH_KIND_TO_COMPARE_ON
        trial = partial(_judged_rightly, selection, pairs[is_compared], is_same[is_compared])
        chosen = choose_by(trial, _as_classes(selection, pairs[is_same]), titled.recipe)
        titled = titled._replace(recipe=chosen)

    whole = fitted(titled, pairs[is_same])
    found, truths = [], []
    for held_out in _held_out(pairs, is_same):
        part = fitted(titled, pairs[is_same & ~held_out])
        found.append(pair_distances(part, selection, pairs[held_out]))
        truths.append(is_same[held_out])
    return whole, best_threshold(np.concatenate(found), np.concatenate(truths))


def _as_classes(selection: Selection, same: Indices) -> Selection:
    """Each pair is a class of its own: that two pairs share a person is not to be known."""
    labels = tuple(str(at // 2) for at in range(same.size))
    return selection.select(same.ravel()).relabelled(labels)


def _judged_rightly(selection: Selection, pairs: Indices, is_same: Array, recipe: Recipe) -> Array:
    """Whether each pair is judged rightly by a fit on the other half, at the best threshold."""
    halves, distances = cut_into_folds(pairs, is_same, 2), np.empty(len(pairs))
    for half in (0, 1):
        training = _as_classes(selection, pairs[is_same & (halves != half)])
        try:
            recognizer = Recognizer.fit(training, recipe)
        except NoVariationError:
            return np.zeros(len(pairs), bool)
        fitted = Fitted.of(recognizer, recognizer.embed)
        distances[halves == half] = pair_distances(fitted, selection, pairs[halves == half])
    return np.asarray((distances < best_threshold(distances, is_same)) == is_same)


def _held_out(pairs: Indices, is_same: Array) -> Iterator[Array]:
    folds, count = cut_into_folds(pairs, is_same, _INNER_FOLDS), 0
    for fold in np.unique(folds):
        if count < _PAIRS_FOR_A_THRESHOLD:
            count += np.sum(folds == fold)
            yield folds == fold


def pair_distances(fitted: Fitted, selection: Selection, pairs: Indices) -> Vector:
    if fitted.paired is None:
        raise EigenfacesError(
            f"{fitted.recipe} is a classifier, and gives no distance between two images. Give a "
            "transformer."
        )
    if not len(pairs):
        return np.empty(0)
    return fitted.paired(selection.select(pairs[:, 0]), selection.select(pairs[:, 1]))
