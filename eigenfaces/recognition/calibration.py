"""Thresholds for "unknown" and "not a face", set on people whom the fit has not seen."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from eigenfaces.data.imageset import require_strangers
from eigenfaces.data.labels.classes import classes_of, sample_of_classes
from eigenfaces.errors import EigenfacesError, counted, warn
from eigenfaces.pca.fit import fit_pca
from eigenfaces.pca.subspace import Subspace
from eigenfaces.recognition.recognizer import Recognizer
from eigenfaces.recognition.selection import Selection
from eigenfaces.recognition.threshold import Threshold as Threshold  # Pickles use this path.
from eigenfaces.recognition.threshold import distance_from_faces
from eigenfaces.support.arrays import Array, Indices, Matrix, Vector

DEFAULT_FALSE_ACCEPT = 0.05
LEAST_PEOPLE = 10
# A threshold is replaced unasked by one that rests on fewer images only if these many are left.
_LEAST_PEOPLE_FOR_A_WEAKER_BASIS = 15
_FOLDS = 5
# A vocabulary of so many people fits each of them hardly better than it fits a stranger.
_PEOPLE_TO_SHARE_A_VOCABULARY = 20
MOST_IMPOSTORS = 5000
_PAIRS_A_SIDE = 500
_LEAST_SHARE_OF_RATE = 0.25
# Times the farthest that any calibration face lay from the subspace.
_FACE_MARGIN = 1.2


class _Trial(NamedTuple):
    """A fit, and m impostors: images of people whom it has not seen.

    Attributes:
        points: (m, k), the impostors among its references.
        identities: (m,), who each one shows.
        face_limits: (j, 2), limits within which they all count as faces.
    """

    recognizer: Recognizer
    points: Matrix
    identities: Indices
    face_limits: Matrix


class _Aim(NamedTuple):
    """The rate to promise, the `rate` in the trials that makes for it, and what they hold."""

    false_accept: float
    rate: float
    people: int
    images: int

    @classmethod
    def in_folds(cls, false_accept: float, people: int, images: int) -> "_Aim":
        # A fold has fewer people to be mistaken for than the whole model has.
        rate = false_accept * (_FOLDS - 1) / _FOLDS
        return cls(false_accept, rate, people, min(images, MOST_IMPOSTORS))

    @property
    def needed(self) -> int:
        """How many impostors it takes to see that rate."""
        return math.ceil(1 / self.rate) - 1

    def check(self) -> None:
        if not 0 < self.false_accept < 1:
            raise EigenfacesError(
                f"false_accept must be between 0 and 1, such as 0.05; got {self.false_accept}."
            )
        if self.images < self.needed:
            raise EigenfacesError(
                f"too few images to calibrate a false-accept rate of {self.false_accept:g}: "
                f"{counted(self.images, 'image')}, and it takes {self.needed:,}. Give more, or a "
                "higher rate."
            )
        if self.people < self.needed:
            warn(
                f"{self.people:,} people give only a rough threshold, which may accept more than "
                f"{100 * self.false_accept:g}% of strangers. To be sure of that rate takes "
                f"{self.needed:,}."
            )


def calibrate_on_training(
    recognizer: Recognizer, space: Subspace, training: Selection, false_accept: float
) -> Threshold:
    """Set the limits on the training people, a fifth of them held out of the fit at a time."""
    people = len(recognizer.classes)
    if people < LEAST_PEOPLE:
        raise EigenfacesError(
            f"too few people to calibrate a threshold: {people}, and it takes {LEAST_PEOPLE}. "
            "Give photos of other people with `strangers=`, or train without `false_accept=`."
        )
    aim = _Aim.in_folds(false_accept, people, len(training))
    aim.check()
    if people >= _PEOPLE_TO_SHARE_A_VOCABULARY:
        training = training.sharing_vocabulary()

    def trials() -> Iterator[_Trial]:
        for fold, (is_enrolled, is_impostor) in enumerate(_folds(training.classes)):
            training.progress("Calibrating", fold, _FOLDS)
            enrolled = training.select(is_enrolled)
            fold_space = fit_pca(
                enrolled.loaded().matrix,
                max_components=space.n_components,
                standardize=space.scale is not None,
            )
            fitted = Recognizer.fit(enrolled, recognizer.recipe, fold_space)
            yield _trial(fitted, fold_space, training.select(is_impostor))

    return replace(_calibrate(trials(), aim), is_set_on_enrolled=True)


def calibrate_on_strangers(
    recognizer: Recognizer, space: Subspace, strangers: Selection, false_accept: float
) -> Threshold:
    require_strangers(strangers.images.labels, recognizer.classes)
    people = len(np.unique(_identities(strangers)))
    aim = _Aim(false_accept, false_accept, people, len(strangers))
    aim.check()
    if not _are_told_apart(strangers):
        warn(
            "the strangers are not told apart, so each image is taken to show another person. "
            "If that is not so, give each person a folder."
        )
    return _calibrate([_trial(recognizer, space, strangers)], aim)


def calibrate_on_references(recognizer: Recognizer, old: Threshold) -> Threshold | None:
    """As `calibrate_on_training`, with no photos. None where the references cannot stand in.

    An embedding that was learned has seen them, so to it they are no strangers. Nor can they
    stand in for the user's own strangers, who may be photographed in other ways. A vocabulary has
    seen some of them too. It knows no labels, and loosens the limit only slightly.
    """
    if recognizer.recipe.steps.learns_embedding or not old.is_set_on_enrolled:
        return None
    people = len(recognizer.classes)
    aim = _Aim.in_folds(old.false_accept, people, len(recognizer.labels))
    least = LEAST_PEOPLE if aim.images >= old.impostors else _LEAST_PEOPLE_FOR_A_WEAKER_BASIS
    if people < least or aim.images < aim.needed:
        return None
    classes = classes_of(recognizer.labels)[1]
    trials = (
        _Trial(
            recognizer.without(np.flatnonzero(~is_enrolled).tolist()),
            points=recognizer.references[is_impostor, 0],
            identities=classes[is_impostor],
            # The pixel subspace is as it was.
            face_limits=np.array([old.face_limits]),
        )
        for is_enrolled, is_impostor in _folds(classes)
    )
    # A fold of few people holds few pairs of them, so the limit for pairs leaves more room.
    threshold = _calibrate(trials, aim, _LEAST_SHARE_OF_RATE if people < aim.needed else 1)
    return replace(threshold, is_set_on_enrolled=True)


def _folds(classes: Indices) -> Iterator[tuple[Array, Array]]:
    """For each fold of the people: which images are enrolled, and which are impostors."""
    folds = classes % _FOLDS
    is_tried = np.isin(np.arange(len(classes)), sample_of_classes(classes, MOST_IMPOSTORS))
    for fold in np.unique(folds[is_tried]):
        yield folds != fold, (folds == fold) & is_tried


def _trial(recognizer: Recognizer, space: Subspace, impostors: Selection) -> _Trial:
    face_limits = _FACE_MARGIN * distance_from_faces(space, impostors.loaded().matrix)
    return _Trial(recognizer, recognizer.embed(impostors), _identities(impostors), face_limits)


def _calibrate(trials: Iterable[_Trial], aim: _Aim, share_of_pair_rate: float = 1) -> Threshold:
    to_nearest_class, to_enrolled, to_each_other, face_limits = [], [], [], []
    for recognizer, points, identities, limits in trials:
        to_nearest_class.append(recognizer.match(points).distances.min(axis=1))
        some, who = _thinned(points), _thinned(identities)
        references = _thinned(recognizer.references[:, 0])
        to_enrolled.append(recognizer.distances(some, references).ravel())
        to_each_other.append(recognizer.distances(some, some)[who[:, None] < who])
        face_limits.append(limits)
    # To a model of few people, two strangers look more alike than either does to anyone enrolled.
    pairs = [np.concatenate(kind) for kind in (to_enrolled, to_each_other)]
    pair_rate = share_of_pair_rate * aim.false_accept
    absolute, relative = np.vstack(face_limits).max(axis=0)
    return Threshold(
        false_accept=aim.false_accept,
        distance=limit_at(np.concatenate(to_nearest_class), share_to_accept(aim.rate, aim.people)),
        pair_distance=min(limit_at(kind, pair_rate) for kind in pairs if len(kind)),
        face_limits=(float(absolute), float(relative)),
        impostors=sum(map(len, to_nearest_class)),
        is_rough=aim.people < aim.needed,
    )


def _are_told_apart(impostors: Selection) -> bool:
    """One label on them all is taken for a folder's name, not a person's."""
    return len(set(impostors.images.labels or ())) > 1


def _identities(impostors: Selection) -> Indices:
    """Who each image shows."""
    return impostors.classes if _are_told_apart(impostors) else np.arange(len(impostors))


def _thinned(rows: Array) -> Array:
    return rows[:: math.ceil(len(rows) / _PAIRS_A_SIDE)]


def share_to_accept(rate: float, people: int) -> float:
    """How much of so many people's images may pass, if a new person's are to pass at `rate`.

    A look-alike's images all pass together, so the mean has to leave room for one more person who
    passes outright. Where people are too few for that, a small share of the rate stands in.
    """
    return max((rate * (people + 1) - 1) / people, _LEAST_SHARE_OF_RATE * rate)


def limit_at(impostor_distances: Vector, rate: float) -> float:
    """The distance that a new impostor falls strictly below with a chance of at most `rate`."""
    rank = max(1, math.floor(rate * (len(impostor_distances) + 1) + 1e-9))
    return float(np.partition(impostor_distances, rank - 1)[rank - 1])
