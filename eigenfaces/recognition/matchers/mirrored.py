"""Matching faces by a learned cosine, which also gives the cosine with a face's mirror image.

A description is of uint8, and has a left half and a mirrored right half. Their sum is the same in
the mirror image, and their difference changes its sign. So a cosine has a symmetric and an
antisymmetric term. Arrays of parts or of terms have the two on their first axis.

The cosine is learned from the references alone, whenever they change. So it is the same whether
someone was trained on or enrolled later, and forgetting them leaves no trace here.
"""

from collections.abc import Mapping
from functools import cached_property
from typing import NamedTuple, Protocol

import numpy as np

from eigenfaces.data.labels.classes import rank_in_class
from eigenfaces.recognition.matchers.nearest import DISTANCES_AT_ONCE
from eigenfaces.recognition.matchers.whole_classes import WholeClasses
from eigenfaces.support.arrays import Array, Indices, Matrix, Vector, spans
from eigenfaces.support.parallel import map_threads

SYMMETRIC = 0
ANTISYMMETRIC = 1

# A sample shows how a class varies only if it may hold several of its images.
_LEAST_OF_A_CLASS = 6
# Until about this many repeat photos are known, how people differ stands in for how one varies.
_ENOUGH_REPEATS = 10
# As float32 factors, a face takes eight times the memory of its description.
_FACES_AT_ONCE = 80
_FACES_IN_CACHE = 64
# From so many references, measuring them takes longer than opening their model does.
_REFERENCES_WORTH_SAVING_NORMS = 5000
# In float32, a face's cosine with itself may miss 1 by this much.
_ROUNDING = 1e-5


class Factors(NamedTuple):
    """n faces, such that one's `dual` times another's `primal` gives the terms of their cosine.

    Attributes:
        primal: (2, n, m), the centred and weighted parts, with each band times its scale.
        dual: (2, n, m), the same times the precisions.
        scales: (n, bands), which give each band its share of a whitened length of 1.
    """

    primal: Array
    dual: Array
    scales: Matrix


class Cosine(Protocol):
    """A cosine between descriptions, as plain dot products."""

    def factors(self, descriptions: Array) -> Factors: ...

    def primal(self, descriptions: Array, scales: Matrix) -> Array:
        """`factors(descriptions).primal`, at little cost because its `scales` are known."""


class _Norms(NamedTuple):
    """What turns products with the references into cosines.

    Attributes:
        reference_scales: (n, bands), each reference's `Factors.scales`.
        class_lengths: (c,), the whitened length of the sum of each class's scaled references.
    """

    reference_scales: Matrix
    class_lengths: Vector


