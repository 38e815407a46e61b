"""Matchers that measure a probe against each class as a whole."""

from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from eigenfaces.errors import NoVariationError
from eigenfaces.pca.fit import fit_pca
from eigenfaces.pca.subspace import Subspace
from eigenfaces.recognition.matchers.nearest import Matches, Nearest
from eigenfaces.support.arrays import Array, Indices, Matrix, Vector, spans, unit_rows
from eigenfaces.support.parallel import map_threads

_CLASS_DIMENSIONS = 30
_NEIGHBOURS_OF_A_PLANE = 40
# Of the references' mean squared length.
_PLANE_RIDGE = 0.3
_PROBES_PER_TASK = 128
# The paper's 0.001 for its 700 images.
_COLLABORATION_RIDGE_PER_IMAGE = 0.001 / 700
_TIE_BREAK = 1e-9
_SVM_PENALTY = 100.0


class WholeClasses(Nearest):
    """A matcher with a distance of its own, and so with no choice of one and no vote."""

    settings: ClassVar[tuple[str, ...]] = ()
    measures_to_references: ClassVar[bool] = False


class ClassSubspaces(WholeClasses):
    """The distance from each class's own principal subspace."""

    def class_distances(self, points: Array, nearest: Matrix) -> Matrix:
        for index, space in enumerate(self._spaces):
            if space is not None:
                nearest[:, index] = space.residual(points)
        return nearest

    @cached_property
    def _spaces(self) -> list[Subspace | None]:
        """None for a class that is a single point."""
        dimensions = min(_CLASS_DIMENSIONS, self.references.shape[2] // 3)

        def fitted(members: Indices) -> Subspace | None:
            try:
                return fit_pca(self.references[members, 0], max_components=dimensions, solver="svd")
            except NoVariationError:
                return None

        return [fitted(members) if dimensions else None for members in self.members]


class LocalSubspaces(WholeClasses):
    """For each class, a plane is fitted through the references nearest the probe.

    The class's distance is the probe's distance from that plane.
    """

    def nearest_of_each_class(self, points: Array) -> tuple[Matrix, Indices]:
        shape, probes = (len(points), len(self.members)), points.astype(np.float32)
        distances, references = np.empty(shape), np.empty(shape, np.intp)

        def measure(span: slice) -> None:
            for index, (members, half_squares) in enumerate(self._of_each_class):
                # Half the squared distance, less a term that is the same for all references.
                half_distances = half_squares - probes[span] @ members.T
                count = min(_NEIGHBOURS_OF_A_PLANE, len(members))
                neighbours = members[np.argpartition(half_distances, count - 1, axis=1)[:, :count]]
                references[span, index] = self.members[index][half_distances.argmin(axis=1)]
                distances[span, index] = _from_planes(neighbours - probes[span, None], self._ridge)

        map_threads(measure, list(spans(len(points), _PROBES_PER_TASK)))
        return distances, references

    @cached_property
    def _of_each_class(self) -> list[tuple[Matrix, Vector]]:
        """Its references, and half their squared lengths."""
        classes = (self.references[members, 0].astype(np.float32) for members in self.members)
        return [(points, np.einsum("ij,ij->i", points, points) / 2) for points in classes]

    @cached_property
    def _ridge(self) -> float:
        squares = sum(2 * float(half.sum()) for _, half in self._of_each_class)
        return _PLANE_RIDGE * squares / len(self.references) or 1.0


def _from_planes(neighbours: Array, ridge: float) -> Vector:
    """The distance from the origin to the plane through each set of (m, j, k) neighbours.

    With their mean c and the rows N of their offsets from it, its square is the least, over w, of

        |c + w N|² + ridge |w|²  =  |c|² - (N c)ᵀ (N Nᵀ + ridge I)⁻¹ (N c).

    The ridge charges for each step away from the mean, so a plane does not reach far.
    """
    centres = neighbours.mean(axis=1)
    neighbours -= centres[:, None]
    gram = neighbours @ neighbours.swapaxes(1, 2) + ridge * np.eye(neighbours.shape[1])
    along = neighbours @ centres[..., None]
    explained = (along * np.linalg.solve(gram, along)).sum(axis=(1, 2))
    squares = np.einsum("ij,ij->i", centres, centres) - explained
    return np.asarray(np.sqrt(np.maximum(squares, 0)))


class Collaborative(WholeClasses):
    """All references rebuild the probe together. A class is near if its own part does so alone."""

    def class_distances(self, points: Array, nearest: Matrix) -> Matrix:
        if len(self.members) < 2:
            # All the references together rebuild anything.
            return nearest
        references, inverse = self._dictionary
        probes = self._atoms(points)
        duals = probes @ inverse
        # A class at the opposite end rebuilds the probe as well, so nearness breaks the tie.
        nearest *= _TIE_BREAK / (nearest.max(axis=1, keepdims=True) + 1e-300)
        for index, members in enumerate(self.members):
            weights = duals @ references[members].T
            missed = np.linalg.norm(probes - weights @ references[members], axis=1)
            nearest[:, index] += missed / np.maximum(np.linalg.norm(weights, axis=1), 1e-12)
        return nearest

    def _atoms(self, points: Array) -> Matrix:
        if len(self.members) == 2:
            # Two classes lie opposite about their mean, and rebuild each other unless lifted.
            height = np.linalg.norm(self.references[:, 0], axis=1).mean()
            points = np.column_stack([points, np.full(len(points), height)])
        return unit_rows(points)

    @cached_property
    def _dictionary(self) -> tuple[Matrix, Matrix]:
        references = self._atoms(self.references[:, 0])
        ridge = _COLLABORATION_RIDGE_PER_IMAGE * len(references) * np.eye(references.shape[1])
        return references, np.linalg.inv(references.T @ references + ridge)


class SupportVectors(WholeClasses):
    """A support vector machine with a Gaussian kernel, which sets each class against each other.

    A class's distance is the number of contests that it lost, plus less than one by how narrowly
    it did. Unlike scikit-learn's scores, that does not grow with the number of classes.
    """

    def match(self, points: Array) -> Matches:
        matches = super().match(points)
        if len(self.members) < 2:
            return matches
        scores, rivals = self._machine.decision_function(points), len(self.members) - 1
        if scores.ndim == 1:
            margins = np.column_stack([-scores, scores])
            wins = margins > 0
        else:
            # A score is wins + m / (3 * (|m| + 1)), where m is the sum of the class's margins.
            wins = np.rint(scores)
            margins = (scores - wins) / (1 / 3 - np.abs(scores - wins))
        distances = rivals - wins + 1 / (1 + np.exp(margins / rivals))
        return Matches(distances, matches.references, np.argsort(distances, kind="stable"))

    @cached_property
    def _machine(self) -> Any:
        from sklearn.svm import SVC

        return SVC(C=_SVM_PENALTY).fit(self.references[:, 0], self.classes)
