"""The embedding of `shape-free`: eigenfaces of the images, each warped to the common shape."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from eigenfaces.appearance.correspondence import SMOOTH, Correspondence, learn_correspondence
from eigenfaces.appearance.fields import on_grid
from eigenfaces.appearance.sampling import pixel_places, planes_of, sampled
from eigenfaces.data.labels.classes import sample_of_classes
from eigenfaces.imaging.filters import blurred
from eigenfaces.pca.fit import fit_pca
from eigenfaces.recognition.embeddings.embedding import Learned, Training, on_axes
from eigenfaces.support.arrays import Array, Matrix, flattened
from eigenfaces.support.processes import map_on_cores

_MOST_TO_WARP_BY = 200
_MOST_TO_FIT = 2000
# Of the longer side. The broad part of a flow is pose, and its detail is who the person is.
_FLOW_BLUR = 0.1


@dataclass(frozen=True)
class Unwarping:
    """Takes rows of pixels to their textures. `shape` is that of one image."""

    correspondence: Correspondence
    shape: tuple[int, ...]

    def encode(self, features: Array) -> Matrix:
        images = features.reshape(-1, *self.shape)
        size = self.shape[0], self.shape[1]

        def texture(at: int) -> Array:
            flow = self.correspondence.flow(images[at])
            flow = on_grid(blurred(flow, _FLOW_BLUR * max(flow.shape)), size)
            return sampled(planes_of(images[at]), pixel_places(*size) + flow)

        with self.correspondence.working():
            return flattened(np.array(list(map_on_cores(texture, len(images)))))

    def arrays(self) -> dict[str, Array]:
        return {**self.correspondence.arrays(), "shape": np.array(self.shape, float)}

    @classmethod
    def of_arrays(cls, arrays: Mapping[str, Array]) -> "Unwarping":
        return cls(Correspondence.of_arrays(arrays), tuple(arrays["shape"].astype(int).tolist()))


def shape_free(training: Training) -> Learned:
    """Mirror images show the warp how a head may turn, even where each person has one photo."""
    images, descriptor = training.images, training.descriptor
    preparation = images.images.preparation
    is_raw = descriptor.takes_raw_pixels
    shape = preparation.shape if is_raw else preparation.shape[:2]
    value_range = preparation.value_range if is_raw else (0.0, 1.0)

    sample = images.select(sample_of_classes(images.classes, _MOST_TO_WARP_BY))
    pictures = sample.features(descriptor, views=2).reshape(-1, *shape)
    correspondence, _ = learn_correspondence(pictures, value_range, SMOOTH, images.progress)
    encoder = Unwarping(correspondence, shape)

    sample = images.select(sample_of_classes(images.classes, _MOST_TO_FIT))
    asked = training.components if training.are_components_asked_for else None
    textures = encoder.encode(sample.features(descriptor))
    space = fit_pca(textures, asked, max_components=training.components)
    return Learned(replace(on_axes(space, space.components), encoder=encoder), space.n_components)
