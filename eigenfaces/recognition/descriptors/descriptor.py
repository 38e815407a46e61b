"""A descriptor: everything that decides an image's features, as one frozen value."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass
from typing import Protocol, Self

import numpy as np

from eigenfaces.imaging.levels import ValueRange
from eigenfaces.imaging.resampling import in_grey
from eigenfaces.recognition.descriptors.lighting import LIGHTING
from eigenfaces.support.arrays import Array, flattened


class Vocabulary(Protocol):
    """What a descriptor learns from training images, without their labels.

    A model file holds its arrays. It equals only itself, as part of a key in a cache.
    """

    @classmethod
    def learn(cls, image_at: Callable[[int], Array], count: int) -> Self:
        """From any of `count` images, each given on request in (h, w) grey on the 0-1 scale."""

    def arrays(self) -> dict[str, Array]: ...

    @classmethod
    def of_arrays(cls, arrays: Mapping[str, Array]) -> Self:
        """Raises ValueError if they do not fit together."""


@dataclass(frozen=True)
class Descriptor:
    """Equal descriptors give equal features, so a descriptor is its own key in a cache.

    Attributes:
        describe: from (n, h, w) grey images on the 0-1 scale to (n, m) features. None takes the
            pixels themselves.
        settings: the names and values of its keywords.
        lighting: how the light is evened out first, as a name in `LIGHTING`.
        is_mirrored: each image is flipped from left to right first.
        vocabulary: if it learns one, that is its second argument. It is given nothing else.
    """

    describe: Callable[..., Array] | None = None
    settings: tuple[tuple[str, Hashable], ...] = ()
    lighting: str = "none"
    is_mirrored: bool = False
    vocabulary: Vocabulary | None = None

    @property
    def takes_raw_pixels(self) -> bool:
        """Whether the features are the pixel values as they are, in colour too."""
        return self.describe is None and self.lighting == "none"

    def features(self, pixels: Array, value_range: ValueRange) -> Array:
        """(n, h, w) or (n, h, w, 3) images as (n, m) features."""
        if self.is_mirrored:
            pixels = np.flip(pixels, axis=2)
        if self.takes_raw_pixels:
            return flattened(pixels)
        levels = self.levels(pixels, value_range)
        if self.describe is None:
            return flattened(levels)
        learned = [] if self.vocabulary is None else [self.vocabulary]
        return self.describe(levels, *learned, **dict(self.settings))

    def levels(self, pixels: Array, value_range: ValueRange) -> Array:
        """The images as `describe` is given them."""
        return LIGHTING[self.lighting](in_grey(pixels, value_range))
