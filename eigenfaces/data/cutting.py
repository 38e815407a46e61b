"""From a decoded picture to the prepared images that it gives."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from eigenfaces.data.imageset import NO_FACE, ImageSet, Skipped
from eigenfaces.data.levels import ValueRange, inverted
from eigenfaces.data.options import LoadOptions
from eigenfaces.data.preparation import Box, Preparation, Size
from eigenfaces.support.arrays import Array

# Faces are looked for, and cut out, in a copy of the photo at least this large.
PHOTO_SIZE: Size = (960, 960)


class Cut(NamedTuple):
    """One prepared image, the size of its picture, and whether other faces there were left out."""

    name: str
    label: str | None
    pixels: Array
    box: Box | None
    original: Size
    is_crowded: bool = False


class Batch(NamedTuple):
    images: ImageSet
    original_sizes: Sequence[Size]
    crowded: Sequence[str] = ()


@dataclass(frozen=True)
class Cutter:
    """Applies a preparation to pictures, finding their faces first if it crops."""

    preparation: Preparation
    options: LoadOptions

    @property
    def finds_faces(self) -> bool:
        return self.preparation.crop_faces

    @property
    def alters_pictures(self) -> bool:
        """Whether even a picture of the right size, colour mode and range comes out changed."""
        return self.finds_faces or self.options.invert or self.options.transpose

    @property
    def enough(self) -> Size:
        """The size beyond which a picture need not be decoded."""
        width, height = PHOTO_SIZE if self.finds_faces else self.preparation.size
        return (height, width) if self.options.transpose else (width, height)

    def for_crops(self) -> "Cutter":
        """The same, for faces that were cut out already."""
        return replace(self, preparation=replace(self.preparation, crop_faces=False))

    def cut(
        self, name: str, label: str | None, picture: Array, value_range: ValueRange, original: Size
    ) -> list[Cut | Skipped]:
        picture = picture.swapaxes(0, 1) if self.options.transpose else picture
        picture = inverted(picture, value_range) if self.options.invert else picture
        if not self.finds_faces:
            return [Cut(name, label, self.preparation.apply(picture, value_range), None, original)]
        from eigenfaces.data.faces.detect import find_faces

        boxes = find_faces(picture, value_range, self.options.every_face)
        is_crowded = len(boxes) > 1 and not self.options.every_face
        cuts: list[Cut | Skipped] = []
        for number, box in enumerate(boxes[:1] if is_crowded else boxes, 1):
            face = name if is_crowded or len(boxes) == 1 else f"{name}#face{number}"
            pixels = self.preparation.apply(picture, value_range, box)
            cuts.append(Cut(face, label, pixels, box, original, is_crowded))
        return cuts or [Skipped(name, NO_FACE, label)]

    def batch(self, outcomes: Iterable[list[Cut | Skipped]], labelled: bool) -> Batch:
        flat = [outcome for group in outcomes for outcome in group]
        cuts = [outcome for outcome in flat if isinstance(outcome, Cut)]
        nothing = np.empty((0, *self.preparation.shape), np.uint8)
        boxes = tuple(cut.box for cut in cuts if cut.box)
        images = ImageSet(
            pixels=np.array([cut.pixels for cut in cuts]) if cuts else nothing,
            labels=tuple(cut.label or "" for cut in cuts) if labelled else None,
            names=tuple(cut.name for cut in cuts),
            value_range=self.preparation.value_range,
            skipped=tuple(outcome for outcome in flat if isinstance(outcome, Skipped)),
            boxes=boxes if self.finds_faces else None,
            preparation=self.preparation,
        )
        crowded = [cut.name for cut in cuts if cut.is_crowded]
        return Batch(images, [cut.original for cut in cuts], crowded)
