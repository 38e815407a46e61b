"""Impostor and genuine distances, and the threshold and true-accept rate that follow from them."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from eigenfaces.errors import EigenfacesError, counted, warn
from eigenfaces.support.arrays import Vector

_LEAST_SHARE_OF_RATE = 0.25


class Basis(NamedTuple):
    """The impostors of some trials: how many `people` they are, in how many `images`.

    A trial's model may have only the share `enrolled` of the people to be mistaken for.
    """

    people: int
    images: int
    enrolled: float = 1.0

    def needed(self, false_accept: float) -> int:
        """How many impostors it takes to see that rate."""
        return math.ceil(1 / (false_accept * self.enrolled) - 1e-9) - 1

    def is_rough(self, false_accept: float) -> bool:
        return self.people < self.needed(false_accept)

    def check(self, false_accept: float) -> None:
        if not 0 < false_accept < 1:
            raise EigenfacesError(
                f"false_accept must be between 0 and 1, such as 0.05; got {false_accept}."
            )
        needed = self.needed(false_accept)
        if self.images < needed:
            raise EigenfacesError(
                f"too few images to calibrate a false-accept rate of {false_accept:g}: "
                f"{counted(self.images, 'image')}, and it takes {needed:,}. Train or calibrate "
                "on more, or give a higher rate."
            )
        if self.is_rough(false_accept):
            warn(
                f"{self.people:,} people give only a rough threshold, which may accept more than "
                f"{100 * false_accept:g}% of strangers. To be sure of that rate takes {needed:,}."
            )


class Genuine(NamedTuple):
    """Photos of enrolled people, each held out of a fit.

    Attributes:
        distances: from the nearest class, and infinite where that was another's.
        odds_gain: how many times better the odds of being named are with none held out.
    """

    distances: Vector
    odds_gain: float

    def share_named(self, limit: float) -> float:
        share = float(np.mean(self.distances < limit))
        return self.odds_gain * share / (self.odds_gain * share + 1 - share)


@dataclass(frozen=True, eq=False)
class Tradeoff:
    """Distances from the nearest class, of images that the fit had not seen.

    Attributes:
        impostors: those of people who were not enrolled.
        genuine: those of enrolled people, or None if none could be spared.
    """

    basis: Basis
    impostors: Vector
    genuine: Genuine | None = None

    def limit(self, false_accept: float) -> float:
        """The distance under which about that share of strangers fall."""
        share = share_to_accept(false_accept * self.basis.enrolled, self.basis.people)
        return limit_at(self.impostors, share)

    def true_accept(self, false_accept: float) -> float | None:
        """The share of enrolled people's new photos that are named rightly at that rate."""
        return None if self.genuine is None else self.genuine.share_named(self.limit(false_accept))

    def with_nearer_impostors(self, ratio: float) -> "Tradeoff":
        return replace(self, impostors=self.impostors * ratio)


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
