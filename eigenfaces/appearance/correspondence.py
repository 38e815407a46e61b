"""Learning which point of each image is which, from the images alone.

In each stage every image gets a target, and the flow from that target to the image is found. The
first target is the mean. Later ones are the warped image's own projection on a few components of
the warped set: it has that image's light and skin, but the common shape (Kemelmacher-Shlizerman and
Seitz, 2012). A new image goes through the same stages.
"""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from eigenfaces.appearance import optical_flow
from eigenfaces.appearance.fields import Shape
from eigenfaces.data.imageset import ImageSet
from eigenfaces.errors import EigenfacesError, NoVariationError
from eigenfaces.imaging.levels import EIGHT_BIT, ValueRange, rescaled
from eigenfaces.imaging.resampling import grey
from eigenfaces.pca.fit import fit_pca
from eigenfaces.support.arrays import Array, Matrix, flattened
from eigenfaces.support.parallel import map_threads
from eigenfaces.support.processes import map_on_cores
from eigenfaces.support.progress import Progress, silent

LEAST_SIDE = 16
# Models hold a method's place in this list.
_FLOW_METHODS = (optical_flow.inverse_search, optical_flow.lucas_kanade)
_MOST_ZOOM = 3
# The patch search needs this many pixels across, or it reads outside the picture.
_LEAST_WORKING_SIDE = 32
_MOST_TO_LEARN_FROM = 400
# With more components than one for so many images, a target would have its own image's shape.
_IMAGES_PER_COMPONENT = 4


class Plan(NamedTuple):
    """The longer side at which flows are found, and each stage's method and rank of its targets."""

    side: int
    stages: Sequence[tuple[Callable[[Array, Array, Array], Array], int]]


SMOOTH = Plan(
    112,
    [(optical_flow.inverse_search, rank) for rank in (0, 0, 8)]
    + [(optical_flow.lucas_kanade, rank) for rank in (10, 20, 30)],
)
"""Flows that few numbers can describe."""

FINE = Plan(160, [(optical_flow.inverse_search, rank) for rank in (0, 0, 4, 8)])
"""Flows that follow each feature."""


class _Stage(NamedTuple):
    """What one stage learned, at the working size.

    Attributes:
        mean, components: (h, w) and (r, h * w), of the images as the stage before warped them.
        mean_flow: (h, w, 2). Taking it away keeps the common shape the mean of the shapes.
    """

    method: int
    mean: Array
    components: Matrix
    mean_flow: Array

    def flow(self, picture: Array, start: Array) -> Array:
        centred = (optical_flow.warped(picture, start) - self.mean).ravel()
        projection = (self.components @ centred) @ self.components
        target = self.mean + projection.reshape(self.mean.shape)
        return _FLOW_METHODS[self.method](target, picture, start) - self.mean_flow


@dataclass(frozen=True, eq=False)
class Correspondence:
    """The stages, for images whose values run over `value_range`."""

    stages: tuple[_Stage, ...]
    value_range: ValueRange

    def flow(self, image: Array) -> Array:
        """The flow with texture(x) = image(x + flow(x)), on a grid of the working size."""
        picture = _working_copy(image, self.value_range, self.stages[0].mean.shape)
        flow = np.zeros((*picture.shape, 2), np.float32)
        for stage in self.stages:
            flow = stage.flow(picture, flow)
        return _in_pixels_of(image, flow)

    def flow_of(self, images: ImageSet, index: int) -> Array:
        return self.flow(images.pixels[index])

    def working(self) -> AbstractContextManager[None]:
        """Flows are to be found within this."""
        return optical_flow.single_threaded()

    def arrays(self) -> dict[str, Array]:
        """For a model file."""
        methods, means, components, mean_flows = zip(*self.stages, strict=True)
        return {
            "stages": np.array([methods, [len(rows) for rows in components]], float),
            "means": np.array(means),
            "components": np.vstack(components),
            "mean_flows": np.array(mean_flows),
            "value_range": np.array(self.value_range),
        }

    @classmethod
    def of_arrays(cls, arrays: Mapping[str, Array]) -> "Correspondence":
        methods, ranks = arrays["stages"].astype(int)
        means, mean_flows = arrays["means"], arrays["mean_flows"]
        black, white = arrays["value_range"].tolist()
        is_sound = (
            means.ndim == 3
            and min(means.shape[1:]) >= _LEAST_WORKING_SIDE
            and mean_flows.shape == (*means.shape, 2)
            and arrays["components"].shape == (ranks.sum(), means[0].size)
            and {means.dtype, mean_flows.dtype, arrays["components"].dtype} == {np.dtype("f4")}
            and set(methods) <= set(range(len(_FLOW_METHODS)))
            and black < white
        )
        if not is_sound:
            raise ValueError("the stages of its correspondences do not fit together")
        components = np.split(arrays["components"], np.cumsum(ranks)[:-1])
        stages = zip(methods.tolist(), means, components, mean_flows, strict=True)
        return cls(tuple(_Stage(*stage) for stage in stages), (black, white))


