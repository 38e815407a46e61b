"""Measuring reconstructions."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from eigenfaces.appearance.space import Appearance
from eigenfaces.data.imageset import ImageSet, joined
from eigenfaces.data.labels.classes import classes_of, rank_in_class
from eigenfaces.errors import EigenfacesError, warn
from eigenfaces.imaging.fingerprints import Seen
from eigenfaces.reconstruction import metrics
from eigenfaces.reconstruction.codecs import Codec, PlainCodec
from eigenfaces.reconstruction.quality import Quality, Target
from eigenfaces.reconstruction.storage import STORAGE_SAMPLE, storage_table
from eigenfaces.support.arrays import Array, Vector, flattened, spans
from eigenfaces.support.parallel import map_threads, stop_if_abandoned
from eigenfaces.support.progress import Progress, silent

_USUAL_COUNTS = (1, 2, 5, 10, 20, 30, 50, 75, 100, 150, 200, 300, 500, 1000)
_VALUES_IN_CACHE = 40_000
_VALUES_PER_TASK = 400_000

_COUNTS_PER_PASS = 24
_ROUNDING = 1e-9


_Measure = Callable[[Sequence[int], bool, Progress], "Quality"]
"""Takes numbers of components, and whether SSIM is wanted."""


def usual_counts(most: int) -> list[int]:
    """Round numbers of components up to, and with, `most`."""
    return [*(count for count in _USUAL_COUNTS if count < 0.95 * most), most]


def measure_quality(
    plain: PlainCodec,
    seen: Seen,
    batches: Iterable[ImageSet],
    components: Sequence[int] | None = None,
    targets: Mapping[str, float] | None = None,
    progress: Progress = silent,
    appearance: Appearance | None = None,
) -> Quality:
    """Of the `appearance` beside plain PCA, or else of that alone.

    `batches` is gone through once for each, and again for each step of the search for `targets`.
    """
    space, most = plain.space, plain.space.n_components
    measure = partial(_measure, appearance or plain, space.mean, seen, batches)
    counts = sorted(set(usual_counts(most) if components is None else components))
    if not counts or counts[0] < 1:
        raise EigenfacesError(f"components must be whole numbers from 1; got {counts}.")
    if counts[-1] > most:
        warn(f"{counts[-1]:,} components were asked for, but the model has {most:,}: using those.")
        counts = sorted({min(count, most) for count in counts})
    reached, tries_all = [], appearance is None
    for metric, value in (targets or {}).items():
        reached += _fewest_components(metric, value, most, measure, tries_all, progress)
    at_targets = {t.components for t in reached if t.components and t.case == "all"}
    counts = sorted({*counts, *at_targets})
    quality = replace(measure(counts, True, progress), targets=tuple(reached))
    if appearance is None:
        return quality
    return replace(
        quality, plain=_measure(plain, space.mean, seen, batches, counts, True, progress)
    )


def _measure(
    codec: Codec,
    mean: Vector,
    seen: Seen,
    batches: Iterable[ImageSet],
    counts: Sequence[int],
    with_ssim: bool,
    progress: Progress,
) -> Quality:
    names: list[str] = []
    labels: list[str] = []
    cases, errors, known = [], [], set(seen.labels)
    measure = partial(_errors, codec.truncate(counts[-1]), mean, counts, with_ssim)
    for batch in batches:
        per_task = max(8, _VALUES_PER_TASK // len(mean))
        tasks = [batch.select(span) for span in spans(len(batch), per_task)]
        progress("Measuring quality", len(names), 0)
        if isinstance(codec, PlainCodec):
            errors += map_threads(measure, tasks)
        else:
            # Fitting shares out its own work, and is slow enough to report on.
            for number, task in enumerate(tasks):
                progress("Measuring quality", number, len(tasks))
                errors.append(measure(task))
        names += batch.names
        labels += batch.labels or ()
        others = ["new"] * len(batch)
        if batch.labels and known:
            others = ["same-classes" if label in known else "new-classes" for label in batch.labels]
        cases += [
            "training" if is_seen else case
            for is_seen, case in zip(seen.includes(batch.matrix), others, strict=True)
        ]
        black, white = batch.value_range
    squares, similarity = np.concatenate(errors, axis=2)
    return Quality(
        tuple(counts),
        tuple(names),
        tuple(labels) or None,
        np.array(cases, object),
        squares[1:],
        similarity[1:],
        squares[0],
        white - black,
    )


def _errors(
    codec: Codec, mean: Vector, counts: Sequence[int], with_ssim: bool, images: ImageSet
) -> Array:
    """MSE and SSIM as (2, 1 + j, n), with the mean image's first."""
    black, white = images.value_range
    originals = images.pixels.astype(np.float64)
    pieces = list(spans(len(images), _VALUES_IN_CACHE // len(mean)))
    similarities = [
        metrics.Similarity(originals[piece], white - black) for piece in pieces if with_ssim
    ]
    errors = np.zeros((2, 1 + len(counts), len(images)))
    errors[0, 0] = metrics.mse(flattened(originals), mean)
    for row, drawn in enumerate(codec.drawings(images, counts), 1):
        stop_if_abandoned()
        for index, piece in enumerate(pieces):
            clipped = drawn[piece].clip(black, white)
            errors[0, row, piece] = metrics.mse(originals[piece], clipped)
            if with_ssim:
                errors[1, row, piece] = similarities[index].of(clipped)
    return errors


def trains_when_held_out(images: ImageSet) -> Array:
    """A mask that leaves out the last fifth of the classes, and every third image of the others."""
    labels = images.labels or ("",) * len(images)
    classes, places = classes_of(labels)
    return np.asarray((places < len(classes) - len(classes) // 5) & (rank_in_class(labels) % 3 < 2))


def with_storage(quality: Quality, codec: Codec, batches: Iterable[ImageSet]) -> Quality:
    """The same, with what an image costs to store, measured on a sample of the batches."""
    count = len(quality.names)
    parts = [b.select(b.spread(math.ceil(STORAGE_SAMPLE * len(b) / count))) for b in batches]
    return replace(quality, storage=storage_table(codec, joined(parts), quality.components, count))


def _fewest_components(
    metric: str, target: float, most: int, measure: _Measure, tries_all: bool, progress: Progress
) -> list[Target]:
    """The fewest components whose mean reaches a target: over all images, and in each case.

    Clipping and SSIM's windows mean that more is not always better, so `tries_all` goes through
    every count in turn. Where each count costs a fit, the range is halved instead.
    """
    highest = metrics.MOST_PSNR if metric == "psnr" else 1
    if not 0 < target <= highest:
        raise EigenfacesError(
            f"the target {metric.upper()} must be above 0 and at most {highest:g}; got {target}."
        )
    # For each case, the mean at each count that was tried.
    means: dict[str, dict[int, float]] = {}

    def first_to_reach(case: str) -> int | None:
        reaching = (count for count, mean in means[case].items() if mean >= target - _ROUNDING)
        return min(reaching, default=None)

    def next_counts() -> list[int]:
        if tries_all:
            is_done, tried = means and all(map(first_to_reach, means)), len(means.get("all", ()))
            return [] if is_done else list(range(1, most + 1)[tried : tried + _COUNTS_PER_PASS])
        middles = set() if means else {most}
        for case in means:
            if enough := first_to_reach(case):
                too_few = max((count for count in means[case] if count < enough), default=0)
                middles |= {(too_few + enough) // 2} - {too_few}
        return sorted(middles)

    while counts := next_counts():
        progress(f"Seeking {metric.upper()} {target:g}", counts[0] - 1, most if tries_all else 0)
        quality = measure(counts, metric == "ssim", silent)
        cases = quality.by_case()
        for case, which in {"all": slice(None), **(cases if len(cases) > 1 else {})}.items():
            values = getattr(quality, metric)[:, which].mean(axis=1).tolist()
            means.setdefault(case, {}).update(zip(counts, values, strict=True))
    found = []
    for case, values in means.items():
        first = first_to_reach(case)
        best = first or max(values, key=values.__getitem__)
        found.append(Target(metric, target, case, first, best, values[best]))
    return found
