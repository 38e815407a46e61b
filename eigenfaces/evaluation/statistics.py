"""The statistics of experiments: accuracies, their spread, paired tests, and curves.

They see only arrays of outcomes, ranks and distances. A rate that is undefined is NaN.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from eigenfaces.support.arrays import Array, Indices, Vector

_FALSE_ACCEPT_RATES = (0.001, 0.01, 0.05, 0.1)


def accuracy_by_group(is_right: Array, groups: Indices) -> Vector:
    """The share of (n,) trials that were right, in each split or fold that has some."""
    tested = np.bincount(groups)
    return np.asarray(np.bincount(groups, is_right)[tested > 0] / tested[tested > 0])


def standard_error(samples: Array) -> float:
    """Of the mean of independent samples."""
    return float(samples.std(ddof=1) / np.sqrt(len(samples)))


def wilson_interval(share: float, count: int) -> tuple[float, float]:
    """The 95% confidence interval of a share of `count` independent trials."""
    z2 = 1.959963984540054**2 / count
    centre, reach = share + z2 / 2, math.sqrt(z2 * (share * (1 - share) + z2 / 4))
    return max(0.0, (centre - reach) / (1 + z2)), min(1.0, (centre + reach) / (1 + z2))


def wins_and_losses(
    first_is_right: Array, second_is_right: Array, units: Indices
) -> tuple[int, int]:
    """On how many units, such as images, each of two methods was right in more of (n,) trials."""
    leads = np.bincount(units, first_is_right.astype(int) - second_is_right)
    return int(np.sum(leads > 0)), int(np.sum(leads < 0))


def sign_test(wins: int, losses: int) -> float:
    """The exact two-sided p-value of so uneven a tally, if either side were as likely to win."""
    # Importing scipy.stats takes longer than most experiments run.
    count = wins + losses
    whole = math.lgamma(count + 1) - count * math.log(2)
    tail = (
        whole - math.lgamma(k + 1) - math.lgamma(count - k + 1)
        for k in range(min(wins, losses) + 1)
    )
    return min(1.0, 2 * sum(map(math.exp, tail)))


def holm(p_values: Sequence[float]) -> list[float]:
    """P-values corrected for their number (Holm, 1979)."""
    order = np.argsort(p_values, kind="stable")
    raised = np.take(p_values, order) * np.arange(len(order), 0, -1)
    corrected = np.minimum(1, np.maximum.accumulate(raised))
    return [float(p) for p in corrected[np.argsort(order)]]


def cumulative_match(ranks: Indices, length: int) -> Vector:
    """The CMC curve: the share of `ranks`, which count from 0, below 1, 2... `length`."""
    return np.asarray(np.bincount(ranks, minlength=length).cumsum()[:length] / len(ranks))


def precision_and_recall(true: Indices, named: Indices, classes: int) -> tuple[Vector, Vector]:
    """Of each class, from the (n,) class numbers that were true and that were named."""
    right = np.bincount(true[true == named], minlength=classes)
    given, tested = (np.bincount(numbers, minlength=classes) for numbers in (named, true))
    with np.errstate(invalid="ignore"):
        return right / given, right / tested


def best_threshold(distances: Vector, is_same: Array) -> float:
    """The middle of the thresholds that judge as many pairs rightly as the best, within chance."""
    order = np.argsort(distances, kind="stable")
    gains = np.cumsum(np.where(is_same[order], 1, -1))[:-1]
    cuts = (distances[order][:-1] + distances[order][1:]) / 2
    tolerance = np.sqrt(np.sum(is_same) - gains.max()) / 2
    return float(np.median(cuts[gains >= gains.max() - tolerance]))


@dataclass(frozen=True)
class RocCurve:
    """Rates as the threshold rises through every distance. Tied distances pass together.

    Attributes:
        false_accept: the share of strangers accepted.
        accepted: the share of enrolled probes accepted.
        identified: the share of enrolled probes accepted and given the right name.
    """

    false_accept: Vector
    accepted: Vector
    identified: Vector
    strangers: int

    @classmethod
    def of(cls, enrolled: Vector, is_right: Array, strangers: Vector) -> "RocCurve":
        """From the nearest distances of enrolled probes and of strangers."""
        thresholds = np.concatenate([[-np.inf], np.unique(np.concatenate([enrolled, strangers]))])

        def passing(distances: Vector, among: int) -> Vector:
            return np.searchsorted(np.sort(distances), thresholds, side="right") / among

        return cls(
            passing(strangers, len(strangers)),
            passing(enrolled, len(enrolled)),
            passing(enrolled[is_right], len(enrolled)),
            len(strangers),
        )

    @property
    def area(self) -> float:
        """Under the ROC: the chance that an enrolled probe is nearer than a stranger."""
        return float(np.trapezoid(self.accepted, self.false_accept))

    @property
    def equal_error_rate(self) -> float:
        """Where as many strangers are accepted as enrolled probes are rejected."""
        return float(np.interp(0, self.false_accept - (1 - self.accepted), self.false_accept))

    def identified_at(self, false_accept: float) -> float:
        """The best identification rate within a false-accept rate; NaN if strangers are too few."""
        if self.strangers * false_accept < 1 - 1e-9:
            return math.nan
        return float(self.identified[self.false_accept <= false_accept + 1e-12].max())

    def summary(self) -> dict[str, Any]:
        rates = {f"{rate:g}": self.identified_at(rate) for rate in _FALSE_ACCEPT_RATES}
        return {
            "strangers": self.strangers,
            "equal_error_rate": self.equal_error_rate,
            "identification_rates": rates,
        }
