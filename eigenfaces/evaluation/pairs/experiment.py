"""Verification on pairs. Everything, the threshold too, is learned from the training pairs."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from eigenfaces.data.aligning import aligned_by_part, as_first_placed, warn_if_aligned_beforehand
from eigenfaces.data.imageset import ImageSet, Loadable
from eigenfaces.data.options import LoadOptions
from eigenfaces.data.source import open_source
from eigenfaces.evaluation.methods import Methods, titled_methods
from eigenfaces.evaluation.pairs.files import read_pairs
from eigenfaces.evaluation.pairs.folds import count_leaks, cut_into_folds, distinct_photos
from eigenfaces.evaluation.pairs.learning import learn_from_pairs, pair_distances
from eigenfaces.evaluation.pairs.listed import PairList
from eigenfaces.evaluation.pairs.results import NOT_READ, PairExperiment, PairResult
from eigenfaces.evaluation.record import checksum, checksums_of, image_settings, record_of_run
from eigenfaces.recognition.selection import Selection
from eigenfaces.support.arguments import checked
from eigenfaces.support.arrays import Indices
from eigenfaces.support.files import PathLike
from eigenfaces.support.progress import Progress, silent

_FOLDS = 10
_ONLY_TRAINS = -1


@checked
def evaluate_pairs(
    source: Loadable,
    pairs: PathLike,
    methods: Methods = "auto",
    *,
    train_pairs: PathLike | None = None,
    options: LoadOptions | None = None,
    progress: Progress = silent,
) -> PairExperiment:
    """Measure how often each method tells rightly whether two images show the same person.

    Args:
        source: the images: a path, a built-in name, an `ImageSet` or an (n, h, w) array. Its
            labels are never used.
        pairs: a file as LFW's, or a table of two names and `same` or `different`. Without
            `train_pairs` each of its folds is tested in turn. If it has none, it is cut into ten
            that share no photos.
        methods: as for `evaluate`, by default `auto`. An estimator must be a transformer.
        train_pairs: another such file to learn from, in place of the folds.
        options: how to read a path.
        progress: called with `(stage, done, total)`.

    Returns:
        A `PairExperiment`, with a result for each method.
    """
    compared, options = titled_methods(methods), options or LoadOptions()
    paths = [pairs, train_pairs] if train_pairs else [pairs]
    files = [read_pairs(Path(path), options.encoding) for path in paths]
    images, names, photos = _read_photos(source, files, options, progress)
    is_same, count = np.concatenate([file.is_same for file in files]), len(files[0].names)
    distinct = distinct_photos(photos, images)
    if train_pairs:
        folds = np.where(np.arange(len(photos)) < count, 0, _ONLY_TRAINS)
    elif files[0].folds is None:
        folds = cut_into_folds(distinct, is_same, _FOLDS)
    else:
        folds = files[0].folds
    leaks = count_leaks(distinct, folds, count)
    record = record_of_run(
        compared,
        {"source": source, "pairs_file": pairs, "train_pairs_file": train_pairs or None},
        {"options": options},
        {
            "source": checksums_of(replace(images, labels=None)),
            "pairs": checksum(array.astype(np.int64) for array in (photos, is_same, folds)),
        },
    )

    distances, thresholds = np.full((2, len(compared), count), np.nan)
    chosen: list[list[Any]] = [[] for _ in compared]
    kept = [0] * len(compared)
    is_read, tested = (photos != NOT_READ).all(axis=1), np.unique(folds[:count]).tolist()
    selection = Selection.of(images)
    for fold in tested:
        progress("Evaluating", fold, len(tested))
        trains, tests = is_read & (folds != fold), np.flatnonzero(is_read & (folds == fold))
        if images.alignment.can_be_learned:
            selection = Selection.of(aligned_by_part(images, np.unique(photos[trains])))
        for who, method in enumerate(compared):
            learned = learn_from_pairs(method, selection, distinct[trains], is_same[trains], fold)
            fitted, thresholds[who, tests] = learned
            distances[who, tests] = pair_distances(fitted, selection, photos[tests])
            chosen[who].append(fitted.recipe)
            kept[who] = max(kept[who], fitted.components or 0)

    truth = is_same[:count], folds[:count]
    results = tuple(
        PairResult(
            *method, tuple(chosen[who]), kept[who] or None, distances[who], thresholds[who], *truth
        )
        for who, method in enumerate(compared)
    )
    settings = {
        "protocol": "pairs",
        "pairs": count,
        "training_pairs": len(photos) - count or None,
        "splits": len(tested),
        **image_settings(images),
        **leaks,
    }
    shown = replace(selection.loaded(), surroundings=None)
    return PairExperiment(settings, results, shown, record, tuple(names[:count]), photos[:count])


def _read_photos(
    source: Loadable, files: list[PairList], options: LoadOptions, progress: Progress
) -> tuple[ImageSet, list[tuple[str, str]], Indices]:
    """Only the photos that p pairs name; their names in the source; and their (p, 2) indices."""
    with open_source(source, options) as opened:
        listed = opened.reader.all_names()
        entries = np.vstack([file.entries_in(listed) for file in files])
        images = as_first_placed(opened.only(np.unique(entries).tolist()).load(progress))
    warn_if_aligned_beforehand(images)
    names = [(listed[first], listed[second]) for first, second in entries]
    place = {name: at for at, name in enumerate(images.names)}
    return images, names, np.array([[place.get(name, NOT_READ) for name in pair] for pair in names])
