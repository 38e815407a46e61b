"""A set's features, computed once for each descriptor."""

import math
from dataclasses import replace

import numpy as np

from eigenfaces.data.imageset import ImageSet, ImagesOnDisk
from eigenfaces.recognition.descriptors.descriptor import Descriptor, Vocabulary
from eigenfaces.support.arrays import Array, Indices, spans
from eigenfaces.support.parallel import map_threads
from eigenfaces.support.progress import Progress

IMAGES_PER_BATCH = 512
# A thread describes about so many pixels at once, which then stay in the processor's cache.
_PIXELS_PER_TASK = 16 * 64 * 64
_LEAST_IMAGES_PER_TASK, _MOST_IMAGES_PER_TASK = 8, 64
_MOST_BYTES_PER_DESCRIPTOR = 200_000_000
_NOT_KEPT = -1


class _KeptRows:
    """One descriptor's features of as many images as fit, in the order that they came."""

    def __init__(self, descriptor: Descriptor, image_count: int, example: Array) -> None:
        self.descriptor = descriptor
        # Memory is taken only as the rows are filled.
        room = min(image_count, _MOST_BYTES_PER_DESCRIPTOR // example.nbytes)
        self.rows = np.empty((room, len(example)), example.dtype)
        self.row_of_image = np.full(image_count, _NOT_KEPT)
        self._used = 0

    def keep(self, images: Indices, features: Array) -> None:
        count = min(len(images), len(self.rows) - self._used)
        places = np.arange(self._used, self._used + count)
        self.rows[places] = features[:count]
        self.row_of_image[images[:count]] = places
        self._used += count


class FeatureCache:
    """Every split of an experiment may share these, as a descriptor is all that decides them.

    A vocabulary serves one split, so only the latest of its kind and its features are kept.
    """

    def __init__(self, images: ImageSet | ImagesOnDisk) -> None:
        self._images = images
        self._kept: dict[Descriptor, _KeptRows] = {}
        self._vocabularies: dict[Descriptor, tuple[Indices, Vocabulary]] = {}

    def vocabulary(
        self, kind: type[Vocabulary], descriptor: Descriptor, teachers: Indices
    ) -> Vocabulary:
        """What a descriptor learns from the images at `teachers`."""

        def image_at(at: int) -> Array:
            image = self._images.select(teachers[at : at + 1])
            levels: Array = descriptor.levels(image.pixels, image.value_range)[0]
            return levels

        latest = self._vocabularies.get(descriptor)
        if latest is None or not np.array_equal(latest[0], teachers):
            latest = self._vocabularies[descriptor] = teachers, kind.learn(image_at, len(teachers))
        return latest[1]

    def features(self, descriptor: Descriptor, indices: Indices, progress: Progress) -> Array:
        """(n, m) features of the images at n indices."""
        key = replace(descriptor, vocabulary=None)
        if key not in self._kept or self._kept[key].descriptor != descriptor:
            example = self._described(descriptor, indices[:1])[0]
            self._kept[key] = _KeptRows(descriptor, len(self._images), example)
        kept = self._kept[key]
        places = kept.row_of_image[indices]
        is_kept = places != _NOT_KEPT
        if is_kept.all():
            return np.asarray(kept.rows[places])

        features = np.empty((len(indices), kept.rows.shape[1]), kept.rows.dtype)
        features[is_kept] = kept.rows[places[is_kept]]
        missing = np.flatnonzero(~is_kept)
        for span in spans(len(missing), IMAGES_PER_BATCH):
            progress("Describing images", span.start, len(missing))
            wanted = indices[missing[span]]
            described = self._described(descriptor, wanted)
            features[missing[span]] = described
            kept.keep(wanted, described)
        return features

    def _described(self, descriptor: Descriptor, indices: Indices) -> Array:
        def describe(span: slice) -> Array:
            images = self._images.select(indices[span])
            return descriptor.features(images.pixels, images.value_range)

        fitting = _PIXELS_PER_TASK // math.prod(self._images.preparation.shape)
        per_task = min(max(fitting, _LEAST_IMAGES_PER_TASK), _MOST_IMAGES_PER_TASK)
        return np.vstack(map_threads(describe, list(spans(len(indices), per_task))))
