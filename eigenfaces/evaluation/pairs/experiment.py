"""Verification on pairs. Everything, the threshold too, is learned from the training pairs."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from eigenfaces.data.aligning import aligned_by_part, as_first_placed, warn_if_aligned_beforehand
from eigenfaces.data.alignment import Alignment
from eigenfaces.data.inmemory import Loadable
from eigenfaces.data.labels.classes import rank_in_class
from eigenfaces.data.options import LoadOptions
from eigenfaces.data.source import open_source
from eigenfaces.errors import EigenfacesError, counted, warn
from eigenfaces.evaluation.methods import Fits, Methods, TitledMethod, titled_methods
from eigenfaces.evaluation.pairs.files import read_pairs
from eigenfaces.evaluation.pairs.results import NOT_READ, PairExperiment, PairResult
from eigenfaces.evaluation.scoring import Fitted
from eigenfaces.recognition.recipe import Recipe
from eigenfaces.recognition.selection import Selection
from eigenfaces.support.arrays import Array, Indices, Vector
from eigenfaces.support.files import PathLike
from eigenfaces.support.progress import Progress, silent

_FOLDS = 10
_INNER_FOLDS = 5
_PAIRS_FOR_A_THRESHOLD = 2000
_LEAST_OF_EACH_KIND = 3
_ONLY_TRAINS = -1


def evaluate_pairs(
    source: Loadable,
    pairs: PathLike,
    methods: Methods = "auto",
    *,
    train_pairs: PathLike | None = None,
    options: LoadOptions | None = None,
    progress: Progress = silent,
) -> PairExperiment:
    """How often each method tells rightly whether two images show the same person.

    `pairs` is a file as LFW's, or a table of two names and `same` or `different`. Without
    `train_pairs` it is cut into its own folds, or else into ten, and each is tested in turn. The
    source's labels are never used.
    """
    compared, options = titled_methods(methods), options or LoadOptions()
    files = [read_pairs(Path(path), options.encoding) for path in (pairs, train_pairs) if path]
    with open_source(source, options) as opened:
        names = opened.reader.all_names()
        entries = np.vstack([file.entries_in(names) for file in files])
        images = as_first_placed(opened.only(np.unique(entries).tolist()).load(progress))
    warn_if_aligned_beforehand(images)
    place = {name: at for at, name in enumerate(images.names)}
    photos = np.reshape([place.get(names[at], NOT_READ) for at in entries.ravel()], (-1, 2))
    is_same, count = np.concatenate([file.is_same for file in files]), len(files[0].names)
    if train_pairs:
        folds = np.where(np.arange(len(photos)) < count, 0, _ONLY_TRAINS)
        _warn_of_shared_pairs(entries[:count], entries[count:])
    else:
        folds = _runs(is_same, _FOLDS) if files[0].folds is None else files[0].folds

    distances, limits = (np.full((len(compared), count), np.nan) for _ in range(2))
    chosen: list[list[Any]] = [[] for _ in compared]
    is_read, tested = (photos != NOT_READ).all(axis=1), np.unique(folds[:count]).tolist()
    shared = Selection.of(images)
    for fold in tested:
        progress("Evaluating", fold, len(tested))
        trains, tests = is_read & (folds != fold), np.flatnonzero(is_read & (folds == fold))
        selection = shared
        if images.alignment.can_be_learned:
            selection = Selection.of(aligned_by_part(images, np.unique(photos[trains])))
        for who, titled in enumerate(compared):
            fitted, limit = _learn(titled, selection, photos[trains], is_same[trains], fold)
            distances[who, tests], limits[who, tests] = (
                _distances(fitted, selection, photos[tests]),
                limit,
            )
            chosen[who].append(fitted.recipe)

    results = tuple(
        PairResult(recipe, title, tuple(own), found, limit, is_same[:count], folds[:count])
        for (recipe, title), own, found, limit in zip(
            compared, chosen, distances, limits, strict=True
        )
    )
    settings = {
        "protocol": "pairs",
        "pairs": count,
        "training_pairs": len(photos) - count or None,
        "splits": len(tested),
        "images": len(images),
        "preparation": str(images.preparation),
        "aligned": images.alignment is not Alignment.NONE,
    }
    pair_names = tuple((names[first], names[second]) for first, second in entries[:count])
    shown = replace(selection.loaded(), surroundings=None)
    return PairExperiment(settings, results, shown, pair_names, photos[:count])


def _warn_of_shared_pairs(tests: Indices, trains: Indices) -> None:
    test_pairs, training_pairs = (
        {frozenset(pair) for pair in own.tolist()} for own in (tests, trains)
    )
    if both := test_pairs & training_pairs:
        warn(f"{counted(len(both), 'pair')} both train and test, which flatters the score.")


def _runs(is_same: Array, count: int) -> Indices:
    """Folds that are runs of each kind of pair, since a list keeps one person's pairs together."""
    return np.asarray(rank_in_class(is_same) * count // np.bincount(is_same)[is_same.astype(int)])


def _learn(
    titled: TitledMethod, selection: Selection, pairs: Indices, is_same: Array, fold: int
) -> tuple[Fitted, float]:
    """A fit on the pairs, and a threshold set on pairs that a fit like it has not seen."""
    if min(is_same.sum(), (~is_same).sum()) < _LEAST_OF_EACH_KIND:
        raise EigenfacesError(
            f"too few pairs to learn from: it takes {_LEAST_OF_EACH_KIND} of the same person and "
            f"{_LEAST_OF_EACH_KIND} of different people, besides those that are tested."
        )

    selection = replace(selection, teachers=np.unique(pairs))

    def fitted(method: TitledMethod, same: Indices) -> Fitted:
        # Each pair is a class of its own: that two pairs share a person is not to be known.
        labels = tuple(str(at // 2) for at in range(same.size))
        training = selection.select(same.ravel()).relabelled(labels)
        return Fits(training, [method], f"fold {fold + 1}").of(method)

    whole = fitted(titled, pairs[is_same])
    settled = titled._replace(recipe=whole.recipe) if _is_auto(titled) else titled
    found, truths = [], []
    for held_out in _held_out(is_same):
        part = fitted(settled, pairs[is_same & ~held_out])
        found.append(_distances(part, selection, pairs[held_out]))
        truths.append(is_same[held_out])
    return whole, best_threshold(np.concatenate(found), np.concatenate(truths))


def _is_auto(titled: TitledMethod) -> bool:
    return isinstance(titled.recipe, Recipe) and titled.recipe.method == "auto"


def _held_out(is_same: Array) -> Iterator[Array]:
    folds, count = _runs(is_same, _INNER_FOLDS), 0
    for fold in np.unique(folds):
        if count < _PAIRS_FOR_A_THRESHOLD:
            count += np.sum(folds == fold)
            yield folds == fold


def _distances(fitted: Fitted, selection: Selection, pairs: Indices) -> Vector:
    if fitted.paired is None:
        raise EigenfacesError(
            f"{fitted.recipe} is a classifier, and gives no distance between two images. Give a "
            "transformer."
        )
    if not len(pairs):
        return np.empty(0)
    return fitted.paired(selection.select(pairs[:, 0]), selection.select(pairs[:, 1]))


def best_threshold(distances: Vector, is_same: Sequence[bool] | Array) -> float:
    """The middle of the cuts that do as well as the best, within the luck of the draw."""
    order = np.argsort(distances, kind="stable")
    gains = np.cumsum(np.where(np.take(is_same, order), 1, -1))[:-1]
    cuts = (distances[order][:-1] + distances[order][1:]) / 2
    slack = np.sqrt(np.sum(is_same) - gains.max()) / 2
    return float(np.median(cuts[gains >= gains.max() - slack]))
