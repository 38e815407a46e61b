"""The landmarks of a set of photos: checking them, and placing each face by its own."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from functools import cache
from pathlib import Path

import numpy as np

from eigenfaces.errors import EigenfacesError, some_of, warn
from eigenfaces.framing.eyes import around_pupils
from eigenfaces.framing.landmark_files import Reading, landmarks_in
from eigenfaces.framing.locators import Photo
from eigenfaces.framing.placement import Placement
from eigenfaces.imaging.geometry import Size
from eigenfaces.support.arrays import Array
from eigenfaces.text.names import IMAGE_SUFFIX, NameLookup

_Eyes = tuple[list[int], list[int]]

# By the number of points: those around each pupil, in iBUG's, MUCT's, Stasm's and WFLW's schemes.
_EYES: dict[int, _Eyes] = {
    68: (list(range(36, 42)), list(range(42, 48))),
    76: ([31], [36]),
    77: ([38], [39]),
    98: ([96], [97]),
}
# WebMorph's, Psychomorph's and CelebA's schemes start with the pupils.
_FIRST_TWO: _Eyes = ([0], [1])
_LEAST_POINTS = 3
_PIXELS_OF_SLACK = 1
# The side of a crop with no pupils to go by, over the points' root mean square radius.
_SIDE_OVER_RADIUS = 3
# A crop that is not turned at all would be cut at whole pixels, beside its points.
_LEAST_TURN = 1e-6


class Landmarks:
    """The points in a folder or a table. Called with a photo, it places the face."""

    def __init__(self, path: Path, encoding: str | None) -> None:
        self._path = path
        self._readings = NameLookup[Reading](
            (name, cache(read)) for name, read in landmarks_in(path, encoding)
        )

    def _find(self, name: str) -> list[Reading]:
        return self._readings.find(IMAGE_SUFFIX.sub("", name))

    def lists(self, name: str) -> bool:
        return bool(self._find(name))

    def points_of(self, name: str) -> Array:
        """(m,) x + iy in the photo's pixels. MUCT and OpenFace put a hidden point at 0, 0."""
        found = self._find(name)
        if len(found) != 1:
            problem = "several sets of" if found else "no"
            raise EigenfacesError(f"{self._path} has {problem} landmarks for {name}.")
        points = found[0]()
        return np.where(points == 0, np.nan, points)

    def check(self, photos: Mapping[str, Size]) -> None:
        """Name every photo whose points are missing, unlike the others', or off the photo."""
        self._refuse("has no landmarks for", [name for name in photos if not self.lists(name)])
        points = {name: self.points_of(name) for name in photos}
        sharing = defaultdict(list)
        for name in photos:
            sharing[self._find(name)[0]].append(name)
        shared = [name for names in sharing.values() if len(names) > 1 for name in names]
        self._refuse("has one set of landmarks for several photos:", shared)

        for usual, _ in Counter(map(len, points.values())).most_common(1):
            odd = [f"{name} ({len(own)})" for name, own in points.items() if len(own) != usual]
            self._refuse(f"has {usual} points for most photos, but not for", odd)
        known = {name: own[~np.isnan(own)] for name, own in points.items()}
        too_few = [name for name, own in known.items() if len(set(own)) < _LEAST_POINTS]
        self._refuse(f"has fewer than {_LEAST_POINTS} distinct points for", too_few)
        off = [name for name, own in known.items() if not _are_on_photo(own, photos[name])]
        self._refuse("has points that lie off the photo for", off)
        tiny = [name for name, own in known.items() if np.abs(own).max() < 2]
        self._refuse("has fractions in place of pixels for", tiny)
        if hidden := [name for name in photos if len(known[name]) < len(points[name])]:
            warn(f"some landmarks of {some_of(hidden)} are empty or at 0, 0, and are not used.")

    def _refuse(self, fault: str, names: list[str]) -> None:
        if names:
            raise EigenfacesError(
                f"{self._path} {fault} {some_of(names, 10)}. Each photo needs the same points, in "
                "pixels from its top left, under its own name. `exclude=` leaves photos out."
            )

    def __call__(self, photo: Photo) -> list[Placement]:
        points = self.points_of(photo.name)
        known = points[~np.isnan(points)]
        centre, radius = complex(known.mean()), float(known.std())
        side = _SIDE_OVER_RADIUS * radius
        placement = Placement(centre.real, centre.imag, side, side, 0, photo.size)
        for eyes in (_EYES.get(len(points), _FIRST_TWO), _FIRST_TWO):
            first, second = (complex(points[eye].mean()) for eye in eyes)
            if pupils := _as_pupils(first, second, centre, radius):
                placement = around_pupils(*pupils, photo.size)
                break
        return [placement._replace(angle=placement.angle or _LEAST_TURN)]


def _are_on_photo(points: Array, size: Size) -> bool:
    places = np.column_stack([points.real, points.imag])
    return bool(np.all((places >= -_PIXELS_OF_SLACK) & (places <= np.add(size, _PIXELS_OF_SLACK))))


def _as_pupils(
    first: complex, second: complex, centre: complex, radius: float
) -> tuple[complex, complex] | None:
    """As left and right, if they lie as pupils do in a face of that centre and radius."""
    if not 0.5 * radius < abs(second - first) < 2.2 * radius:
        return None
    # The centre, in the frame in which the two lie at -0.5 and 0.5.
    offset = (centre - (first + second) / 2) / (second - first)
    if abs(offset.real) > 0.4 or abs(offset.imag) > 1:
        return None
    is_turned_over = offset.imag < 0 if abs(offset.imag) > 0.2 else second.real < first.real
    return (second, first) if is_turned_over else (first, second)
