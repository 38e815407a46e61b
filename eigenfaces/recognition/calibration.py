"""Thresholds for "unknown" and "not a face", set on people whom the fit has not seen."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from eigenfaces.data.imageset import require_strangers
from eigenfaces.data.labels.classes import classes_of, sample_of_classes
from eigenfaces.errors import EigenfacesError, warn
from eigenfaces.pca.fit import fit_pca
from eigenfaces.pca.subspace import Subspace
from eigenfaces.recognition.genuine import genuine_among_references, genuine_among_training
from eigenfaces.recognition.recognizer import Recognizer
from eigenfaces.recognition.selection import Selection
from eigenfaces.recognition.threshold import Threshold, distance_from_faces
from eigenfaces.recognition.tradeoff import Basis, Genuine, Tradeoff, limit_at
from eigenfaces.support.arrays import Array, Indices, Matrix

DEFAULT_FALSE_ACCEPT = 0.05
LEAST_PEOPLE = 10
# A threshold is replaced unasked by one that rests on fewer images only if these many are left.
_LEAST_PEOPLE_FOR_FEWER_IMPOSTORS = 15
_FOLDS = 5
# A vocabulary of so many people fits each of them hardly better than it fits a stranger.
_PEOPLE_TO_SHARE_A_VOCABULARY = 20
MOST_IMPOSTORS = 5000
_PAIRS_A_SIDE = 500
_SHARE_OF_A_ROUGH_PAIR_RATE = 0.25
# A subspace of this many images leaves a new face nearly as far off as one of more does.
_MOST_IMAGES_FOR_FACE_LIMITS = 600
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


def _counts_in_folds(people: int, images: int) -> Basis:
    return Basis(people, min(images, MOST_IMPOSTORS), enrolled=(_FOLDS - 1) / _FOLDS)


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
    counts = _counts_in_folds(people, len(training))
    counts.check(false_accept)
    if people >= _PEOPLE_TO_SHARE_A_VOCABULARY:
        training = training.sharing_vocabulary()

    def trials() -> Iterator[_Trial]:
        for fold, (is_enrolled, is_impostor) in enumerate(_folds(training.classes)):
            training.progress("Calibrating", fold, _FOLDS)
            enrolled = training.select(is_enrolled)
            fold_space = _space_of_part(recognizer, space, enrolled)
            fitted = Recognizer.fit(enrolled, recognizer.recipe, fold_space)
            yield _trial(fitted, fold_space, training.select(is_impostor))

    genuine = genuine_of(recognizer, space, training)
    return replace(_calibrate(trials(), counts, false_accept, genuine), is_set_on_enrolled=True)


def genuine_of(recognizer: Recognizer, space: Subspace, training: Selection) -> Genuine | None:
    """`Tradeoff.genuine`, for a recogniser and a subspace that were fitted on these images."""

    def fit(part: Selection) -> Recognizer:
        is_used = _uses_pixel_space(recognizer)
        part_space = _space_of_part(recognizer, space, part) if is_used else None
        return Recognizer.fit(part, recognizer.recipe, part_space)

    return genuine_among_training(recognizer, training, fit)


def _uses_pixel_space(recognizer: Recognizer) -> bool:
    return recognizer.recipe.uses_raw_pixels and recognizer.recipe.steps.learns_embedding


def _space_of_part(recognizer: Recognizer, space: Subspace, part: Selection) -> Subspace:
    """A subspace like the model's. If it serves only the face limits, a sample stands in."""
    if not _uses_pixel_space(recognizer):
        part = part.select(_thinned(np.arange(len(part)), _MOST_IMAGES_FOR_FACE_LIMITS))
    return fit_pca(
        part.loaded().matrix, max_components=space.n_components, standardize=space.scale is not None
    )


def calibrate_on_strangers(
    recognizer: Recognizer,
    space: Subspace,
    strangers: Selection,
    false_accept: float,
    genuine: Genuine | None,
) -> Threshold:
    require_strangers(strangers.images.labels, recognizer.classes)
    counts = Basis(len(np.unique(_identities(strangers))), len(strangers))
    counts.check(false_accept)
    if not _are_told_apart(strangers):
        warn(
            "the strangers are not told apart, so each image is taken to show another person. "
            "If that is not so, give each person a folder."
        )
    return _calibrate([_trial(recognizer, space, strangers)], counts, false_accept, genuine)


def calibrate_on_references(recognizer: Recognizer, old: Threshold) -> Threshold | None:
    """As `calibrate_on_training`, with no photos. None where the references cannot stand in.

    An embedding that was learned has seen them, so to it they are no strangers. Nor can they
    stand in for the user's own strangers, who may be photographed in other ways. A vocabulary has
    seen some of them too. It knows no labels, and loosens the limit only slightly.
    """
    if recognizer.recipe.steps.learns_embedding or not old.is_set_on_enrolled:
        return None
    people = len(recognizer.classes)
    counts = _counts_in_folds(people, len(recognizer.labels))
    least = LEAST_PEOPLE if counts.images >= old.impostors else _LEAST_PEOPLE_FOR_FEWER_IMPOSTORS
    if people < least or counts.images < counts.needed(old.false_accept):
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
    share = _SHARE_OF_A_ROUGH_PAIR_RATE if counts.is_rough(old.false_accept) else 1
    genuine = genuine_among_references(recognizer)
    threshold = _calibrate(trials, counts, old.false_accept, genuine, share)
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


def _calibrate(
    trials: Iterable[_Trial],
    counts: Basis,
    false_accept: float,
    genuine: Genuine | None,
    share_of_pair_rate: float = 1,
) -> Threshold:
    to_nearest_class, to_enrolled, to_each_other, face_limits = [], [], [], []
    for recognizer, points, identities, limits in trials:
        to_nearest_class.append(recognizer.match(points).distances.min(axis=1))
        some, who = _thinned(points), _thinned(identities)
        references = _thinned(recognizer.references[:, 0])
        distances = recognizer.distances(some, np.vstack([some, references]))
        to_each_other.append(distances[:, : len(some)][who[:, None] < who])
        to_enrolled.append(distances[:, len(some) :].ravel())
        face_limits.append(limits)
    # To a model of few people, two strangers look more alike than either does to anyone enrolled.
    pairs = [np.concatenate(kind) for kind in (to_enrolled, to_each_other)]
    pair_rate = share_of_pair_rate * false_accept
    absolute, relative = np.vstack(face_limits).max(axis=0)
    tradeoff = Tradeoff(counts, np.concatenate(to_nearest_class), genuine)
    return Threshold(
        false_accept=false_accept,
        distance=tradeoff.limit(false_accept),
        pair_distance=min(limit_at(kind, pair_rate) for kind in pairs if len(kind)),
        face_limits=(float(absolute), float(relative)),
        impostors=len(tradeoff.impostors),
        is_rough=counts.is_rough(false_accept),
        tradeoff=tradeoff,
    )


def _are_told_apart(impostors: Selection) -> bool:
    """One label on them all is taken for a folder's name, not a person's."""
    return len(set(impostors.images.labels or ())) > 1


def _identities(impostors: Selection) -> Indices:
    """Who each image shows."""
    return impostors.classes if _are_told_apart(impostors) else np.arange(len(impostors))


def _thinned(rows: Array, most: int = _PAIRS_A_SIDE) -> Array:
    return rows[:: math.ceil(len(rows) / most)]
