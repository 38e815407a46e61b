"""Finding the faces in a photo: large and upright ones first, then smaller or tilted ones.

`scanning` explains votes, certain faces and second looks. If the best face has few votes, the photo
may lie on its side or upside down.
"""

import math
from collections.abc import Iterator

import numpy as np
from PIL import Image

from eigenfaces.framing.cascade import WINDOW, Cascade
from eigenfaces.framing.placement import Photo, Placement
from eigenfaces.framing.scanning import (
    BORDER,
    SIZE_STEP,
    TURNED,
    UPRIGHT,
    VOTES_FOR_CERTAINTY,
    Detection,
    Poses,
    grouped,
    scan,
    second_look,
)
from eigenfaces.imaging.geometry import Size
from eigenfaces.imaging.levels import to_8_bit
from eigenfaces.imaging.resampling import grey
from eigenfaces.support.arrays import Vector

_NO_FACE = Detection(0, 0, 0, 0, 0)
_TILTED = Poses(tilts=(30, -30), widening=1)
_QUARTER_TURNS = (90, 180, 270)

# Sizes are searched in bands, each down to faces of this share of the photo's side.
_BAND_ENDS = (1 / 5, 1 / 8, 1 / 16, 1 / 32, 1 / 48)
_BANDS_BEFORE_OTHER_POSES = 2
# Faces this many times smaller than one that was found are not the photo's subject.
_SUBJECT_RATIO = 2.3
# Bystanders this many times smaller than the smallest face found are too slow to seek, unless
# they have this many of the photo's own pixels a side, which is enough to recognise them by.
_BYSTANDER_RATIO = 3
_RECOGNISABLE_SIDE = 64
# The people of a group photo differ in size by less than this.
_GROUP_RATIO = 1.6

_VOTES_FOR_THE_ONLY_FACE = 9
# Small windows are so many that some fire by chance, so their votes count this much less.
_SMALL_FACE_HANDICAP = 3

# Clutter seldom gets so many votes from upright windows, so such a face shows which way is up.
_VOTES_FOR_THE_WAY_UP = 24
# Beside a certain face, other turns get only a glance, at every so many sizes.
_GLANCE_STRIDE = 3
_LEAST_VOTES_AT_A_GLANCE = 4
# After a second look, a face in another turn needs these votes, and this many times the upright's.
_VOTES_TO_TURN, _LEAD_TO_TURN = 40, 1.5


def find_faces(photo: Photo, cascade: Cascade, every_face: bool = False) -> list[Placement]:
    """The faces of a photo, the clearest first.

    With `every_face` the search goes on to smaller ones, and they come from left to right. Among
    close frames of a clip, it leaves out the slow scan for turned heads beside the faces found.
    """
    greys = grey(photo.picture) if photo.picture.ndim == 3 else photo.picture
    is_brief = photo.has_near_neighbours
    image = Image.fromarray(to_8_bit(greys, photo.value_range))
    scale = photo.size[0] / image.width
    search = _Search(cascade, image, every_face, _RECOGNISABLE_SIDE / scale)
    faces = search.run(is_brief)
    if degrees := _turn_that_rights(cascade, image, search):
        righted = image.rotate(degrees, expand=True)
        found = _Search(cascade, righted, every_face, _RECOGNISABLE_SIDE / scale).run(is_brief)
        faces = [_turned_back(face, degrees, righted.size, image.size) for face in found] or faces
    if every_face:
        faces.sort(key=lambda face: face.x)
    else:
        faces.sort(key=lambda face: face.votes * face.side**2, reverse=True)
    return [
        Placement(x * scale, y * scale, side * scale, side * scale, tilt, photo.size)
        for _, x, y, side, tilt in faces
    ]