class MirroredCosines(WholeClasses):
    """Two cosines: one for a probe and the enrolled classes, and one for two images.

    Either is taken with the probe or with its mirror image, whichever gives more. A subclass says
    how they are learned.
    """

    # Each reference also steadies its class's mean.
    odds_exponent = 2.0
    # How many references a cosine is learned from at most.
    most_learned_from = 3000

    def learn_cosine(
        self, descriptions: Array, classes: Indices, between_weight: float, is_for_pairs: bool
    ) -> Cosine:
        """From (n, 2m) descriptions, sorted by their (n,) classes, which are numbered from 0.

        It is whitened by: within-class scatter + between_weight * scatter of the class means.
        """
        raise NotImplementedError

    def prepared_arrays(self) -> dict[str, Array]:
        is_slow = len(self.classes) >= _REFERENCES_WORTH_SAVING_NORMS
        return self._norms._asdict() if is_slow else {}

    def restore(self, arrays: Mapping[str, Array]) -> None:
        scales, lengths = norms = _Norms(*(arrays[name] for name in _Norms._fields))
        if len(scales) != len(self.classes) or lengths.shape != (self.classes.max() + 1,):
            raise ValueError("norms that are not those of the references")
        vars(self)["_norms"] = norms

    def between(self, points: Array, others: Array) -> Matrix:
        """1 - cosine, from each of p descriptions to each of n others, as (p, n)."""
        cosine = self._verification_cosine
        distances = np.empty((len(points), len(others)))
        primal = cosine.factors(others).primal
        for span in spans(len(points), _FACES_AT_ONCE):
            terms = cosine.factors(points[span]).dual @ primal.swapaxes(1, 2)
            distances[span] = _cosine_distances(terms)
        return distances

    def paired(self, points: Array, others: Array) -> Vector:
        """1 - cosine, from each of p descriptions to the other in the same row, as (p,)."""
        cosine = self._verification_cosine
        distances = np.empty(len(points))
        for span in spans(len(points), _FACES_AT_ONCE):
            dual = cosine.factors(points[span]).dual
            primal = cosine.factors(others[span]).primal
            terms = np.einsum("pij,pij->pi", dual, primal)
            distances[span] = _cosine_distances(terms)
        return distances

    def nearest_of_each_class(self, points: Array) -> tuple[Matrix, Indices]:
        """The (p, c) distances from p probes to c classes, and each class's nearest reference.

            distance = min(1 - cos(probe, class mean), 1 - cos(probe, nearest reference)^2)

        The mean is that of the class's references once each band is scaled as in the cosine. It
        averages away what is particular to one photo, but it would put even a copy of a reference
        at some distance. The second term puts that at 0. Squaring leaves a cosine near 1 nearly
        as it is, and shrinks that of a chance likeness. A cosine of 0 or less does not count.
        """
        norms = self._norms
        reference_count = len(self.classes)
        shape = (len(points), len(norms.class_lengths))
        distances = np.empty(shape)
        nearest_references = np.empty(shape, np.intp)
        # Each batch of probes prepares every reference again, so these batches are larger.
        probes_at_once = min(2 * _FACES_AT_ONCE, 2 * DISTANCES_AT_ONCE // reference_count)
        for span in spans(len(points), probes_at_once):
            terms = self._terms_with_references(points[span])
            to_nearest, rows = self.least_of_each_class(_cosine_distances(terms))
            nearest_cosine = 1 - to_nearest
            to_copy = np.where(nearest_cosine > 0, 1 - nearest_cosine**2, np.inf)
            to_mean = _cosine_distances(self._terms_with_class_means(terms))
            distances[span] = np.minimum(to_mean, to_copy)
            nearest_references[span] = rows
        return distances, nearest_references

    def _terms_with_references(self, points: Array) -> Array:
        """(2, p, n): the two terms of each probe's cosine with each reference."""
        cosine = self._identification_cosine
        scales = self._norms.reference_scales
        dual = cosine.factors(points).dual
        terms = np.empty((2, len(points), len(self.classes)), np.float32)

        def fill(span: slice) -> None:
            primal = cosine.primal(self.references[span, 0], scales[span])
            terms[..., span] = dual @ primal.swapaxes(1, 2)

        # With few probes the time goes into preparing references, which is quickest in the cache.
        at_once = min(max(len(points), _FACES_IN_CACHE), _FACES_AT_ONCE)
        map_threads(fill, list(spans(len(self.classes), at_once)))
        return terms

    def _terms_with_class_means(self, terms: Array) -> Array:
        """From the (2, p, n) terms with the references, the (2, p, c) ones with the class means."""
        order, class_starts = self.by_class
        # The product with a sum is the sum of the products, so no mean has to be stored.
        with_class_sums = np.add.reduceat(terms[..., order], class_starts, axis=2)
        return np.asarray(with_class_sums / self._norms.class_lengths)

    @cached_property
    def _norms(self) -> _Norms:
        """A class's squared length is (sum of its primal factors) . (sum of its dual factors)."""
        order, class_starts = self.by_class
        scales_by_class = []
        squared_lengths = np.empty(len(class_starts))
        # The sums of the last batch's last class, which may go on in the next batch.
        unfinished: dict[int, Array] = {}
        for span in spans(len(order), _FACES_AT_ONCE):
            rows = order[span]
            factors = self._identification_cosine.factors(self.references[rows, 0])
            scales_by_class.append(factors.scales)
            batch_classes = np.unique(self.classes[rows])
            membership = (batch_classes[:, None] == self.classes[rows]).astype(np.float32)
            # (primal and dual, 2 parts, classes, m)
            sums = np.stack([membership @ factors.primal, membership @ factors.dual])
            sums[:, :, 0] += unfinished.get(batch_classes[0], 0)
            unfinished = {batch_classes[-1]: sums[:, :, -1]}
            primal_sums, dual_sums = sums
            squared_lengths[batch_classes] = np.einsum("pij,pij->i", primal_sums, dual_sums)
        scales = np.vstack(scales_by_class)[np.argsort(order)]
        # References that all equal the mean sum to nothing.
        return _Norms(scales, np.sqrt(np.maximum(squared_lengths, 1e-12)))

    @cached_property
    def _identification_cosine(self) -> Cosine:
        """Whitening the class means too damps what people share, and leaves what is distinctive."""
        return self.learn_cosine(*self._sample(), between_weight=1.0, is_for_pairs=False)

    @cached_property
    def _verification_cosine(self) -> Cosine:
        """Strangers differ as the enrolled do, so those differences are damped only at need."""
        descriptions, classes = self._sample()
        repeat_photos = len(classes) - (classes[-1] + 1)
        between_weight = _ENOUGH_REPEATS / (_ENOUGH_REPEATS + repeat_photos)
        return self.learn_cosine(descriptions, classes, between_weight, is_for_pairs=True)

    def _sample(self) -> tuple[Array, Indices]:
        """The descriptions to learn from, sorted by class, and their classes, numbered anew from 0.

        They are all the references, or the first few of each of the largest classes.
        """
        sizes, most = np.bincount(self.classes), self.most_learned_from
        chosen = np.lexsort((self.classes, -sizes[self.classes]))
        if len(chosen) > most:
            quota = max(_LEAST_OF_A_CLASS, most // len(sizes))
            chosen = chosen[rank_in_class(self.classes[chosen]) < quota][:most]
        starts_a_class = np.diff(self.classes[chosen], prepend=-1) != 0
        return self.references[chosen, 0], np.cumsum(starts_a_class) - 1


def parts_of(descriptions: Array, band: slice = slice(None)) -> Array:
    """(2, n, d): left + right and left - right, in one band of (n, 2m) descriptions or in all."""
    left, right = (half[:, band] for half in np.hsplit(descriptions, 2))
    parts = np.empty((2, *left.shape), np.float32)
    # In floats, because uint8 would wrap around.
    np.add(left, right, out=parts[SYMMETRIC], dtype=np.float32)
    np.subtract(left, right, out=parts[ANTISYMMETRIC], dtype=np.float32)
    return parts


def centred_parts(descriptions: Array, mean: Vector, antisymmetric_weight: float) -> Array:
    """`parts_of` them, with the symmetric part less its mean and the other one weighted."""
    parts = parts_of(descriptions)
    parts[SYMMETRIC] -= mean
    # Both faces of a product bring a root of the weight.
    parts[ANTISYMMETRIC] *= antisymmetric_weight**0.5
    return parts


def _cosine_distances(terms: Array) -> Array:
    """1 - cosine, from its (2, ...) terms, for the nearer of the face and its mirror image."""
    # A mirror changes the antisymmetric term's sign, so the better of the two adds its magnitude.
    distances = 1 - terms[SYMMETRIC] - np.abs(terms[ANTISYMMETRIC])
    return np.where(distances < _ROUNDING, 0, distances)