def learn_correspondence(
    images: Array, value_range: ValueRange, plan: Plan, progress: Progress = silent
) -> tuple[Correspondence, Callable[[int], Array]]:
    """From (n, h, w) or (n, h, w, 3) images. Also gives each one's flow, by its index."""
    shape = _working_shape(images.shape[1], images.shape[2], plan.side)
    count = min(len(images), _MOST_TO_LEARN_FROM)
    sample = np.linspace(0, len(images) - 1, count).astype(int).tolist()
    stages = []
    with optical_flow.single_threaded():
        pictures = map_threads(lambda at: _working_copy(images[at], value_range, shape), sample)
        found = np.zeros((count, *shape, 2), np.float32)
        for number, (method, rank) in enumerate(plan.stages):
            progress("Finding correspondences", number, len(plan.stages))
            stages.append(_next_stage(pictures, found, _FLOW_METHODS.index(method), rank))
    correspondence = Correspondence(tuple(stages), value_range)
    known = dict(zip(sample, found, strict=True))

    def flow_of(index: int) -> Array:
        if index in known:
            return _in_pixels_of(images[index], known[index])
        return correspondence.flow(images[index])

    return correspondence, flow_of


def _next_stage(pictures: list[Array], found: Array, method: int, rank: int) -> _Stage:
    """Learn a stage from the flows `found` so far, and put its own in their place."""
    textures = np.array(list(map(optical_flow.warped, pictures, found)))
    components = _leading_components(textures, min(rank, len(pictures) // _IMAGES_PER_COMPONENT))
    stage = _Stage(method, textures.mean(axis=0), components, np.zeros_like(found[0]))

    flows = map_on_cores(lambda at: stage.flow(pictures[at], found[at]), len(found))
    for at, flow in enumerate(flows):
        found[at] = flow
    mean_flow = found.mean(axis=0)
    found -= mean_flow
    return stage._replace(mean_flow=mean_flow)


def _leading_components(textures: Array, rank: int) -> Matrix:
    rows = flattened(np.rint(textures.clip(0, 255)).astype(np.uint8))
    if rank:
        with suppress(NoVariationError):
            return fit_pca(rows, max_components=rank, solver="eigh").components.astype(np.float32)
    return np.empty((0, rows.shape[1]), np.float32)


def _working_shape(height: int, width: int, side: int) -> Shape:
    if min(height, width) < LEAST_SIDE:
        raise EigenfacesError(
            f"images of {width}x{height} are too small to find shapes in: it takes {LEAST_SIDE} "
            "pixels a side."
        )
    zoom = min(side / max(height, width), _MOST_ZOOM)
    rows, columns = (max(_LEAST_WORKING_SIDE, round(zoom * one)) for one in (height, width))
    return rows, columns


def _working_copy(image: Array, value_range: ValueRange, shape: tuple[int, ...]) -> Array:
    levels = rescaled(grey(image) if image.ndim == 3 else image, value_range, EIGHT_BIT)
    return optical_flow.scaled(levels.astype(np.float32), *shape)


def _in_pixels_of(image: Array, flow: Array) -> Array:
    """An (h, w, 2) flow of a working copy, as (2, h, w) steps in the image's pixels."""
    zoom = np.divide(image.shape[1::-1], flow.shape[1::-1]).astype(np.float32)
    return np.ascontiguousarray(np.moveaxis(flow * zoom, 2, 0))
