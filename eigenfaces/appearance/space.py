"""One PCA of shape and texture together (Cootes, Edwards and Taylor, 2001)."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from eigenfaces.appearance.descent import minimised
from eigenfaces.appearance.fields import gathered
from eigenfaces.appearance.frame import Frame
from eigenfaces.appearance.matching import AnyCorrespondence
from eigenfaces.appearance.sampling import planes_of
from eigenfaces.data.imageset import ImageSet
from eigenfaces.imaging.levels import ValueRange
from eigenfaces.pca.subspace import Subspace
from eigenfaces.support.arrays import Array, Matrix, Vector, spans
from eigenfaces.support.parallel import blas_threads, map_threads
from eigenfaces.support.processes import run_side_by_side

# The share of the unexplained variance that counts as noise, which sets the scores' regularisation.
_PRIOR = 0.3
_IMAGES_PER_TASK = 4
# On smaller arrays, threads spend their time waiting for Python's lock.
_VALUES_WORTH_THREADS = 50_000


@dataclass(frozen=True, eq=False, repr=False)
class Appearance:
    """Scores give a texture and a shape, and those give an image.

    Attributes:
        space: in float32. A sample is a texture's planes, then its shape times `shape_weight`.
        correspondence: finds the shape of a new image.
    """

    space: Subspace
    frame: Frame
    shape_weight: float
    value_range: ValueRange
    correspondence: AnyCorrespondence

    def truncate(self, n_components: int) -> "Appearance":
        return replace(self, space=self.space.truncate(n_components))

    def parts(self, samples: Array) -> tuple[Array, Array]:
        """(..., d) samples or components as (..., c, H, W) textures and (..., 2, j, k) shapes."""
        frame, leading = self.frame, samples.shape[:-1]
        textures, shapes = np.split(samples, [frame.texture_length], axis=-1)
        return (
            textures.reshape(*leading, frame.channels, *frame.canvas),
            shapes.reshape(*leading, 2, *frame.grid) / np.float32(self.shape_weight),
        )

    def render(self, scores: Matrix) -> Array:
        """(n, j) scores on the first j components as images, not yet clipped to the value range."""
        images = np.empty((len(scores), self.frame.channels, *self.frame.image), np.float32)
        for image, row in zip(images, scores, strict=True):
            texture, shape = self.parts(self._sample(row))
            image[:] = self.frame.sampler(shape).values(texture)
        return images[:, 0] if self.frame.channels == 1 else np.moveaxis(images, 1, 3)

    def project(self, images: ImageSet) -> Matrix:
        """(n, k): the scores that draw each image best."""
        return self._scores_at(images, [self.space.n_components])[0]

    def _scores_at(self, images: ImageSet, counts: Sequence[int]) -> list[Matrix]:
        """As `project` for each number of components. Fewer are not the start of more."""

        def fit(index: int) -> list[Vector]:
            planes, start = planes_of(images.pixels[index]), self.rough_scores(images, index)
            return [self._fitted(planes, start[:count]) for count in counts]

        def fit_some(span: slice) -> list[list[Vector]]:
            # The products are too small to share out.
            with blas_threads(1):
                return [fit(index) for index in range(len(images))[span]]

        pieces = list(spans(len(images), _IMAGES_PER_TASK))
        with self.correspondence.working():
            if self.frame.texture_length >= _VALUES_WORTH_THREADS:
                found = map_threads(fit_some, pieces)
            else:
                found = list(run_side_by_side([partial(fit_some, piece) for piece in pieces]))
        return [
            np.reshape([scores[at] for piece in found for scores in piece], (len(images), count))
            for at, count in enumerate(counts)
        ]

    def drawings(self, images: ImageSet, counts: Sequence[int]) -> Iterator[Array]:
        """The images as each number of scores draws them."""
        return map(self.render, self._scores_at(images, counts))

    def rough_scores(self, images: ImageSet, index: int) -> Vector:
        """The projection of the texture and shape that the correspondences give."""
        shape = self.frame.shape_of(self.correspondence.flow_of(images, index))
        texture = self.frame.texture_of(images.pixels[index], shape)
        sample = self._joined(texture, shape * self.shape_weight)
        return np.asarray(self.space.components @ (sample - self.space.mean), np.float64)

    def noise(self, count: int) -> float:
        """The variance of a value's error with so many components, which sets the ridges."""
        unexplained = max(self.space.total_variance - float(self.space.variances[:count].sum()), 0)
        return _PRIOR * unexplained / self.frame.texture_length

    def _fitted(self, image: Array, start: Vector) -> Vector:
        """The scores near `start` with the least |drawn - image|² + Σ ridge · score²."""
        components = self.space.components[: len(start)]
        ridges = self.noise(len(start)) / self.space.variances[: len(start)]

        def cost_and_gradient(scores: Vector) -> tuple[float, Vector]:
            """Both are halved."""
            texture, shape = self.parts(self._sample(scores))
            sampler = self.frame.sampler(shape)
            drawn, slopes = sampler.values_and_slopes(texture)
            shown = drawn.clip(*self.value_range)
            errors = shown - image
            cost = np.square(errors).sum(dtype=np.float64) + ridges @ scores**2
            # A value that is clipped does not follow the scores.
            errors *= shown == drawn
            by_shape = gathered((slopes * errors).sum(axis=1), self.frame.grid)
            by_sample = self._joined(sampler.spread(errors), by_shape / self.shape_weight)
            return cost / 2, components @ by_sample + ridges * scores

        return minimised(cost_and_gradient, start)

    def _sample(self, scores: Vector) -> Vector:
        components = self.space.components[: len(scores)]
        return np.asarray(self.space.mean + scores.astype(np.float32) @ components)

    @staticmethod
    def _joined(texture: Array, shape: Array) -> Vector:
        return np.concatenate([texture.ravel(), shape.ravel()], dtype=np.float32)

    def __repr__(self) -> str:
        return f"Appearance({self.space.n_components} components of shape and texture)"
