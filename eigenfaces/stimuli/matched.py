"""A set of faces whose points are matched, and the averages of any of them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from eigenfaces.appearance.correspondence import FINE
from eigenfaces.appearance.fields import Shape
from eigenfaces.appearance.matching import match
from eigenfaces.appearance.sampling import planes_of
from eigenfaces.data.imageset import ImageSet, Loadable, place_of
from eigenfaces.data.loading import load
from eigenfaces.data.options import LoadOptions
from eigenfaces.errors import EigenfacesError, MissingPackageError
from eigenfaces.imaging.geometry import widening, within
from eigenfaces.imaging.resampling import resized
from eigenfaces.stimuli.bending import Outline, moved_quickly, unfolded
from eigenfaces.support.arrays import Array, Vector, even_spans
from eigenfaces.support.opencv import opencv
from eigenfaces.support.parallel import map_threads, thread_count
from eigenfaces.support.processes import map_on_cores
from eigenfaces.support.progress import Progress
from eigenfaces.text.labels import label_text

_MOST_WORKING_SIDE = 256
_SMALL_SIDE = 128


class Face(NamedTuple):
    """(c, h, w) float planes, and the flow from the common shape to theirs."""

    planes: Array
    flow: Array


@dataclass(frozen=True, eq=False)
class MatchedFaces:
    """`flows` is (n, 2, rows, columns), one for each image."""

    images: ImageSet
    flows: Array

    @property
    def image_shape(self) -> Shape:
        return self.images.pixels.shape[1], self.images.pixels.shape[2]

    def face(self, index: int) -> Face:
        return Face(planes_of(self.images.pixels[index]), self.flows[index])

    def average(self, members: Sequence[int]) -> Face:
        """The mean of the members, each first drawn in the mean of their shapes."""
        if len(members) == 1:
            return self.face(members[0])
        return self.weighted_sum(members, np.full(len(members), 1 / len(members)), members)

    def weighted_sum(
        self, members: Sequence[int], weights: Vector, shaped_as: Sequence[int]
    ) -> Face:
        """Of the members, drawn in the mean shape of those at `shaped_as`."""
        flow = self.mean_flow(shaped_as)
        outline = Outline(flow, self.image_shape)

        def part_of_sum(span: slice) -> Array:
            total = np.zeros_like(self.face(0).planes)
            for index, weight in zip(members[span], weights[span].tolist(), strict=True):
                face = self.face(index)
                total += weight * moved_quickly(face.planes, outline.moves_for(face.flow))
            return total

        parts = map_threads(part_of_sum, list(even_spans(len(members), thread_count())))
        return Face(np.sum(parts, axis=0), flow)

    def mean_flow(self, members: Sequence[int]) -> Array:
        return np.asarray(sum(self.flows[index] for index in members) / len(members))

    @cached_property
    def small_textures(self) -> Array:
        """(n, c, h, w): small copies of the images, in the set's mean shape."""
        size = within(self.images.preparation.size, _SMALL_SIDE)
        outline = Outline(self.mean_flow(range(len(self.images))), self.image_shape)
        shrink = size[0] / self.images.preparation.width

        def texture(index: int) -> Array:
            planes = planes_of(resized(self.images.pixels[index], size))
            return moved_quickly(planes, shrink * outline.moves_for(self.flows[index]))

        return np.array(map_threads(texture, range(len(self.images))))


def load_faces(source: Loadable, options: LoadOptions | None, progress: Progress) -> ImageSet:
    if not any(getattr(one, "landmarks", None) for one in (source, options)):
        _require_opencv()
    # The surroundings take several times the memory of the crops, and are not needed again.
    images = replace(load(source, options, progress=progress), surroundings=None)
    if len(images) < 2:
        raise EigenfacesError("it takes two images or more to find what they have in common.")
    return images


def _require_opencv() -> None:
    try:
        opencv()
    except MissingPackageError as error:
        raise MissingPackageError(f"{error}, or give `landmarks=`.") from error


def members_named(images: ImageSet, which: int | str) -> list[int]:
    """All the images of a class, or else one image by its name or its index."""
    if isinstance(which, str) and label_text(which) in images.classes:
        return [at for at, label in enumerate(images.labels or ()) if label == label_text(which)]
    return [place_of(images, which) % len(images)]


def matched(images: ImageSet, progress: Progress) -> MatchedFaces:
    # A margin leaves less of the picture to the face, which needs its pixels all the same.
    side = min(_MOST_WORKING_SIDE, round(FINE.side * widening(images.preparation.margin)))
    correspondence, flow_of = match(images, FINE._replace(side=side), progress)
    shape = images.pixels.shape[1], images.pixels.shape[2]

    def flow(index: int) -> Array:
        # Landmarks are true as they stand, even where two of them cross.
        return unfolded(flow_of(index), shape) if images.landmarks is None else flow_of(index)

    with correspondence.working():
        flows = np.empty((len(images), *flow(0).shape), np.float32)
        for index, found in enumerate(map_on_cores(flow, len(images))):
            progress("Matching faces", index, len(images))
            flows[index] = found
    return MatchedFaces(images, flows)
