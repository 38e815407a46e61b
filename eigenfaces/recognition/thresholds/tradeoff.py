"""Impostor and genuine distances, and the threshold and true-accept rate that follow from them."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from eigenfaces.errors import EigenfacesError, counted
from eigenfaces.support.arrays import Vector

DEFAULT_FALSE_ACCEPT = 0.05
# It takes so many people, held out in fifths, to see the default rate.
_LEAST_PEOPLE = 24
_LEAST_SHARE_OF_RATE = 0.25
# A stranger's cosine at another rate is about that at the default times this power of their ratio:
# for a lower rate, and for a higher.
_COSINE_EXPONENTS = (0.2, 0.1)


class Impostors(NamedTuple):
    """The impostors of some trials: how many `people` they are, in how many `images`.

    A trial's model may have only the share `enrolled` of the people to be mistaken for. With less
    than all, the impostors are enrolled people who were held out in turn.
    """

    people: int
    images: int
    enrolled: float = 1.0

    def needed(self, false_accept: float) -> int:
        """How many impostors it takes to see that rate."""
        return math.ceil(1 / (false_accept * self.enrolled) - 1e-9) - 1

    def is_rough(self, false_accept: float) -> bool:
        return self.people < self.needed(false_accept)

    def are_too_few(self, false_accept: float) -> bool:
        """Whether the rate cannot be read from their distances, and has to be bounded."""
        is_held_out = self.enrolled < 1
        return self.images < self.needed(false_accept) or (
            is_held_out and self.people < _LEAST_PEOPLE
        )

    def require_enough(self, false_accept: float) -> None:
        """For a rate that the user asks for. Enrolled people can always bound the default."""
        require_rate(false_accept)
        needed = self.needed(false_accept)
        if self.images < needed and (false_accept < DEFAULT_FALSE_ACCEPT or self.enrolled == 1):
            raise EigenfacesError(
                f"too few images to calibrate a false-accept rate of {false_accept:g}: "
                f"{counted(self.images, 'image')}, and it takes {needed:,}. Train or calibrate "
                "on more, or give a higher rate."
            )


def require_rate(false_accept: float) -> None:
    if not 0 < false_accept < 1:
        raise EigenfacesError(
            f"false_accept must be between 0 and 1, such as 0.05; got {false_accept}."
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
        distances: those of the `impostors`.
        genuine: those of enrolled people, or None if none could be spared.
        stranger_cosine: as the matcher's `stranger_cosines`, for a probe and a class.
        tightening: every limit is multiplied by this.
    """

    impostors: Impostors
    distances: Vector
    genuine: Genuine | None = None
    stranger_cosine: float | None = None
    tightening: float = 1.0

    def limit(self, false_accept: float) -> float:
        """The distance under which at most about that share of strangers fall."""
        people, rate = self.impostors.people, false_accept * self.impostors.enrolled
        limits = []
        if self.impostors.are_too_few(false_accept):
            limits.append(
                bound_from_few(self.distances, people, false_accept, self.stranger_cosine)
            )
        if len(self.distances):
            limits.append(limit_at(self.distances, share_to_accept(rate, people)))
        return self.tightening * min(limits)

    def true_accept(self, false_accept: float) -> float | None:
        """The share of enrolled people's new photos that are named rightly at that rate."""
        return None if self.genuine is None else self.genuine.share_named(self.limit(false_accept))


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


def bound_from_few(
    distances: Vector, people: int, rate: float, stranger_cosine: float | None
) -> float:
    """A limit for impostors who are too few to show the rate. In doubt it is too tight.

    A method's own limit serves if it has one. Otherwise it is Student's bound on one more log
    distance, or 0 where even that is unknown.
    """
    if stranger_cosine is not None:
        exponent = _COSINE_EXPONENTS[rate > DEFAULT_FALSE_ACCEPT]
        return float(1 - stranger_cosine * (DEFAULT_FALSE_ACCEPT / rate) ** exponent)
    # The distances are not independent: two people may be each other's nearest.
    degrees_of_freedom = min(people // 2, (len(distances) - 2) // 3)
    if degrees_of_freedom < 1:
        return 0.0
    from scipy.special import stdtrit

    logs = np.log(np.maximum(distances, 1e-300))
    spread = logs.std(ddof=1) * math.sqrt(1 + 2 / people)
    return math.exp(logs.mean() + stdtrit(degrees_of_freedom, rate / 2) * spread)
