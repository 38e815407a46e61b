"""The matcher of `combined`: a weighted sum of the distances of `fusion` and `fisher-vectors`.

Face maps bear a change of light better, and Fisher vectors a turn of the head. Training images
seldom show which of the two will come, and the sum is never far from the better.
"""

from collections.abc import Mapping
from functools import cached_property

import numpy as np

from eigenfaces.recognition.descriptors.combined import parted
from eigenfaces.recognition.matchers.fisher import FisherCosines
from eigenfaces.recognition.matchers.fusion import Fusion
from eigenfaces.recognition.matchers.mirrored import SYMMETRIC, parts_of
from eigenfaces.recognition.matchers.whole_classes import WholeClasses
from eigenfaces.support.arrays import Array, Indices, Matrix, Vector, unit_rows

_SHARE_OF_THE_MAPS = 0.3
# Measured on galleries that mix two public sets.
_COSINE_OF_VECTORS_IN_ONE_SET, _MARGINS_PER_LACK, _USUAL_MARGIN = 0.33, (0.8, 0.3), 0.005
_PHOTOS_TO_JUDGE_BY = 6
# Both matchers are held at once, so each learns from fewer references than it does alone.
_MOST_LEARNED_FROM = 800


class _Maps(Fusion):
    most_learned_from = _MOST_LEARNED_FROM


class _Vectors(FisherCosines):
    most_learned_from = _MOST_LEARNED_FROM


class Combined(WholeClasses):
    """Points are the descriptions of `maps_and_fisher_vectors`."""

    odds_exponent = Fusion.odds_exponent

    @property
    def stranger_cosines(self) -> tuple[float, float]:
        """Power laws through the higher of the cosines on seven public sets, at up to 8 people.

        A lone person has no mean face to be told from, so to them every face is far more alike.
        """
        people = len(self.members)
        photos = len(self.classes) / people
        with_a_class = 0.05 * (people / 2) ** 0.2 * min(photos, 8) ** 0.2
        if people == 1:
            with_a_class = 0.17 * min(photos, 20) ** 0.15
        return with_a_class, 0.47 * people**-0.3 * min(photos, 5) ** -0.12

    @cached_property
    def margins(self) -> Vector:
        """For someone whose photos stand apart, as those from another camera do.

        What sets them apart is then partly the camera, which its other faces share. It shows in a
        low mean cosine of their raw descriptions with those of the other people.
        """
        people = len(self.members)
        if people == 1:
            return np.zeros(1)
        of_maps, of_vectors = map(self._cosines_with_the_others, parted(self.references[:, 0]))
        usual = np.median(of_vectors) if people > 2 else _COSINE_OF_VECTORS_IN_ONE_SET
        lacks = np.column_stack([np.median(of_maps) - of_maps, usual - of_vectors])
        # One who stands apart lowers the cosines of the few others too.
        lacks *= (people - 1) / max(1, people - 2)
        return np.asarray(np.maximum(lacks @ _MARGINS_PER_LACK - _USUAL_MARGIN, 0))

    def _cosines_with_the_others(self, descriptions: Array) -> Vector:
        def mean_of(members: Indices) -> Vector:
            rows = parts_of(descriptions[members[:_PHOTOS_TO_JUDGE_BY]])[SYMMETRIC]
            return np.asarray(unit_rows(rows - rows.mean(axis=1, keepdims=True)).mean(axis=0))

        total = sum(map(mean_of, self.members))
        products = [mean @ (total - mean) for mean in map(mean_of, self.members)]
        return np.asarray(np.divide(products, len(self.members) - 1))

    def prepared_arrays(self) -> dict[str, Array]:
        return {
            f"{part}/{name}": array
            for part, matcher in enumerate(self._matchers)
            for name, array in matcher.prepared_arrays().items()
        }

    def restore(self, arrays: Mapping[str, Array]) -> None:
        for part, matcher in enumerate(self._matchers):
            matcher.restore({name[2:]: arrays[name] for name in arrays if name[0] == str(part)})

    @cached_property
    def _matchers(self) -> tuple[Fusion, FisherCosines]:
        maps, vectors = parted(self.references)
        return _Maps(maps, self.classes), _Vectors(vectors, self.classes)

    def nearest_of_each_class(self, points: Array) -> tuple[Matrix, Indices]:
        pairs = zip(self._matchers, parted(points), strict=True)
        (by_maps, _), (by_vectors, references) = (
            matcher.nearest_of_each_class(part) for matcher, part in pairs
        )
        return _weighted_sum(by_maps, by_vectors), references

    def between(self, points: Array, others: Array) -> Matrix:
        parts = zip(self._matchers, parted(points), parted(others), strict=True)
        return _weighted_sum(*(matcher.between(*pair) for matcher, *pair in parts))

    def paired(self, points: Array, others: Array) -> Vector:
        parts = zip(self._matchers, parted(points), parted(others), strict=True)
        return _weighted_sum(*(matcher.paired(*pair) for matcher, *pair in parts))


def _weighted_sum(by_maps: Array, by_vectors: Array) -> Array:
    return _SHARE_OF_THE_MAPS * by_maps + (1 - _SHARE_OF_THE_MAPS) * by_vectors
