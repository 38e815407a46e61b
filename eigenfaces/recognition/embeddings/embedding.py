"""The learned step from features to the points that are matched, and what it is learned from."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol, Self

import numpy as np

from eigenfaces.data.labels.classes import sample_of_classes
from eigenfaces.pca.fit import fit_pca
from eigenfaces.pca.subspace import Subspace
from eigenfaces.recognition.descriptors.descriptor import Descriptor
from eigenfaces.recognition.selection import Selection
from eigenfaces.support.arrays import Array, Matrix, Vector, flattened

# A PCA of descriptors holds them all as floats, so a sample stands in for more than this.
_MOST_FLOAT_FEATURES = 100_000_000


class Encoder(Protocol):
    """A step that is learned, and is not linear. A model file holds its arrays."""

    def encode(self, features: Array) -> Matrix:
        """(n, m) features as (n, j) others."""

    def arrays(self) -> dict[str, Array]: ...

    @classmethod
    def of_arrays(cls, arrays: Mapping[str, Array]) -> Self:
        """Raises ValueError if they do not fit together."""


@dataclass(frozen=True, eq=False)
class Embedding:
    """Encode, subtract `mean`, multiply by `weights`, damp along `nuisance`, project on `axes`.

    Each step may be None. Damping takes x to x - (x @ nuisance.T) @ nuisance. In place of `axes`,
    each row of the image may be projected on `row_axes`, or a scikit-learn `transformer` may run.
    """

    mean: Vector | None = None
    weights: Vector | None = None
    nuisance: Matrix | None = None
    axes: Matrix | None = None
    row_axes: Matrix | None = None
    transformer: Any = None
    encoder: Encoder | None = None

    def apply(self, features: Array) -> Matrix:
        """(n, m) features as (n, k) points."""
        if self.encoder is not None:
            features = self.encoder.encode(features)
        points: Matrix = (
            features.astype(np.result_type(features, np.float32))
            if self.mean is None
            else features - self.mean
        )
        if self.weights is not None:
            points *= self.weights
        if self.nuisance is not None:
            points -= (points @ self.nuisance.T) @ self.nuisance
        if self.row_axes is not None:
            images = points.reshape(len(points), -1, self.row_axes.shape[1])
            return flattened(self.row_axes @ images.swapaxes(1, 2))
        if self.transformer is not None:
            return np.asarray(self.transformer.transform(points))
        return points if self.axes is None else points @ self.axes.T


class Learned(NamedTuple):
    """An embedding, and how many components it really has, if the method counts them."""

    embedding: Embedding
    components: int | None = None


def on_axes(space: Subspace, axes: Matrix) -> Embedding:
    """Centred as the subspace centres, then projected on (k, d) axes."""
    return Embedding(space.mean, None if space.scale is None else 1 / space.scale, None, axes)


@dataclass(frozen=True)
class Training:
    """Labelled images, and how they are described.

    Attributes:
        components: how many to keep, if the method counts components.
        are_components_asked_for: the user gave that number, and is told if there are fewer.
        pixel_space: a PCA of these images' pixels, if one is at hand.
    """

    images: Selection
    descriptor: Descriptor
    components: int = 0
    are_components_asked_for: bool = False
    pixel_space: Subspace | None = None

    def principal(self, count: int | None = None) -> Subspace:
        """The features' first principal components: up to `count`, or else `components`."""
        most = count or self.components
        if self.pixel_space is not None and self.descriptor.takes_raw_pixels:
            return self.pixel_space.truncate(min(self.pixel_space.n_components, most))
        images = self.images
        if not self.descriptor.takes_raw_pixels:
            length = images.select(slice(1)).features(self.descriptor).shape[1]
            images = images.select(
                sample_of_classes(images.classes, _MOST_FLOAT_FEATURES // length)
            )
        asked = most if self.are_components_asked_for and count is None else None
        return fit_pca(images.features(self.descriptor), asked, max_components=most)

    def scores(self, space: Subspace) -> Matrix:
        """The training images' (n, k) scores in a subspace of their features."""
        embedding, batches = on_axes(space, space.components), self.images.batches("Learning")
        return np.vstack([embedding.apply(batch.features(self.descriptor)) for batch in batches])


def principal_scores(training: Training) -> Learned:
    """The features' scores on their principal components."""
    space = training.principal()
    return Learned(on_axes(space, space.components), space.n_components)
