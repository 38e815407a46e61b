"""The ways to find the face. Each is a function from a photo to its placements."""

from collections.abc import Callable, Mapping
from typing import NamedTuple, Protocol, runtime_checkable

from eigenfaces.errors import EigenfacesError
from eigenfaces.framing.placement import Placement
from eigenfaces.imaging.geometry import PixelBox, Size, size_text
from eigenfaces.imaging.levels import ValueRange
from eigenfaces.support.arrays import Array


class Photo(NamedTuple):
    """An (h, w) or (h, w, 3) picture, which may have been decoded at less than its full `size`.

    It `has_near_neighbours` if it is a frame of a clip, of which another is read an instant later.
    """

    name: str
    picture: Array
    value_range: ValueRange
    size: Size
    has_near_neighbours: bool = False


Locator = Callable[[Photo], list[Placement]]


@runtime_checkable
class HasLandmarks(Protocol):
    """A locator that also knows the points of each face."""

    def points_of(self, name: str) -> Array: ...

    def check(self, photos: Mapping[str, Size]) -> None: ...


def in_box(box: PixelBox) -> Locator:
    def locate(photo: Photo) -> list[Placement]:
        placement = Placement.upright(*box, photo.size)
        if not (0 <= placement.x < photo.size[0] and 0 <= placement.y < photo.size[1]):
            raise EigenfacesError(
                f"the box {','.join(f'{value:g}' for value in box)} lies mostly outside "
                f"{photo.name}, which is {size_text(photo.size)}. `box=` is X,Y,W,H in pixels."
            )
        return [placement]

    return locate


def by_detector(every_face: bool) -> Locator:
    from eigenfaces.framing.cascade import load_cascade
    from eigenfaces.framing.detection import find_faces

    # Loaded here, it is not loaded again by each process that searches.
    cascade = load_cascade()
    return lambda photo: find_faces(
        photo.picture,
        photo.value_range,
        photo.size,
        cascade,
        every_face,
        is_brief=photo.has_near_neighbours,
    )


def whole_photo(photo: Photo) -> list[Placement]:
    return [Placement.upright(0, 0, *photo.size, photo.size)]
