"""What makes images comparable: one size, colour mode, value range and place of the face."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from eigenfaces.framing.alignment import Aligner
from eigenfaces.imaging.geometry import PixelBox, Size, size_text
from eigenfaces.imaging.levels import EIGHT_BIT, ValueRange, rescaled
from eigenfaces.imaging.resampling import fitted, grey
from eigenfaces.support.arrays import Array

LONGEST_WORKING_SIDE = 320
FACE_SIZE: Size = (96, 96)


@dataclass(frozen=True)
class Preparation:
    """What was done to the training images, and so is done to every later one.

    The face is found by the detector if `crop_faces`, or lies in `box`. The `aligner` refines that.
    `placed_by` names what placed the training faces, which a later photo may have to bring along.
    The crop is widened by `margin` of its side, on every side.
    """

    width: int
    height: int
    color: bool = False
    crop_faces: bool = False
    value_range: ValueRange = EIGHT_BIT
    box: PixelBox | None = None
    aligner: Aligner | None = None
    placed_by: str | None = None
    margin: float = 0.0

    @property
    def size(self) -> Size:
        return self.width, self.height

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of one image's array."""
        return (self.height, self.width, 3) if self.color else (self.height, self.width)

    @property
    def places_faces(self) -> bool:
        """Whether an image is a part of its photo."""
        return self.crop_faces or self.box is not None or self.aligner is not None

    def finish(self, picture: Array, value_range: ValueRange) -> Array:
        """A picture that has its size already, in this colour mode and value range."""
        if self.color and picture.ndim == 2:
            picture = np.dstack([picture] * 3)
        return rescaled(picture, value_range, self.value_range)

    def apply(self, picture: Array, value_range: ValueRange) -> Array:
        """One whole (h, w) or (h, w, 3) picture as an array of `shape`."""
        return self.finish(fitted(self.decoloured(picture), self.size), value_range)

    def decoloured(self, picture: Array) -> Array:
        """The picture in grey, unless colour is kept."""
        return grey(picture) if picture.ndim == 3 and not self.color else picture

    def summary(self) -> dict[str, Any]:
        """The fields as JSON, with the number of photos that taught the aligner in its place."""
        plain = {name: value for name, value in vars(self).items() if name != "aligner"}
        return {**plain, "aligned_on": self.aligner and self.aligner.learned_from}

    def __str__(self) -> str:
        faces = " face crops" if self.crop_faces or self.box else ""
        margin = f" with a margin of {self.margin:g}" if self.margin else ""
        aligned = ", aligned" if self.aligner else ""
        mode = "colour" if self.color else "grey"
        return f"{size_text(self.size)} {mode}{faces}{margin}{aligned}"
