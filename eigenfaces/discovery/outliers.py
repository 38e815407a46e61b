"""Finding odd images: far from the usual ones' subspace, far out within it, or nearly blank."""

import math
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from eigenfaces.data.fingerprints import fingerprints
from eigenfaces.data.imageset import ImageSet, Loadable
from eigenfaces.data.labels.classes import classes_of, rank_in_class
from eigenfaces.data.loading import load
from eigenfaces.data.options import LoadOptions
from eigenfaces.data.others import options_for_others
from eigenfaces.data.placing import placing_files, without_placing
from eigenfaces.discovery.tone import in_tone, usual_tone
from eigenfaces.errors import EigenfacesError, counted, warn
from eigenfaces.imaging.filters import pooling, separable
from eigenfaces.pca.fit import fit_pca
from eigenfaces.pca.subspace import Subspace
from eigenfaces.recognition.tradeoff import limit_at, share_to_accept
from eigenfaces.support.arrays import Array, Indices, Matrix, Vector, spans
from eigenfaces.support.display import html_table
from eigenfaces.support.files import PathLike, write_records
from eigenfaces.support.progress import Progress, silent

COMPONENTS = 50
FALSE_ALARM = 0.05
SHOWN = 16
REASONS = ("unlike the usual images", "a patch of unseen levels", "an extreme mixture", "too flat")
# Of the longer side.
_PATCH_REACH = 0.08
# In spreads. The later measures count only once they are this far out, since they say less.
_HEAD_STARTS = (0.0, 1.0, 0.5, 2.0)
_FOLDS = 10
_LEAST_IMAGES = 8
# A few classes of so many images are kinds, such as digits, and not people who come and go.
_MOST_KINDS, _LEAST_OF_A_KIND = 12, 50
# See `_fence`.
_GAPS_TO_LEAVE_OUT, _GAPS_BEYOND_DOUBT, _LEAST_GAP = 5, 12, 0.3
_SPREADS_PER_DEVIATION = 1.4826
# The last is large because contrast differs with skin, and only a nearly blank image is a fault.
_LEAST_SPREADS = (0.02, 0.08, 0.02, 0.25)
_ROWS_AT_ONCE = 256


@dataclass(frozen=True, eq=False, repr=False)
class Outliers:
    """What `find_outliers` returns, for n images.

    Attributes:
        scores: (n,), how odd each image is, in spreads of the usual ones. Above `threshold` is odd.
        reasons: (n,), each image's index in `REASONS`.
        differences: (j, h, w), where each of the `oddest` departs from what the others explain.
        is_rough: there were too few images, or people, to be sure of the rate of false alarms.
    """

    images: ImageSet
    scores: Vector
    threshold: float
    reasons: Indices
    differences: Array
    is_rough: bool = False

    @property
    def is_outlier(self) -> Array:
        """(n,)."""
        return self.scores > self.threshold

    @property
    def oddest(self) -> Indices:
        """The indices of up to 16 images, the oddest first."""
        return np.argsort(-self.scores, kind="stable")[:SHOWN]

    def records(self) -> list[dict[str, Any]]:
        """Each image's `name`, `score`, `outlier` and `reason`, in the source's order."""
        rows = zip(
            self.images.names,
            self.scores.tolist(),
            self.is_outlier.tolist(),
            self.reasons,
            strict=True,
        )
        return [
            {"name": name, "score": score, "outlier": odd, "reason": REASONS[why] if odd else None}
            for name, score, odd, why in rows
        ]

    def summary(self) -> dict[str, Any]:
        """What `outliers --json` prints."""
        count = int(self.is_outlier.sum())
        return {
            "threshold": self.threshold,
            "outliers": count,
            "is_rough": self.is_rough,
            "results": self.records(),
        }

    def write_table(self, path: PathLike) -> Path:
        """Write `records` as CSV."""
        return write_records(path, self.records())

    def __repr__(self) -> str:
        return f"Outliers({self.is_outlier.sum():,} of {counted(len(self.images), 'image')})"

    def _repr_html_(self) -> str:
        records = self.records()
        rows = (list(records[at].values()) for at in self.oddest)
        return html_table(repr(self), list(records[0]), rows)


