"""Finding odd images: far from the usual ones' subspace, far out within it, or nearly blank."""

from dataclasses import dataclass, replace
from pathlib import Path
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np

from eigenfaces.data.imageset import ImageSet
from eigenfaces.data.inmemory import Loadable
from eigenfaces.data.labels.classes import classes_of, rank_in_class
from eigenfaces.data.loading import load_with
from eigenfaces.data.options import LoadOptions
from eigenfaces.data.others import options_for_others
from eigenfaces.data.placing import placing_files, without_placing
from eigenfaces.errors import EigenfacesError, counted, warn
from eigenfaces.pca.fit import fit_pca
from eigenfaces.pca.subspace import Subspace
from eigenfaces.recognition.tradeoff import limit_at
from eigenfaces.support.arrays import Array, Indices, Matrix, Vector, spans
from eigenfaces.support.display import html_table
from eigenfaces.support.files import PathLike, write_records
from eigenfaces.support.filters import pooling, separable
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
# Fewer classes than this are kinds, such as digits, and not people who come and go.
_LEAST_PEOPLE = 12
_SPREADS_PER_DEVIATION = 1.4826
_LEAST_SPREADS = (0.02, 0.08, 0.02, 0.02)
_ROWS_AT_ONCE = 256


@dataclass(frozen=True, eq=False, repr=False)
class Outliers:
    """What `find_outliers` returns, for n images.

    Attributes:
        scores: (n,), how odd each image is, in spreads of the usual ones. Above `threshold` is odd.
        reasons: (n,), each image's index in `REASONS`.
        differences: (j, h, w), where each of the `oddest` departs from what the others explain.
    """

    images: ImageSet
    scores: Vector
    threshold: float
    reasons: Indices
    differences: Array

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
        return {"threshold": self.threshold, "outliers": count, "results": self.records()}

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
    """Score and flag each image, so that about `false_alarm` of ordinary ones are flagged.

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
    good = load_with(source if usual is None else usual, own_options, progress=progress)
    if len(good) < _LEAST_IMAGES:
        raise EigenfacesError(
            f"too few images to tell what is usual: {len(good)}, and it takes {_LEAST_IMAGES}."
        )
    # With more components, a fit on few images would leave nothing for the others to differ in.
    most = min(COMPONENTS, len(good) // 3, good.matrix.shape[1] // 3) or 1
    count = most if n_components is None else n_components
    if usual is None:
        return _among_themselves(good, count, false_alarm, progress)
    images = load_with(source, options, good.preparation, progress)
    held_out, _ = _held_out(good, _by_person(good), np.ones(len(good), bool), count, progress)
    if len(good) + 1 < 1 / false_alarm:
        warn(f"{len(good)} usual images are too few to be sure of a rate of {false_alarm:g}.")
    threshold = -limit_at(-_oddness(held_out, held_out).max(axis=1), false_alarm)
    space = _Usual.of(good.matrix, count)
    oddness = _oddness(_measures(space, images), held_out)
    return _found(images, oddness, threshold, {0: space}, np.zeros(len(images), int))


def _options_for_usual(usual: Loadable, options: LoadOptions) -> LoadOptions:
    """Where the pupils or landmarks are the source's alone, the usual faces are searched for."""
    if placing_files(options) and not placing_files(options_for_others(usual, options)):
        options = replace(without_placing(options), crop_faces=True)
    return replace(options, labels=None)


def _among_themselves(images: ImageSet, count: int, rate: float, progress: Progress) -> Outliers:
    folds, is_usual = np.arange(len(images)) % _FOLDS, np.ones(len(images), bool)
    # Odd images of one kind would explain each other, so the second fits leave the flagged out.
    for _ in range(2):
        measures, spaces = _held_out(images, folds, is_usual, count, progress)
        oddness = _oddness(measures, measures)
        # Some may be odd, so the tail is drawn from the middle, and not counted off.
        middle, upper = np.quantile(oddness.max(axis=1), (0.5, 0.75))
        normal = NormalDist().inv_cdf
        threshold = float(middle + (upper - middle) * normal(1 - rate) / normal(0.75))
        is_usual = oddness.max(axis=1) <= max(threshold, upper)
    return _found(images, oddness, threshold, spaces, folds)


class _Usual(NamedTuple):
    """What some images teach: their subspace, and each value's least and most."""

    space: Subspace
    least: Vector
    most: Vector

    @classmethod
    def of(cls, rows: Array, count: int) -> "_Usual":
        return cls(fit_pca(rows, max_components=count), rows.min(axis=0), rows.max(axis=0))


def _by_person(images: ImageSet) -> Indices:
    """Folds of whole people, as new images show new ones; or else runs within each class."""
    places = classes_of(images.labels or [""] * len(images))[1]
    if places.max() + 1 >= _LEAST_PEOPLE:
        return places % _FOLDS
    runs = rank_in_class(places) * _FOLDS // np.bincount(places)[places]
    return np.asarray((runs + places) % _FOLDS)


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
