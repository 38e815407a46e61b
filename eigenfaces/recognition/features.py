"""Each method's features of a set of images, computed once and shared among its subsets."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from eigenfaces.data.classes import classes_of
from eigenfaces.data.imageset import ImageSet
from eigenfaces.data.levels import rescaled
from eigenfaces.data.preparation import grey
from eigenfaces.recognition import descriptors
from eigenfaces.recognition.lighting import LIGHTING
from eigenfaces.recognition.recipe import Recipe
from eigenfaces.support.arrays import Array, Indices, flattened, spans
from eigenfaces.support.parallel import map_threads
from eigenfaces.support.progress import Progress, silent

_DESCRIPTORS: dict[str, Callable[[Array, Recipe], Array]] = {
    "lbph": lambda images, _: descriptors.binary_patterns(images),
    "local": lambda images, _: descriptors.local(images),
    "strokes": lambda images, recipe: descriptors.strokes(images, recipe.deskew),
}
_IMAGES_PER_THREAD = 16
_IMAGES_PER_BATCH = 512
_MOST_VALUES_KEPT = 100_000_000


def uses_raw_pixels(recipe: Recipe) -> bool:
    return recipe.method not in _DESCRIPTORS and recipe.lighting == "none"


def _kind(recipe: Recipe) -> tuple[object, ...]:
    """Recipes of one kind have the same features."""
    return recipe.method in _DESCRIPTORS and recipe.method, recipe.lighting, recipe.deskew


@dataclass
class _Store:
    rows: dict[tuple[object, ...], Array] = field(default_factory=dict)
    values: int = 0


@dataclass(frozen=True)
class Features:
    """The images of `images` at `indices`. Features hold nothing learned, so splits share them."""

    images: ImageSet
    indices: Indices
    progress: Progress = silent
    store: _Store = field(default_factory=_Store)
    local_blocks: tuple[slice, ...] = descriptors.LOCAL_BLOCKS

    @classmethod
    def of(cls, images: ImageSet, progress: Progress = silent) -> "Features":
        return cls(images, np.arange(len(images)), progress)

    def __len__(self) -> int:
        return len(self.indices)

    def select(self, which: Array | slice) -> "Features":
        return replace(self, indices=self.indices[which])

    @cached_property
    def labels(self) -> tuple[str, ...]:
        labels = self.images.require_labels()
        return tuple(labels[index] for index in self.indices)

    @cached_property
    def classes(self) -> Indices:
        """Each image's class as a number from 0."""
        return classes_of(self.labels)[1]

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(self.images.names[index] for index in self.indices)

    @property
    def pixels(self) -> Array:
        is_everything = np.array_equal(self.indices, np.arange(len(self.images)))
        return self.images.pixels if is_everything else self.images.pixels[self.indices]

    def batches(self, stage: str) -> Iterator["Features"]:
        for span in spans(len(self), _IMAGES_PER_BATCH):
            if len(self) > _IMAGES_PER_BATCH:
                self.progress(stage, span.start, len(self))
            yield self.select(span)

    def matrix(self, recipe: Recipe, views: int = 1) -> Array:
        """(n * views, m) features. With 2 views, each image's mirror follows it."""
        if uses_raw_pixels(recipe):
            return flattened(self.pixels)
        kind, wanted = _kind(recipe), self._items(views)
        rows = {
            item: self.store.rows[kind, item] for item in wanted if (kind, item) in self.store.rows
        }
        missing = [item for item in wanted if item not in rows]
        for span in spans(len(missing), _IMAGES_PER_BATCH // 4):
            self.progress("Describing images", span.start, len(missing))
            batch = missing[span]
            parts = [batch[part] for part in spans(len(batch), _IMAGES_PER_THREAD)]
            described = map_threads(lambda part: self._describe(part, recipe), parts)
            for part, found in zip(parts, described, strict=True):
                rows.update(zip(part, found, strict=True))
                if self.store.values < _MOST_VALUES_KEPT:
                    self.store.values += found.size
                    self.store.rows.update(((kind, item), rows[item]) for item in part)
        return np.array([rows[item] for item in wanted])

    def shortened(self, lighting: str) -> "Features":
        """The same, with each block of `local` in a basis that just spans these images.

        A change of basis keeps every inner product, so results stay as they are. Where the images
        are few, each fit then takes a fraction of the time. Such a fit is of no use to others.
        """
        recipe = Recipe("local", lighting=lighting)
        full, blocks = self.matrix(recipe, views=2), []
        for block in self.local_blocks:
            rows = full[:, block].astype(np.float64)
            values, vectors = np.linalg.eigh(rows @ rows.T)
            blocks.append(vectors * np.sqrt(np.maximum(values, 0)))
        keys = ((_kind(recipe), item) for item in self._items(views=2))
        store = _Store(dict(zip(keys, np.hstack(blocks, dtype=np.float32), strict=True)))
        return replace(
            self, store=store, local_blocks=tuple(spans(len(blocks) * len(full), len(full)))
        )

    def _items(self, views: int) -> list[tuple[int, int]]:
        return [(index, view) for index in self.indices.tolist() for view in range(views)]

    def _describe(self, items: list[tuple[int, int]], recipe: Recipe) -> Array:
        pixels = np.array([self.images.pixels[index][:, :: 1 - 2 * view] for index, view in items])
        levels = rescaled(pixels, self.images.value_range, (0.0, 1.0)).astype(np.float32)
        levels = LIGHTING[recipe.lighting](grey(levels) if levels.ndim == 4 else levels)
        describe = _DESCRIPTORS.get(recipe.method, lambda images, _: flattened(images))
        return describe(levels, recipe)
