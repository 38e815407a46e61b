"""Some images of a set, such as one side of a split."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from eigenfaces.data.imageset import ImageSet, ImagesOnDisk
from eigenfaces.data.labels.classes import classes_of
from eigenfaces.recognition.descriptors.descriptor import Descriptor, Vocabulary
from eigenfaces.recognition.feature_cache import IMAGES_PER_BATCH, FeatureCache
from eigenfaces.support.arrays import Array, Indices, spans
from eigenfaces.support.progress import Progress, silent


@dataclass(frozen=True)
class Selection:
    """The `images` at `indices`. Selecting copies no pixels, and shares the set's `cache`.

    A vocabulary is learned from the images at `teachers`, or else from these themselves.
    """

    images: ImageSet | ImagesOnDisk
    indices: Indices
    cache: FeatureCache
    progress: Progress = silent
    other_labels: tuple[str, ...] | None = None
    teachers: Indices | None = None

    @classmethod
    def of(cls, images: ImageSet | ImagesOnDisk, progress: Progress = silent) -> "Selection":
        """All the images."""
        return cls(images, np.arange(len(images)), FeatureCache(images), progress)

    def __len__(self) -> int:
        return len(self.indices)

    def select(self, which: Array | slice) -> "Selection":
        labels = self.other_labels and tuple(np.array(self.other_labels, object)[which])
        return replace(self, indices=self.indices[which], other_labels=labels)

    def relabelled(self, labels: tuple[str, ...]) -> "Selection":
        """The same under other labels. An image that is there twice may then have two."""
        return replace(self, other_labels=labels)

    def sharing_vocabulary(self) -> "Selection":
        """The same training images, whose parts all use the vocabulary of the whole.

        It knows no labels, so folds within the training images need not each learn their own.
        """
        return self if self.teachers is not None else replace(self, teachers=self.indices)

    def vocabulary(self, kind: type[Vocabulary], descriptor: Descriptor) -> Vocabulary:
        """What a descriptor learns from these training images."""
        self.progress("Learning a vocabulary", 0, 1)
        teachers = self.indices if self.teachers is None else self.teachers
        return self.cache.vocabulary(kind, descriptor, teachers)

    def batches(self, stage: str) -> Iterator["Selection"]:
        """The images a few hundred at a time, under the set's own labels."""
        for span in spans(len(self), IMAGES_PER_BATCH):
            if len(self) > IMAGES_PER_BATCH:
                self.progress(stage, span.start, len(self))
            yield replace(self, indices=self.indices[span], other_labels=None)

    @cached_property
    def labels(self) -> tuple[str, ...]:
        if self.other_labels is not None:
            return self.other_labels
        labels = self.images.require_labels()
        return tuple(labels[index] for index in self.indices.tolist())

    @cached_property
    def classes(self) -> Indices:
        """Each image's class as a number from 0."""
        return classes_of(self.labels)[1]

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(self.images.names[index] for index in self.indices.tolist())

    def loaded(self) -> ImageSet:
        """The images in memory, which are a copy unless they are the whole set."""
        is_whole_set = len(self) == len(self.images) and (np.diff(self.indices) == 1).all()
        if is_whole_set and isinstance(self.images, ImageSet):
            return self.images
        return self.images.select(self.indices)

    def features(self, descriptor: Descriptor, views: int = 1) -> Array:
        """(n * views, m) features. With 2 views, each image's mirror image follows it."""
        if views == 2:
            both = [self.features(descriptor), self.features(descriptor.mirrored())]
            return np.stack(both, axis=1).reshape(2 * len(self), -1)
        if descriptor.takes_raw_pixels:
            images = self.loaded()
            return descriptor.features(images.pixels, images.value_range)
        return self.cache.features(descriptor, self.indices, self.progress)
