"""Finding faces in photos, with the LBP cascade that scikit-image ships."""

from functools import cache
from typing import Any

import numpy as np
from PIL import Image

from eigenfaces.data.levels import ValueRange, to_8_bit
from eigenfaces.data.preparation import Box, grey
from eigenfaces.support.arrays import Array, Matrix

# Each search: the side of a square as large as the scaled photo, and the face sizes looked for.
_MAIN_SEARCH = (280, 36, 280)
_SMALL_FACE_SEARCHES = ((560, 36, 71), (1120, 36, 71))
_TILTS = (15, 30)
# Faces this many times smaller than all those found are slow to seek, and not the photo's subject.
_BYSTANDER_RATIO = 3
# A real face fires many overlapping windows, and clutter only a few.
_VOTES_FOR_THE_MAIN_FACE = 6
_VOTES_FOR_ANOTHER_FACE = 12
_BORDER = 0.1


@cache
def _cascade() -> Any:
    from skimage.data import lbp_frontal_face_cascade_filename
    from skimage.feature import Cascade

    return Cascade(lbp_frontal_face_cascade_filename())


def find_faces(picture: Array, value_range: ValueRange, every_face: bool = False) -> list[Box]:
    """The faces of an (h, w) or (h, w, 3) photo, the clearest first.

    With `every_face` the search goes on to smaller ones, and they come from left to right.
    """
    photo = Image.fromarray(to_8_bit(grey(picture) if picture.ndim == 3 else picture, value_range))
    side = np.sqrt(photo.width * photo.height)
    # A face smaller than the cascade's window cannot be found by enlarging it.
    smaller = [search for search in _SMALL_FACE_SEARCHES if search[0] <= 1.5 * side]
    windows = _windows(photo, _MAIN_SEARCH)

    def look(*more: Matrix) -> list[tuple[int, Matrix]]:
        nonlocal windows
        windows = np.vstack([windows, *more])
        return _convincing(_agreed(windows))

    faces = look()
    while every_face and smaller:
        scaled_side, _, largest = smaller[0]
        smallest_found = min((window[2] for _, window in faces), default=0)
        if smallest_found / side > _BYSTANDER_RATIO * largest / scaled_side:
            break
        faces = look(_windows(photo, smaller.pop(0)))
    for tilt in _TILTS:
        faces = faces or look(*(_windows(photo, _MAIN_SEARCH, way * tilt) for way in (1, -1)))
    faces = faces or look(*(_windows(photo, search) for search in smaller))
    faces.sort(key=lambda face: -face[0] * face[1][2] ** 2)
    boxes = [_box(window, photo) for _, window in faces]
    return sorted(boxes) if every_face else boxes


def _convincing(faces: list[tuple[int, Matrix]]) -> list[tuple[int, Matrix]]:
    if not faces or faces[0][0] < _VOTES_FOR_THE_MAIN_FACE:
        return []
    return [faces[0], *(face for face in faces[1:] if face[0] >= _VOTES_FOR_ANOTHER_FACE)]


def _windows(photo: Image.Image, search: tuple[int, int, int], tilt: int = 0) -> Matrix:
    """The centre x, centre y and side of each window that fires, as (m, 3) in photo pixels."""
    side, smallest, largest = search
    scale = side / np.sqrt(photo.width * photo.height)
    size = np.clip(np.rint(np.multiply(photo.size, scale)), 1, 8 * side).astype(int)
    scaled = photo.resize((int(size[0]), int(size[1]))).rotate(tilt, Image.Resampling.BILINEAR)
    # The border lets a window reach past a face that fills the picture.
    border = int(_BORDER * _MAIN_SEARCH[0])
    padded = np.pad(np.asarray(scaled), border, mode="edge")
    found = []
    for flip in (1, -1):
        # No overlap scores above 1, so this asks for the windows ungrouped.
        for window in _cascade().detect_multi_scale(
            padded[:, ::flip], 1.1, 1, (smallest, smallest), (largest, largest), 1, 2.0
        ):
            half = window["width"] / 2
            x = window["c"] + half - padded.shape[1] / 2
            y = window["r"] + half - padded.shape[0] / 2
            centre = complex(flip * x, y) * np.exp(1j * np.radians(tilt))
            found.append((centre.real, centre.imag, 2 * half))
    windows: Matrix = np.reshape(found, (-1, 3)) / scale + (photo.width / 2, photo.height / 2, 0)
    return windows


def _agreed(windows: Matrix) -> list[tuple[int, Matrix]]:
    """Groups of like windows, each as its number of votes and its mean, most votes first."""
    faces = []
    while len(windows):
        sides = windows[:, 2]
        apart = np.abs(windows[:, None, :2] - windows[None, :, :2]).max(axis=2)
        alike = (apart < 0.2 * sides) & (np.abs(np.log(sides[:, None] / sides)) < 0.35)
        group = alike[np.argmax(alike.sum(axis=1))]
        face = windows[group].mean(axis=0)
        faces.append((int(group.sum()), face))
        inside = np.abs(windows[:, :2] - face[:2]).max(axis=1) < np.maximum(sides, face[2]) / 2
        windows = windows[~(group | inside)]
    return faces


def _box(window: Matrix, photo: Image.Image) -> Box:
    x, y, reach = float(window[0]), float(window[1]), float(window[2]) / 2
    width, height = photo.size
    return Box((x - reach) / width, (y - reach) / height, (x + reach) / width, (y + reach) / height)
