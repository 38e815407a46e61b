"""Telling what a set's images are, from a sample of them. That decides how they are framed.

    photos   most hold a face that is a small part of the picture    the face is cut out
    ink      most are marks on a plain ground, with no face          see `ink`
    crops    neither                                                 they stay as they are

A later, wider photo is cut as the crops are, if they show faces.
"""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from PIL import Image

from eigenfaces.framing.cascade import WINDOW, load_cascade
from eigenfaces.framing.detection import find_faces
from eigenfaces.framing.ink import are_ink
from eigenfaces.framing.placement import Photo, Placement, cut_out
from eigenfaces.framing.scanning import SIZE_STEP, UPRIGHT, Detection, grouped, scan
from eigenfaces.imaging.filters import stretched
from eigenfaces.imaging.geometry import Size
from eigenfaces.imaging.levels import to_8_bit
from eigenfaces.imaging.resampling import in_grey
from eigenfaces.support.arrays import Array

PHOTOS_TO_JUDGE_BY = 9
# In a picture with no side this long, a small face has too few pixels to be worth cutting out.
LEAST_PHOTO_SIDE = 5 * WINDOW
# Of a photo's longer side. A face that is wider fills it.
_SMALL_FACE = 0.62
_IMAGES_TO_JUDGE_BY = 25
# Whether a ground is plain shows at this size.
_INK_SIDE = 32
# A crop is scanned at this width, for faces from half as wide again down to half as wide.
_SCANNED_WIDTH = 72
_SIDES_IN_A_CROP = 1.5 * _SCANNED_WIDTH / SIZE_STEP ** np.arange(9)
_VOTES_IN_A_CROP, _VOTES_OF_A_CLEAR_FACE = 6, 12
# A photo is wider than the crops if its cut has less than this share of its area.
_WIDER = 0.6


class CropStyle(NamedTuple):
    """How a set's faces are cut, so that a wider photo can be cut alike.

    Attributes:
        x, y, side: of the square that the detector gives a face, in widths of the crop, and from
            its centre.
        source_size: that of the crops' files. A picture of that size is not searched.
    """

    x: float
    y: float
    side: float
    source_size: Size

    def locate(self, photo: Photo, every_face: bool) -> list[Placement]:
        """The cut around each face of a wider photo. Any other is taken whole."""
        whole = Placement.upright(0, 0, *photo.size, photo.size)
        if photo.size == self.source_size:
            return [whole]
        width, height = self.source_size
        faces, cuts = find_faces(photo, load_cascade(), every_face), []
        for face in faces:
            cut = face.moved(-complex(self.x, self.y) / self.side, 1 / self.side)
            cuts.append(cut._replace(height=cut.width * height / width))
        is_wider = all(cut.width * cut.height < _WIDER * whole.width * whole.height for cut in cuts)
        return cuts if is_wider and any(_is_clear(photo, face) for face in faces) else [whole]


def are_photos(photos: Iterable[Photo], count: int) -> bool:
    """Whether most of `count` pictures hold a small face. It stops once that is settled."""
    votes = {True: 0, False: 0}
    for photo in photos:
        faces = find_faces(photo, load_cascade())
        is_small = bool(faces) and faces[0].width < _SMALL_FACE * max(photo.size)
        votes[is_small and _is_clear(photo, faces[0])] += 1
        if 2 * max(votes.values()) > count:
            break
    return votes[True] >= max(1, votes[False])


def are_marks(images: Array) -> bool:
    """Whether (n, h, w) images on the 0-1 scale are ink. A face on a plain ground is not."""
    sample = _some_of(images)
    if min(sample.shape[1:]) > _INK_SIDE:
        sample = stretched(sample, _INK_SIDE)
    return are_ink(sample) and not are_faces(images)


def are_faces(images: Array) -> bool:
    """Whether many of (n, h, w) images on the 0-1 scale are crops of faces from the front."""
    sample = _some_of(images, _IMAGES_TO_JUDGE_BY // 3)
    return 3 * sum(_face_filling(image) is not None for image in sample) > len(sample)


def crop_style_of(images: Array, source_size: Size) -> CropStyle | None:
    """Of (n, h, w) crops on the 0-1 scale. None if few of them show a face."""
    sample = _some_of(images)
    faces = [face[1:4] for face in map(_face_filling, sample) if face]
    if 6 * len(faces) < len(sample):
        return None
    x, y, side = np.median(faces, axis=0).tolist()
    return CropStyle(x, y, side, source_size)


def _is_clear(photo: Photo, face: Placement) -> bool:
    """The detector's best guess in a profile or a dark crop is often a small part, which fails."""
    picture = cut_out(photo.picture, face, (_SCANNED_WIDTH, _SCANNED_WIDTH))
    found = _face_filling(in_grey(picture[None], photo.value_range)[0])
    return found is not None and found.votes >= _VOTES_OF_A_CLEAR_FACE


def _some_of(images: Array, most: int = _IMAGES_TO_JUDGE_BY) -> Array:
    return images[:: math.ceil(len(images) / most)]


def _face_filling(image: Array) -> Detection | None:
    """The face that takes up most of an image, in its widths and from its centre."""
    if max(image.shape) > 2 * min(image.shape):
        return None
    size = _SCANNED_WIDTH, round(_SCANNED_WIDTH * image.shape[0] / image.shape[1])
    crop = np.asarray(Image.fromarray(to_8_bit(image, (0.0, 1.0))).resize(size))
    # The detector's square reaches past a tight crop.
    padded = Image.fromarray(np.pad(crop, _SCANNED_WIDTH // 3, "edge"))
    faces = grouped(scan(load_cascade(), padded, _SIDES_IN_A_CROP, UPRIGHT))
    if not faces or faces[0].votes < _VOTES_IN_A_CROP:
        return None
    votes, x, y, side, tilt = faces[0]
    x, y = (x - padded.width / 2) / _SCANNED_WIDTH, (y - padded.height / 2) / _SCANNED_WIDTH
    return Detection(votes, x, y, side / _SCANNED_WIDTH, tilt)