def _turn_that_rights(cascade: Cascade, image: Image.Image, upright: "_Search") -> int:
    """The quarter turns, in degrees anticlockwise, after which a face is clearly better; or 0."""
    bands = list(_size_bands(image.size))[:_BANDS_BEFORE_OTHER_POSES]
    if upright.clearest.votes >= _VOTES_FOR_THE_WAY_UP or not bands:
        return 0
    stride, votes_needed = _GLANCE_STRIDE, _VOTES_TO_TURN
    if not _certain(upright.faces):
        stride, votes_needed = 1, VOTES_FOR_CERTAINTY
    elif upright.faces[0].side >= bands[0].min():
        bands = bands[:1]
    sides = np.concatenate(bands)[stride // 2 :: stride]
    if not len(sides):
        return 0
    # A square keeps its corners in every turn.
    square = image.crop((0, 0, max(image.size), max(image.size)))
    windows = scan(cascade, square, sides, Poses(_QUARTER_TURNS, widening=1))
    by_turn = (grouped(windows[windows[:, 3] == turn]) for turn in _QUARTER_TURNS)
    glimpse = max((face for faces in by_turn for face in faces), default=_NO_FACE)
    if glimpse.votes < max(_LEAST_VOTES_AT_A_GLANCE, upright.clearest.votes / stride):
        return 0
    votes = second_look(cascade, image, glimpse).votes
    if votes < votes_needed:
        return 0
    rivals = [second_look(cascade, image, face).votes for face in upright.faces[:1]]
    return round(glimpse.tilt) if votes >= _LEAD_TO_TURN * max(rivals, default=0) else 0


def _turned_back(face: Detection, degrees: int, righted: Size, size: Size) -> Detection:
    """A face of the righted photo, in the photo as it is."""
    offset = complex(face.x, face.y) - complex(*righted) / 2
    centre = complex(*size) / 2 + offset * 1j ** (degrees // 90)
    return face._replace(x=centre.real, y=centre.imag, tilt=face.tilt + degrees)


class _Search:
    """The search of one photo.

    A scan adds to the certain faces and never moves one, so `every_face` places them alike.
    `clearest` is the upright face with the most votes before any second look.
    """

    def __init__(
        self, cascade: Cascade, image: Image.Image, every_face: bool, recognisable_side: float
    ) -> None:
        self.clearest = _NO_FACE
        self._recognisable_side = recognisable_side
        self._cascade = cascade
        self._image = image
        self._every_face = every_face
        self._bands = list(_size_bands(image.size))
        self.faces: list[Detection] = []
        # Upright windows are grouped anew after each band, which gives many faces again.
        self._second_looks: dict[Detection, Detection] = {}

    def run(self, is_brief: bool) -> list[Detection]:
        upright_windows = np.empty((0, 4))
        for bands_done, band in enumerate(self._bands, 1):
            sides = band[band >= self._least_side_to_seek()]
            if not len(sides):
                break
            # A face between two bands has votes in both.
            upright_windows = np.vstack(
                [upright_windows, scan(self._cascade, self._image, sides, UPRIGHT)]
            )
            candidates = grouped(upright_windows)
            self.clearest = max([self.clearest, *candidates])
            self._add(candidates)
            if bands_done == _BANDS_BEFORE_OTHER_POSES:
                self._seek_a_first_face_in_other_poses(np.concatenate(self._bands[:bands_done]))
        if self._every_face and _certain(self.faces) and not is_brief:
            self._seek_turned_heads_in_the_group()
        return self.faces

    def _seek_a_first_face_in_other_poses(self, sides: Vector) -> None:
        for poses in (TURNED, _TILTED):
            if not _certain(self.faces):
                self._add(grouped(scan(self._cascade, self._image, sides, poses)))

    def _seek_turned_heads_in_the_group(self) -> None:
        all_sides = np.concatenate(self._bands)
        likely_sides = all_sides[all_sides >= self._least_likely_side()]
        self._add(grouped(scan(self._cascade, self._image, likely_sides, TURNED)))

    def _add(self, candidates: list[Detection]) -> None:
        """Take the certain faces among them, then give the doubtful ones a second look."""
        self.faces = _suppress_overlaps(_certain(self.faces), _certain(candidates), self.faces)
        least_likely_side = self._least_likely_side()
        for candidate in candidates:
            certain = _certain(self.faces)
            if certain and not self._every_face:
                return
            handicap = 1 if candidate.side >= least_likely_side else _SMALL_FACE_HANDICAP
            if candidate.votes < handicap or any(map(candidate.overlaps, certain)):
                continue
            if candidate not in self._second_looks:
                self._second_looks[candidate] = second_look(self._cascade, self._image, candidate)
            face = self._second_looks[candidate]
            face = face._replace(votes=face.votes // handicap)
            self.faces = _suppress_overlaps(certain, [face, *self.faces])

    def _least_side_to_seek(self) -> float:
        """How small a face is still worth seeking."""
        if not self.faces:
            return 0
        bystander_side = min(face.side for face in self.faces) / _BYSTANDER_RATIO
        if self._every_face:
            return min(bystander_side, self._recognisable_side)
        if not _certain(self.faces):
            return bystander_side
        subject = self.faces[0]
        return subject.side / _SUBJECT_RATIO

    def _least_likely_side(self) -> float:
        """From which size a face is likely to be one of the photo's subjects."""
        if certain := _certain(self.faces):
            return min(face.side for face in certain) / _GROUP_RATIO
        largest_sides = self._bands[0]
        return float(largest_sides.min())


def _certain(faces: list[Detection]) -> list[Detection]:
    return [face for face in faces if face.is_certain]


def _size_bands(size: Size) -> Iterator[Vector]:
    """The sides of the faces in each band, from large to small."""
    width, height = size
    photo_side = math.sqrt(width * height)
    # A face much smaller than the window cannot be found by enlarging it.
    least_findable = min(WINDOW, photo_side / 2)
    largest = min(width, height) * (1 + BORDER / WINDOW)
    for share in _BAND_ENDS:
        smallest = max(share * photo_side, least_findable)
        level_count = math.floor(math.log(largest / smallest, SIZE_STEP)) + 1
        if level_count > 0:
            yield largest / SIZE_STEP ** np.arange(level_count)
            largest /= SIZE_STEP**level_count


def _suppress_overlaps(*ranks: list[Detection]) -> list[Detection]:
    """Non-maximum suppression, in which an earlier list wins, and within a list more votes.

    Only the first face kept may be less than certain.
    """
    kept: list[Detection] = []
    for rank in ranks:
        for face in sorted(rank, reverse=True):
            votes_needed = VOTES_FOR_CERTAINTY if kept else _VOTES_FOR_THE_ONLY_FACE
            if face.votes >= votes_needed and not any(map(face.overlaps, kept)):
                kept.append(face)
    return kept
