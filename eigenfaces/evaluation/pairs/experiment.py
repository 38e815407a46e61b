"""Verification on pairs. Everything, the threshold too, is learned from the training pairs."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from eigenfaces.data.aligning import aligned_by_part, as_first_placed, warn_if_aligned_beforehand
from eigenfaces.data.alignment import Alignment
from eigenfaces.data.imageset import Loadable
from eigenfaces.data.options import LoadOptions
from eigenfaces.data.source import open_source
from eigenfaces.evaluation.methods import Methods, titled_methods
from eigenfaces.evaluation.pairs.files import read_pairs
from eigenfaces.evaluation.pairs.folds import count_leaks, cut_into_folds, distinct_photos
from eigenfaces.evaluation.pairs.learning import learn_from_pairs, pair_distances
from eigenfaces.evaluation.pairs.results import NOT_READ, PairExperiment, PairResult
from eigenfaces.evaluation.record import checksum, checksums_of, record_of_run
from eigenfaces.recognition.selection import Selection
from eigenfaces.support.files import PathLike
from eigenfaces.support.progress import Progress, silent

_FOLDS = 10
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
    `train_pairs` it is cut into its own folds, or else into ten that share no photos, and each
    is tested in turn. The source's labels are never used.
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
            "pairs": checksum(own.astype(np.int64) for own in (photos, is_same, folds)),
        },
    )

    distances, limits = (np.full((len(compared), count), np.nan) for _ in range(2))
    chosen: list[list[Any]] = [[] for _ in compared]
    counts = np.zeros(len(compared), int)
    is_read, tested = (photos != NOT_READ).all(axis=1), np.unique(folds[:count]).tolist()
    shared = Selection.of(images)
    for fold in tested:
        progress("Evaluating", fold, len(tested))
        trains, tests = is_read & (folds != fold), np.flatnonzero(is_read & (folds == fold))
        selection = shared
        if images.alignment.can_be_learned:
            selection = Selection.of(aligned_by_part(images, np.unique(photos[trains])))
        for who, titled in enumerate(compared):
            fitted, limit = learn_from_pairs(
                titled, selection, distinct[trains], is_same[trains], fold
            )
            distances[who, tests], limits[who, tests] = (
                pair_distances(fitted, selection, photos[tests]),
                limit,
            )
            chosen[who].append(fitted.recipe)
            counts[who] = max(counts[who], fitted.components or 0)

    results = tuple(
        PairResult(
            titled.recipe,
            titled.title,
            tuple(chosen[who]),
            distances[who],
            limits[who],
            is_same[:count],
            folds[:count],
            titled.varied,
            int(counts[who]) or None,
        )
        for who, titled in enumerate(compared)
    )
    settings = {
        "protocol": "pairs",
        "pairs": count,
        "training_pairs": len(photos) - count or None,
        "splits": len(tested),
        "images": len(images),
        "preparation": str(images.preparation),
        "aligned": images.alignment is not Alignment.NONE,
        **leaks,
    }
    pair_names = tuple((names[first], names[second]) for first, second in entries[:count])
    shown = replace(selection.loaded(), surroundings=None)
    return PairExperiment(settings, results, shown, pair_names, photos[:count], record)