def find_outliers(
    source: Loadable,
    usual: Loadable | None = None,
    n_components: int | None = None,
    *,
    false_alarm: float = FALSE_ALARM,
    options: LoadOptions | None = None,
    progress: Progress = silent,
) -> Outliers:
    """Score and flag each image, so that at most about `false_alarm` of ordinary ones are flagged.

    With `usual`, those images teach what is ordinary. Without, each image is judged by a fit on
    the source that left it out. `n_components` is up to 50 by default.

    >>> faces = eigenfaces.load("lfw-subset").pixels
    >>> int(find_outliers(np.vstack([faces, faces[:1] * 0])).oddest[0])
    100
    """
    if not 0 < false_alarm < 1:
        raise EigenfacesError(f"`false_alarm=` must be between 0 and 1; got {false_alarm}.")
    options = options or LoadOptions()
    own_options = options if usual is None else _options_for_usual(usual, options)
    good = load(source if usual is None else usual, own_options, progress=progress)
    if len(good) < _LEAST_IMAGES:
        raise EigenfacesError(
            f"too few images to tell what is usual: {len(good)}, and it takes {_LEAST_IMAGES}."
        )
    # With more components, a fit on few images would leave nothing for the others to differ in.
    most = min(COMPONENTS, len(good) // 3, good.matrix.shape[1] // 3) or 1
    count = most if n_components is None else n_components
    tone = usual_tone(good)
    if usual is None:
        return replace(
            _among_themselves(in_tone(good, tone), count, false_alarm, progress), images=good
        )
    images = load(source, options, good.preparation, progress)
    found = _beside_usual(in_tone(images, tone), in_tone(good, tone), count, false_alarm, progress)
    return replace(found, images=images)


def _beside_usual(
    images: ImageSet, good: ImageSet, count: int, rate: float, progress: Progress
) -> Outliers:
    classes = classes_of(good.labels or [""] * len(good))[1]
    runs = rank_in_class(classes) * _FOLDS // np.bincount(classes)[classes]
    draws, kind, share, everyone = len(good), "images", rate, np.ones(len(good), bool)
    held_out, _ = _held_out(good, (runs + classes) % _FOLDS, everyone, count, progress)
    if _may_show_others(images, good):
        # One person's images tend to be flagged together.
        draws, kind = int(classes.max()) + 1, "people"
        share = share_to_accept(rate, draws)
        # A stranger lies farther from the subspace, but someone known lies farther out within it.
        as_strangers, _ = _held_out(good, classes % _FOLDS, everyone, count, progress)
        held_out = np.maximum(held_out, as_strangers)
    if is_rough := draws + 1 < 1 / rate:
        warn(
            f"{draws} usual {kind} are too few to be sure of a rate of {rate:g}, which takes "
            f"{math.ceil(1 / rate) - 1:,}."
        )
    threshold = -limit_at(-_oddness(held_out, held_out).max(axis=1), share)
    space = _Usual.of(good.matrix, count)
    measures = _measures(space, images)
    # A usual image has shaped the fit, so a copy of it is judged by the fit that left it out.
    usual_place = {key: at for at, key in enumerate(fingerprints(good.matrix).tolist())}
    for at, key in enumerate(fingerprints(images.matrix).tolist()):
        if key in usual_place:
            measures[at] = held_out[usual_place[key]]
    oddness = _oddness(measures, held_out)
    found = _found(images, oddness, threshold, {0: space}, np.zeros(len(images), int))
    return replace(found, is_rough=is_rough)


def _may_show_others(images: ImageSet, good: ImageSet) -> bool:
    """Whether the usual classes are people, to whom the images may add new ones."""
    sizes = list(good.classes.values())
    if len(sizes) < 2 or np.median(sizes) < 2:
        return False
    # A single label is more likely a folder's name.
    if len(images.classes) > 1:
        return not images.classes.keys() <= good.classes.keys()
    return len(sizes) > _MOST_KINDS or bool(np.median(sizes) < _LEAST_OF_A_KIND)


def _options_for_usual(usual: Loadable, options: LoadOptions) -> LoadOptions:
    """Where the pupils or landmarks are the source's alone, the usual faces are searched for."""
    if placing_files(options) and not placing_files(options_for_others(usual, options)):
        options = replace(without_placing(options), crop_faces=True)
    return replace(options, labels=None)


def _among_themselves(images: ImageSet, count: int, rate: float, progress: Progress) -> Outliers:
    folds, is_usual = np.arange(len(images)) % _FOLDS, np.ones(len(images), bool)
    # Odd images of one kind would explain each other, so the second fits leave the oddest out.
    for _ in range(2):
        measures, spaces = _held_out(images, folds, is_usual, count, progress)
        oddness = _oddness(measures, measures)
        scores = oddness.max(axis=1)
        is_usual = scores <= _fence(scores, _GAPS_TO_LEAVE_OUT)
    # It flags the share `rate` of the images, or all that are beyond doubt if those are more.
    threshold = _fence(scores, _GAPS_BEYOND_DOUBT)
    if allowed := math.floor(rate * len(scores)):
        threshold = min(threshold, float(np.sort(scores)[-1 - allowed]))
    if is_rough := rate * len(images) < 1:
        warn(
            f"{len(images)} images are too few to be sure of a rate of {rate:g}, which takes "
            f"{math.ceil(1 / rate):,}. Only those far beyond the rest are flagged."
        )
    return replace(_found(images, oddness, threshold, spaces, folds), is_rough=is_rough)


def _fence(scores: Vector, gaps: float) -> float:
    """So many times as far above the median score as the upper quartile is."""
    middle, upper = np.quantile(scores, (0.5, 0.75))
    return float(middle + gaps * max(upper - middle, _LEAST_GAP))


class _Usual(NamedTuple):
    """What some images teach: their subspace, and each value's least and most."""

    space: Subspace
    least: Vector
    most: Vector

    @classmethod
    def of(cls, rows: Array, count: int) -> "_Usual":
        return cls(fit_pca(rows, max_components=count), rows.min(axis=0), rows.max(axis=0))


def _held_out(
    images: ImageSet, folds: Indices, is_usual: Array, count: int, progress: Progress
) -> tuple[Matrix, dict[int, _Usual]]:
    measures, spaces = np.empty((len(images), len(REASONS))), {}
    for fold in np.unique(folds).tolist():
        progress("Judging images", fold, _FOLDS)
        spaces[fold] = _Usual.of(images.matrix[is_usual & (folds != fold)], count)
        measures[folds == fold] = _measures(spaces[fold], images.select(folds == fold))
    return measures, spaces


def _measures(usual: _Usual, images: ImageSet) -> Matrix:
    """(n, 4), in the order of `REASONS`. The third is Mahalanobis's distance."""
    tiny, shape = 1e-4 * (images.value_range[1] - images.value_range[0]), images.pixels.shape[1:3]
    pools = [pooling(side, min(side, 24), max(1.0, _PATCH_REACH * max(shape))) for side in shape]

    def measured(rows: Array) -> Matrix:
        is_unseen = ((rows < usual.least) | (rows > usual.most)).reshape(len(rows), *shape, -1)
        unseen = separable(is_unseen.mean(axis=3, dtype=np.float32), *pools).max(axis=(1, 2))
        columns = (
            np.log(usual.space.residual(rows) + tiny),
            unseen,
            np.log(np.linalg.norm(usual.space.project(rows, whiten=True), axis=1) + 1e-4),
            -np.log(rows.std(axis=1) + tiny),
        )
        return np.column_stack(columns)

    return np.vstack([measured(images.matrix[at]) for at in spans(len(images), _ROWS_AT_ONCE)])


def _oddness(measures: Matrix, usual: Matrix) -> Matrix:
    middle = np.median(usual, axis=0)
    spread = _SPREADS_PER_DEVIATION * np.median(np.abs(usual - middle), axis=0)
    return np.asarray((measures - middle) / np.maximum(spread, _LEAST_SPREADS) - _HEAD_STARTS)


def _found(
    images: ImageSet, oddness: Matrix, threshold: float, spaces: dict[int, _Usual], folds: Indices
) -> Outliers:
    found = Outliers(images, oddness.max(axis=1), threshold, oddness.argmax(axis=1), np.empty(0))
    maps = []
    for at in found.oddest:
        space, row = spaces[folds[at]].space, images.matrix[at]
        # An image that the subspace explains well is odd in how it differs from the mean.
        expected = space.mean if found.reasons[at] else space.reconstruct(space.project(row))
        maps.append(np.abs(row - expected).reshape(*images.pixels.shape[1:3], -1).mean(axis=2))
    return replace(found, differences=np.array(maps))
