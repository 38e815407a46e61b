"""The limits for "unknown" and "not a face", and whether they still hold."""

from dataclasses import dataclass, field, fields, replace
from typing import Any

import numpy as np

from eigenfaces.errors import EigenfacesError, counted
from eigenfaces.pca.subspace import Subspace
from eigenfaces.recognition.tradeoff import Tradeoff
from eigenfaces.support.arrays import Array, Matrix

_RATES_TO_COMPARE = (0.01, 0.05, 0.1, 0.2)


@dataclass(frozen=True)
class Threshold:
    """Limits under which about `false_accept` of strangers are taken for someone enrolled.

    Attributes:
        distance: a probe nearer than this to a class is `known`.
        pair_distance: two images nearer than this to each other show the same person.
        face_limits: a probe beyond either, by `distance_from_faces`, is `not-a-face`.
        impostors: how many strangers' images the limits were set on.
        enrolled_since: images enrolled after that, with which more strangers are accepted.
        is_rough: the impostors were too few people to be sure of the rate.
        forgotten_since: images forgotten after that, without which the matcher measures otherwise.
        is_suspended: no verdict rests on it, as it is not valid. Older models go on using a
            threshold that is not valid, until their references change.
        is_set_on_enrolled: the impostors were enrolled people, held out in turn, and no strangers.
        tradeoff: the distances that it was set on. Older models do not hold them.
    """

    false_accept: float
    distance: float
    pair_distance: float
    face_limits: tuple[float, float]
    impostors: int
    enrolled_since: int = 0
    is_rough: bool = False
    forgotten_since: int = 0
    is_suspended: bool = False
    is_set_on_enrolled: bool = False
    tradeoff: Tradeoff | None = field(default=None, repr=False, compare=False)

    @property
    def true_accept(self) -> float | None:
        """The share of enrolled people's new photos that it expects to name, if that is known."""
        if self.tradeoff is None or not self.is_valid:
            return None
        return self.tradeoff.true_accept(self.false_accept)

    @property
    def is_valid(self) -> bool:
        """Whether the rate still holds."""
        return self.enrolled_since == self.forgotten_since == 0

    def summary(self) -> dict[str, Any]:
        """Its entry in what `info --json` prints. `forgotten_since` is there if it is not 0."""
        entry = plain_fields(self)
        del entry["is_suspended"], entry["is_set_on_enrolled"]
        if not self.forgotten_since:
            del entry["forgotten_since"]
        if self.tradeoff is not None:
            entry["true_accept"] = self.true_accept
            entry["rates"] = [
                {"false_accept": rate, "true_accept": share}
                for rate, share in _true_accept_rates(self).items()
            ]
        return {**entry, "valid": self.is_valid}

    @property
    def promise(self) -> str:
        """In a sentence, whom it rejects."""
        rate, images = f"{100 * self.false_accept:g}%", f"{self.impostors:,} images"
        if not self.is_valid:
            counts = {"enrolled": self.enrolled_since, "forgotten": self.forgotten_since}
            changes = [f"{counted(n, 'image')} {change}" for change, n in counts.items() if n]
            unused = ", so it is not used and nobody is rejected" if self.is_suspended else ""
            return (
                f"The threshold is no longer valid: with {' and '.join(changes)} since it was set, "
                f"it may accept more than {rate} of strangers{unused}. `calibrate` sets it anew "
                "on photos of other people, as does training again on everyone's photos."
            )
        if self.is_rough:
            return (
                f"The threshold aims at {rate} of strangers, roughly: its {images} show few people."
            )
        return f"The threshold accepts at most about {rate} of strangers, as set on {images}."


def plain_fields(threshold: Threshold) -> dict[str, Any]:
    """All but its `tradeoff`."""
    return {one.name: getattr(threshold, one.name) for one in fields(threshold) if one.compare}


def _true_accept_rates(threshold: Threshold) -> dict[float, float | None]:
    """The share that it expects to name at its own rate, and at others that its trials can show."""
    tradeoff = threshold.tradeoff
    if tradeoff is None or threshold.true_accept is None:
        return {}
    rates = sorted({threshold.false_accept, *_RATES_TO_COMPARE})
    shown = (rate for rate in rates if tradeoff.basis.images >= tradeoff.basis.needed(rate))
    return {rate: tradeoff.true_accept(rate) for rate in shown}


def cost_in_words(threshold: Threshold | None) -> list[str]:
    """Sentences on how many of the right people it will name. None if that is not known."""
    if threshold is None or threshold.true_accept is None:
        return []
    others = [
        f"{share:.0%} at {rate:g}"
        for rate, share in _true_accept_rates(threshold).items()
        if rate != threshold.false_accept
    ]
    return [
        f"It expects to name about {threshold.true_accept:.0%} of new photos of enrolled people.",
        *[f"With `false_accept=` on `identify`, that would be {', '.join(others)}."] * bool(others),
    ]


def at_rate(threshold: Threshold | None, false_accept: float) -> Threshold:
    """The threshold for naming people, at another rate."""
    if threshold is None or threshold.tradeoff is None or not threshold.is_valid:
        lack = "no threshold" if threshold is None else "an older threshold, fixed at one rate"
        if threshold is not None and not threshold.is_valid:
            lack = "a threshold that is no longer valid"
        raise EigenfacesError(
            f"this model has {lack}, so it cannot take a rate here. Set one with `calibrate`, or "
            "train with `false_accept=`."
        )
    counts = threshold.tradeoff.basis
    counts.check(false_accept)
    return replace(
        threshold,
        false_accept=false_accept,
        distance=threshold.tradeoff.limit(false_accept),
        is_rough=counts.is_rough(false_accept),
    )


def in_force(threshold: Threshold | None) -> Threshold | None:
    """The threshold, if verdicts rest on it."""
    return None if threshold is None or threshold.is_suspended else threshold


def distance_from_faces(space: Subspace, rows: Array) -> Matrix:
    """(n, 2): each image's distance from the subspace, as it is and over the image's contrast.

    The second tells a blank or faint picture, which lies near any subspace, from a face.
    """
    residuals, contrast = space.residual(rows), rows.std(axis=1, dtype=np.float64)
    return np.column_stack(
        [residuals, residuals / np.maximum(contrast, 1e-12 * residuals + 1e-300)]
    )
