"""Enrolled references, and the matching of probes against them."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from eigenfaces.data.classes import classes_of, members_of
from eigenfaces.errors import EigenfacesError, NoVariationError, counted, some_of
from eigenfaces.pca.fit import fit_pca
from eigenfaces.pca.subspace import Subspace
from eigenfaces.recognition.descriptors import unit_rows
from eigenfaces.recognition.embedding import Embedding, learn_embedding
from eigenfaces.recognition.features import Features
from eigenfaces.recognition.neighbours import nearest, paired_distances
from eigenfaces.recognition.recipe import Recipe
from eigenfaces.support.arrays import Array, Indices, Matrix, flattened, read_only, spans

_CLASS_DIMENSIONS = 30
_REFERENCES_WORTH_A_SEARCH = 500
_DISTANCES_AT_ONCE = 4_000_000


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


@dataclass(frozen=True, eq=False, repr=False)
class Recognizer:
    """A recipe, what it learned, and n enrolled images as (n, views, k) `references`."""

    recipe: Recipe
    embedding: Embedding
    references: Matrix
    labels: tuple[str, ...]
    names: tuple[str, ...]

    def __post_init__(self) -> None:
        object.__setattr__(self, "references", read_only(self.references))

    @classmethod
    def fit(cls, training: Features, recipe: Recipe, space: Subspace | None = None) -> "Recognizer":
        """Learn from labelled images, and enrol them. The recipe's method cannot be `auto`."""
        labels, embedding = training.labels, learn_embedding(training, recipe, space)
        references = _embedded(training, recipe, embedding, recipe.views)
        return cls(recipe, embedding, references, labels, training.names)

    @cached_property
    def _classes(self) -> tuple[list[str], Indices]:
        return classes_of(self.labels)

    @property
    def classes(self) -> list[str]:
        return self._classes[0]

    def embed(self, probes: Features) -> Matrix:
        """The probes as (m, k) points among the references."""
        return _embedded(probes, self.recipe, self.embedding, 1)[:, 0]

    def enroll(self, images: Features) -> "Recognizer":
        more = _embedded(images, self.recipe, self.embedding, self.recipe.views)
        references = np.concatenate([self.references, more])
        labels, names = self.labels + images.labels, self.names + images.names
        return replace(self, references=references, labels=labels, names=names)

    def forget(self, label: str) -> "Recognizer":
        kept = [index for index, own in enumerate(self.labels) if own != label]
        if len(kept) == len(self.labels):
            raise EigenfacesError(
                f"{label!r} is not enrolled. The labels are {some_of(self.classes, 10)}."
            )
        if not kept:
            raise EigenfacesError(
                f"{label!r} is the only label enrolled. Delete the model file instead."
            )
        labels, names = (
            tuple(texts[index] for index in kept) for texts in (self.labels, self.names)
        )
        return replace(self, references=self.references[kept], labels=labels, names=names)

    def distances(self, points: Matrix, others: Matrix) -> Matrix:
        """All distances between (m, k) and (n, k) points, as (m, n)."""
        if self.recipe.metric == "manhattan":
            from scipy.spatial.distance import cdist

            return np.asarray(cdist(points, others, "cityblock"))
        if not self.recipe.metric.endswith("cosine"):
            # Far from the origin, float32 products cancel and can misorder close neighbours.
            points, others = (np.asarray(rows, np.float64) for rows in (points, others))
        squares = (-2 * points) @ others.T
        squares += np.einsum("ij,ij->i", others, others)
        squares += np.einsum("ij,ij->i", points, points)[:, None]
        return self._from_euclidean(np.sqrt(np.maximum(squares, 0, out=squares), out=squares))

    def _from_euclidean(self, distances: Array) -> Array:
        # Between unit vectors, half the squared distance is 1 - cosine.
        return distances**2 / 2 if self.recipe.metric.endswith("cosine") else distances

    def exact_distances(self, points: Matrix, which: Indices, images: Indices) -> Array:
        """From the points at `which` to the enrolled `images`, without rounding near zero."""
        if self.recipe.metric == "manhattan":
            apart = self.references[images] - points[which][:, None].astype(np.float64)
            return np.asarray(np.abs(apart).sum(axis=2).min(axis=1))
        views = self.references.transpose(1, 0, 2)
        return self._from_euclidean(
            np.min([paired_distances(points, which, view, images) for view in views], axis=0)
        )

    def match(self, points: Matrix) -> Matches:
        distances, references = self._nearest_of_each_class(points)
        if self.recipe.has_class_subspaces:
            for index, space in enumerate(self._class_subspaces):
                if space is not None:
                    distances[:, index] = space.residual(points)
        votes = self._votes(points) if self.recipe.neighbours > 1 else np.zeros(distances.shape)
        return Matches(distances, references, np.lexsort((distances, -votes)))

    @cached_property
    def _members(self) -> list[Indices]:
        return members_of(self._classes[1])

    def _nearest_of_each_class(self, points: Matrix) -> tuple[Matrix, Indices]:
        count, views, length = self.references.shape
        shape = (len(points), len(self.classes))
        distances, references = np.empty(shape), np.empty(shape, np.intp)
        if count >= _REFERENCES_WORTH_A_SEARCH * shape[1] and self.recipe.metric != "manhattan":
            for index, members in enumerate(self._members):
                found, rows = nearest(self.references[members].reshape(-1, length), points)
                distances[:, index] = self._from_euclidean(found[:, 0])
                references[:, index] = members[rows[:, 0] // views]
            return distances, references
        for span in spans(len(points), _DISTANCES_AT_ONCE // (count * views)):
            to_images = self._to_images(points[span])
            for index, members in enumerate(self._members):
                references[span, index] = members[to_images[:, members].argmin(axis=1)]
            distances[span] = np.take_along_axis(to_images, references[span], axis=1)
        return distances, references

    def _to_images(self, points: Matrix) -> Matrix:
        count, views, length = self.references.shape
        to_views = self.distances(points, self.references.reshape(-1, length))
        return np.asarray(to_views.reshape(len(points), count, views).min(axis=2))

    def _votes(self, points: Matrix) -> Array:
        voters = min(self.recipe.neighbours, len(self.labels))
        if self.recipe.metric != "manhattan" and self.recipe.views == 1:
            chosen = nearest(flattened(self.references), points, voters)[1]
        else:
            blocks = spans(len(points), _DISTANCES_AT_ONCE // len(self.labels))
            chosen = np.vstack(
                [
                    np.argsort(self._to_images(points[span]), kind="stable")[:, :voters].copy()
                    for span in blocks
                ]
            )
        votes = np.zeros((len(points), len(self.classes)))
        np.add.at(votes, (np.arange(len(points))[:, None], self._classes[1][chosen]), 1)
        return votes

    @cached_property
    def _class_subspaces(self) -> list[Subspace | None]:
        """None for a class that is a single point."""
        dimensions = min(_CLASS_DIMENSIONS, self.references.shape[2] // 3)

        def fitted(members: Indices) -> Subspace | None:
            try:
                return fit_pca(self.references[members, 0], max_components=dimensions, solver="svd")
            except NoVariationError:
                return None

        return [fitted(members) if dimensions else None for members in self._members]

    def __repr__(self) -> str:
        classes = counted(len(self.classes), "class", "classes")
        return f"Recognizer({self.recipe}, {counted(len(self.labels), 'reference')} of {classes})"


def _embedded(images: Features, recipe: Recipe, embedding: Embedding, views: int) -> Matrix:
    def points(batch: Features) -> Matrix:
        embedded = embedding.apply(batch.matrix(recipe, views))
        return unit_rows(embedded) if recipe.metric.endswith("cosine") else embedded

    batches = [points(batch) for batch in images.batches("Embedding images")]
    return (batches[0] if len(batches) == 1 else np.vstack(batches)).reshape(len(images), views, -1)
