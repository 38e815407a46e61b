"""When the references change, a threshold still holds, is set anew, or is suspended."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from eigenfaces.recognition.calibration import MOST_IMPOSTORS, calibrate_on_references
from eigenfaces.recognition.recognizer import Recognizer
from eigenfaces.recognition.threshold import Threshold


def after_enrolling(threshold: Threshold, count: int) -> Threshold:
    """Every further reference is one more to be mistaken for."""
    return replace(threshold, enrolled_since=threshold.enrolled_since + count)


def after_forgetting(threshold: Threshold, before: Recognizer, gone: Sequence[int]) -> Threshold:
    """The threshold was set for the first references. Those enrolled since may go at no cost."""
    total = len(before.labels)
    early_count = total - threshold.enrolled_since
    early_gone = np.array([at for at in gone if at < early_count], np.intp)
    late_count = threshold.enrolled_since - (len(gone) - len(early_gone))
    threshold = replace(threshold, enrolled_since=late_count)
    if not len(early_gone):
        return threshold

    ratio = 0.0
    if len(early_gone) < early_count:
        calibrated = before.without(range(early_count, total)) if early_count < total else before
        ratio = calibrated.matcher.least_distance_ratio(early_gone)
    if ratio > 0:
        tradeoff = threshold.tradeoff and threshold.tradeoff.with_nearer_impostors(ratio)
        return replace(threshold, distance=threshold.distance * ratio, tradeoff=tradeoff)
    return replace(threshold, forgotten_since=threshold.forgotten_since + len(early_gone))


def settled(threshold: Threshold, recognizer: Recognizer) -> Threshold:
    """A threshold whose rate holds for these references, or else one that no verdict rests on."""
    if threshold.is_valid:
        return replace(threshold, is_suspended=False)
    return calibrate_on_references(recognizer, threshold) or replace(threshold, is_suspended=True)


def completed(threshold: Threshold, recognizer: Recognizer, trained_count: int) -> Threshold:
    """The threshold of a model from version 0.1, with what that did not record of it.

    It did not count what was forgotten, which shows in the references that are missing.
    """
    missing = trained_count - (len(recognizer.labels) - threshold.enrolled_since)
    matcher = recognizer.matcher
    is_hurt = matcher.learns_from_references and not matcher.has_class_subspaces
    return replace(
        threshold,
        forgotten_since=max(0, missing) if is_hurt else 0,
        is_set_on_enrolled=threshold.impostors == min(trained_count, MOST_IMPOSTORS),
    )
