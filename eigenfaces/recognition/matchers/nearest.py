"""Matching probes to the class of their nearest reference."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from eigenfaces.data.labels.classes import members_of
from eigenfaces.recognition.matchers.distances import DISTANCES, Distance, summed_over_parts
from eigenfaces.recognition.neighbours import nearest
from eigenfaces.support.arrays import Array, Indices, Matrix, Vector, flattened, spans

_REFERENCES_WORTH_A_SEARCH = 500
DISTANCES_AT_ONCE = 4_000_000


@dataclass(frozen=True)
class Matches:
    """For m probes and c classes.

    Attributes:
        distances: (m, c), from each probe to each class.
        references: (m, c), each class's nearest enrolled image.
        ranking: (m, c), the classes from best to worst.
    """

    distances: Matrix
    references: Indices
    ranking: Indices


@dataclass(frozen=True, eq=False)
class Nearest:
    """The usual matcher, of (n, views, k) references whose `classes` are numbered from 0.

    Another matcher replaces `class_distances` or `metric`, and keeps the rest.
    """

    references: Array
    classes: Indices
    distance: str = "euclidean"
    neighbours: int = 1

    # Those of its fields that a recipe sets.
    settings: ClassVar[tuple[str, ...]] = ("distance", "neighbours")
    # Whether a class's distance is that of its nearest reference.
    measures_to_references: ClassVar[bool] = True
    # The odds that a new photo passes a threshold grow about as this power of its class's size.
    odds_exponent: ClassVar[float] = 1.0

    @property
    def metric(self) -> Distance:
        return DISTANCES[self.distance]

    def between(self, points: Array, others: Array) -> Matrix:
        """All distances from (m, k) to (n, k) points, as (m, n)."""
        return self.metric.between(points, others)

    def paired(self, points: Array, others: Array) -> Vector:
        """From each of (m, k) points to its own other, without rounding near zero."""
        return self.metric.of_differences(np.subtract(points, others, dtype=np.float64))

    def class_distances(self, points: Array, nearest: Matrix) -> Matrix:
        """(m, c), given those to each class's nearest reference."""
        return nearest

    def match(self, points: Array) -> Matches:
        to_nearest, references = self.nearest_of_each_class(points)
        distances = self.class_distances(points, to_nearest)
        if self.neighbours == 1:
            return Matches(distances, references, np.argsort(distances, kind="stable"))
        return Matches(distances, references, np.lexsort((distances, -self._votes(points))))

    @property
    def stranger_cosines(self) -> tuple[float | None, float | None]:
        """The cosines that 5% of strangers reach, with a class and with one image, if known.

        They are known beforehand only where distances mean the same on every set of faces.
        """
        return None, None

    @cached_property
    def margins(self) -> Vector:
        """(c,): how much nearer than the threshold a probe has to be to each class."""
        return np.zeros(self.classes.max() + 1)

    def prepared_arrays(self) -> dict[str, Array]:
        """What follows from the references, but is slow enough to be worth a place in the file."""
        return {}

    def restore(self, arrays: Mapping[str, Array]) -> None:
        """Take `prepared_arrays` back. Raises ValueError if they do not fit the references."""

    @cached_property
    def members(self) -> list[Indices]:
        return members_of(self.classes)

    @cached_property
    def by_class(self) -> tuple[Indices, Indices]:
        """The references in the order of their classes, and where in it each class starts."""
        sizes = np.bincount(self.classes)
        return np.argsort(self.classes, kind="stable"), np.cumsum(sizes) - sizes

    def least_of_each_class(self, to_images: Matrix) -> tuple[Matrix, Indices]:
        """Of (m, n) distances, each class's least and the first image that has it, as (m, c)."""
        order, starts = self.by_class
        ordered = to_images.take(order, axis=1)
        least = np.minimum.reduceat(ordered, starts, axis=1)
        places = np.where(ordered == least.take(self.classes[order], axis=1), order, len(order) - 1)
        return least, np.minimum.reduceat(places, starts, axis=1)

    def nearest_of_each_class(self, points: Array) -> tuple[Matrix, Indices]:
        count, views, length = self.references.shape
        shape, of_euclidean = (len(points), self.classes.max() + 1), self.metric.of_euclidean
        distances, references = np.empty(shape), np.empty(shape, np.intp)
        if count >= _REFERENCES_WORTH_A_SEARCH * shape[1] and of_euclidean:
            for index, members in enumerate(self.members):
                found, rows = nearest(self.references[members].reshape(-1, length), points)
                distances[:, index] = of_euclidean(found[:, 0])
                references[:, index] = members[rows[:, 0] // views]
            return distances, references
        for span in spans(len(points), DISTANCES_AT_ONCE // (count * views)):
            to_images = self._to_images(points[span])
            distances[span], references[span] = self.least_of_each_class(to_images)
        return distances, references

    def _to_images(self, points: Array) -> Matrix:
        count, views, length = self.references.shape
        to_views = self.between(points, self.references.reshape(-1, length))
        return to_views if views == 1 else to_views.reshape(len(points), count, views).min(axis=2)

    def _votes(self, points: Array) -> Array:
        count, views, _ = self.references.shape
        voters = min(self.neighbours, count)
        if self.metric.of_euclidean and views == 1:
            chosen = nearest(flattened(self.references), points, voters)[1]
        else:
            blocks = (points[span] for span in spans(len(points), DISTANCES_AT_ONCE // count))
            orders = (np.argsort(self._to_images(block), kind="stable") for block in blocks)
            chosen = np.vstack([order[:, :voters].copy() for order in orders])
        votes = np.zeros((len(points), self.classes.max() + 1))
        np.add.at(votes, (np.arange(len(points))[:, None], self.classes[chosen]), 1)
        return votes


@dataclass(frozen=True, eq=False)
class NearestByColumns(Nearest):
    """2DPCA's own distance: the sum of those between the images' projections on each axis."""

    components: int = 1
    settings: ClassVar[tuple[str, ...]] = ("components", "neighbours")

    @property
    def metric(self) -> Distance:
        return summed_over_parts(self.components)
