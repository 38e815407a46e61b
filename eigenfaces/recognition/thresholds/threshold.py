"""The limits for "unknown" and "not a face", and what they promise."""

from dataclasses import dataclass, field, fields, replace
from typing import Any

import numpy as np

from eigenfaces.errors import EigenfacesError
from eigenfaces.pca.subspace import Subspace
from eigenfaces.recognition.thresholds.tradeoff import Tradeoff
from eigenfaces.support.arrays import Array, Matrix

_RATES_TO_COMPARE = (0.01, 0.05, 0.1, 0.2)


@dataclass(frozen=True)
class Threshold:
    """Limits under which about `false_accept` of strangers are taken for someone enrolled.

    Attributes:
        distance: a probe nearer than this to a class is `known`.
        pair_distance: two images nearer than this to each other show the same person.
        face_limits: a probe beyond either, by `distance_from_faces`, is `not-a-face`. A model of
            one or two people has none.
        impostors: how many strangers' images the limits were set on.
        is_rough: the impostors were too few people to be sure of the rate.
        is_set_on_enrolled: they were enrolled people, held out in turn, and no strangers.
        tradeoff: the distances that it was set on. Older models do not hold them.
    """

    false_accept: float
    distance: float
    pair_distance: float
    face_limits: tuple[float, float] | None
    impostors: int
    is_rough: bool = False
    is_set_on_enrolled: bool = False
    tradeoff: Tradeoff | None = field(default=None, repr=False, compare=False)

    @property
    def true_accept(self) -> float | None:
        """The share of enrolled people's new photos that it expects to name, if that is known."""
        return self.tradeoff.true_accept(self.false_accept) if self.tradeoff else None

    @property
    def promise(self) -> str:
        """In a sentence, whom it rejects."""
        rate, images = f"{100 * self.false_accept:g}%", f"{self.impostors:,} images"
        if self.distance == 0:
            return (
                "With so few people, this method can know only the enrolled photos themselves. "
                "The default method does better, and so does giving `strangers=`."
            )
        if self.tradeoff and self.tradeoff.impostors.are_too_few(self.false_accept):
            return (
                f"The threshold aims at no more than {rate} of strangers. With so few people to "
                "set it on, it errs towards unknown. `strangers=` sets it on photos of others."
            )
        if self.is_rough:
            return (
                f"The threshold aims at {rate} of strangers, roughly: its {images} show few people."
            )
        return f"The threshold accepts at most about {rate} of strangers, as set on {images}."

    @property
    def cost(self) -> list[str]:
        """Sentences on how many of the right people it will name, if that is known."""
        if self.true_accept is None:
            return []
        others = [
            f"{share:.0%} at {rate:g}"
            for rate, share in self._true_accept_rates().items()
            if rate != self.false_accept
        ]
        sentences = [
            f"It expects to name about {self.true_accept:.0%} of new photos of enrolled people.",
            f"With `false_accept=` on `identify`, that would be {', '.join(others)}.",
        ]
        return sentences if others else sentences[:1]

    def at_rate(self, false_accept: float) -> "Threshold":
        """The threshold for naming people, at another rate."""
        if self.tradeoff is None:
            raise EigenfacesError(
                "this model has an older threshold, which is fixed at one rate. Set another with "
                "`calibrate`, or train again."
            )
        self.tradeoff.impostors.require_enough(false_accept)
        return replace(
            self,
            false_accept=false_accept,
            distance=self.tradeoff.limit(false_accept),
            is_rough=self.tradeoff.impostors.is_rough(false_accept),
        )

    def tightened(self, by_strangers: "Threshold", by_enrolled: "Threshold") -> "Threshold":
        """As much tighter as the user's strangers made an earlier model's threshold."""
        assert self.tradeoff is not None
        ratio = min(1.0, by_strangers.distance / (by_enrolled.distance or 1))
        pair_ratio = min(1.0, by_strangers.pair_distance / (by_enrolled.pair_distance or 1))
        return replace(
            self,
            distance=ratio * self.distance,
            pair_distance=pair_ratio * self.pair_distance,
            is_set_on_enrolled=False,
            tradeoff=replace(self.tradeoff, tightening=ratio),
        )

    def plain_fields(self) -> dict[str, Any]:
        """All but its `tradeoff`."""
        return {one.name: getattr(self, one.name) for one in fields(self) if one.compare}

    def summary(self) -> dict[str, Any]:
        """Its entry in what `info --json` prints."""
        rates = self._true_accept_rates().items()
        return {
            **self.plain_fields(),
            "true_accept": self.true_accept,
            "rates": [{"false_accept": rate, "true_accept": share} for rate, share in rates],
        }

    def _true_accept_rates(self) -> dict[float, float | None]:
        """The share that it expects to name at its own rate, and at others that it can show."""
        if self.tradeoff is None or self.true_accept is None:
            return {}
        impostors = self.tradeoff.impostors
        shown = (rate for rate in _RATES_TO_COMPARE if impostors.images >= impostors.needed(rate))
        rates = sorted({self.false_accept, *shown})
        return {rate: self.tradeoff.true_accept(rate) for rate in rates}


def distance_from_faces(space: Subspace, rows: Array) -> Matrix:
    """(n, 2): each image's distance from the subspace, as it is and over the image's contrast.

    The second tells a blank or faint picture, which lies near any subspace, from a face.
    """
    residuals, contrast = space.residual(rows), np.array([row.std(dtype=float) for row in rows])
    return np.column_stack(
        [residuals, residuals / np.maximum(contrast, 1e-12 * residuals + 1e-300)]
    )
