"""From a decoded picture to the prepared images that it gives."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from eigenfaces.data.aligning import aligned
from eigenfaces.data.alignment import Alignment
from eigenfaces.data.imageset import NO_FACE, ImageSet, Skipped
from eigenfaces.data.options import LoadOptions, Transforms
from eigenfaces.data.placing import DETECTOR, locator_for, placing_for
from eigenfaces.data.preparation import Preparation
from eigenfaces.framing.locators import HasLandmarks, Locator, Photo
from eigenfaces.framing.placement import Placement, Surroundings, cut_out, margins, with_margins
from eigenfaces.imaging.geometry import Size, widening
from eigenfaces.imaging.levels import ValueRange
from eigenfaces.support.arrays import Array

# Faces are looked for, and cut out, in a copy of the photo at least this large.
PHOTO_SIZE: Size = (960, 960)
# A large crop takes a larger copy, so that it is not enlarged from one that lost detail.
_PHOTO_OVER_FACE = 3


class Cut(NamedTuple):
    """One prepared image, the size of its picture, and whether other faces there were left out."""

    name: str
    label: str | None
    pixels: Array
    original: Size
    placement: Placement | None = None
    surroundings: Surroundings | None = None
    is_crowded: bool = False
    landmarks: Array | None = None
    is_of_an_animation: bool = False


class Batch(NamedTuple):
    images: ImageSet
    original_sizes: Sequence[Size]
    crowded: Sequence[str] = ()
    animated: Sequence[str] = ()


@dataclass(frozen=True)
class Cutter:
    """Applies a preparation to pictures, or to the faces that `locate` finds in them."""

    preparation: Preparation
    options: LoadOptions
    locate: Locator | None

    @classmethod
    def of(cls, preparation: Preparation, options: LoadOptions) -> "Cutter":
        return cls(preparation, options, locator_for(preparation, options))

    @cached_property
    def transforms(self) -> Transforms:
        return Transforms.of(self.options)

    @property
    def alters_pictures(self) -> bool:
        """Whether even a picture of the right size, colour mode and range comes out changed."""
        return self.locate is not None or bool(self.transforms.steps)

    @property
    def detects(self) -> bool:
        """Whether faces are searched for, which is slow."""
        return self.locate is not None and placing_for(self.preparation, self.options) == DETECTOR

    @property
    def alignment(self) -> Alignment:
        """That of the images that it makes."""
        if self.options.align:
            return Alignment.PENDING
        return Alignment.NONE if self.preparation.aligner is None else Alignment.GIVEN

    @property
    def enough(self) -> Size:
        """The size beyond which a picture need not be decoded."""
        if self.locate is None:
            return self.transforms.size(self.preparation.size)
        side = max(self.preparation.size)
        # Only an older model does not say what placed its faces, and it keeps its answers.
        is_large = side * _PHOTO_OVER_FACE > max(PHOTO_SIZE) and self.preparation.placed_by
        return (side * _PHOTO_OVER_FACE,) * 2 if is_large else PHOTO_SIZE

    def cut(self, photo: Photo, label: str | None) -> list[Cut | Skipped]:
        name, picture, value_range, original, _ = photo
        picture = self.transforms.apply(picture, value_range)
        if self.locate is None:
            return [Cut(name, label, self.preparation.apply(picture, value_range), original)]
        size = self.transforms.size(original)
        photo = photo._replace(picture=self.preparation.decoloured(picture), size=size)
        found = self.locate(photo)
        is_crowded = len(found) > 1 and not self.options.every_face
        points = self.locate.points_of(name) if isinstance(self.locate, HasLandmarks) else None
        cuts: list[Cut | Skipped] = []
        for number, placement in enumerate(found[:1] if is_crowded else found, 1):
            face = name if is_crowded or len(found) == 1 else f"{name}#face{number}"
            placement = placement.trimmed(self.preparation.size)
            placement = placement.scaled(widening(self.preparation.margin))
            pixels, surroundings = self._crop(photo, placement)
            cuts.append(
                Cut(face, label, pixels, original, placement, surroundings, is_crowded, points)
            )
        return cuts or [Skipped(name, NO_FACE, label)]

    def _crop(self, photo: Photo, placement: Placement) -> tuple[Array, Surroundings | None]:
        size = self.preparation.size
        if self.alignment is Alignment.NONE:
            crop = cut_out(photo.picture, placement, size)
            return self.preparation.finish(crop, photo.value_range), None
        pixels = self._with_margins(photo.picture, photo.value_range, placement)
        across, down = margins(size)
        return pixels[down:-down, across:-across], Surroundings(pixels, placement)

    def _with_margins(self, picture: Array, value_range: ValueRange, placement: Placement) -> Array:
        crop = cut_out(picture, *with_margins(placement, self.preparation.size))
        return self.preparation.finish(crop, value_range)

    def recut(self, around: Surroundings, crop: Size, value_range: ValueRange) -> Surroundings:
        """The surroundings of a face of size `crop`, as those of the face that it becomes."""
        picture = self.preparation.decoloured(self.transforms.apply(around.pixels, value_range))
        crop, size = self.transforms.size(crop), self.preparation.size
        face = Placement.upright(*margins(crop), *crop, picture.shape[1::-1]).trimmed(size)
        pixels = self._with_margins(picture, value_range, face)
        return Surroundings(pixels, around.start.trimmed(size))

    def batch(self, outcomes: Iterable[list[Cut | Skipped]], labelled: bool) -> Batch:
        flat = [outcome for group in outcomes for outcome in group]
        cuts = [outcome for outcome in flat if isinstance(outcome, Cut)]
        nothing = np.empty((0, *self.preparation.shape), np.uint8)
        placements = tuple(cut.placement for cut in cuts if cut.placement)
        surroundings = tuple(cut.surroundings for cut in cuts if cut.surroundings)
        landmarks = tuple(cut.landmarks for cut in cuts if cut.landmarks is not None)
        keeps_surroundings = self.locate is not None and self.alignment is not Alignment.NONE
        images = ImageSet(
            pixels=np.array([cut.pixels for cut in cuts]) if cuts else nothing,
            labels=tuple(cut.label or "" for cut in cuts) if labelled else None,
            names=tuple(cut.name for cut in cuts),
            value_range=self.preparation.value_range,
            skipped=tuple(outcome for outcome in flat if isinstance(outcome, Skipped)),
            preparation=self.preparation,
            placements=placements if self.locate else None,
            surroundings=surroundings if keeps_surroundings else None,
            landmarks=landmarks if isinstance(self.locate, HasLandmarks) else None,
        )
        crowded = [cut.name for cut in cuts if cut.is_crowded]
        animated = [cut.name for cut in cuts if cut.is_of_an_animation]
        images = self.aligned(images) if self.locate else images
        return Batch(images, [cut.original for cut in cuts], crowded, animated)

    def aligned(self, images: ImageSet) -> ImageSet:
        """Placed by the preparation's aligner. Only images that may teach one keep a margin."""
        if self.preparation.aligner is not None:
            images = aligned(images, self.preparation.aligner)
        return images if self.alignment.can_be_learned else replace(images, surroundings=None)
