"""The ways to locate a face: by its pupils, by landmarks, in a fixed box, or by the detector."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from eigenfaces.errors import EigenfacesError
from eigenfaces.framing.cascade import load_cascade
from eigenfaces.framing.detection import find_faces
from eigenfaces.framing.eyes import EyeTable
from eigenfaces.framing.landmarks import Landmarks
from eigenfaces.framing.placement import Photo, Placement
from eigenfaces.imaging.geometry import PixelBox, size_text
from eigenfaces.support.files import PathLike


class Locator(NamedTuple):
    """What locates the faces of one source.

    Attributes:
        locate: gives the faces of a photo, the clearest first.
        is_slow: it searches, so the photos are worth sharing among processes.
        lists: whether its file has an entry for the photo of a name.
        landmarks: the points of each face, if it knows them.
    """

    locate: Callable[[Photo], list[Placement]]
    is_slow: bool = False
    lists: Callable[[str], bool] = lambda name: True
    landmarks: Landmarks | None = None


def _by_eyes(eyes: PathLike, *, encoding: str | None, **_: object) -> Locator:
    table = EyeTable(Path(eyes), encoding)
    return Locator(lambda photo: table.placements(photo.name, photo.size), lists=table.lists)


def _by_landmarks(path: PathLike, *, encoding: str | None, **_: object) -> Locator:
    landmarks = Landmarks(Path(path).expanduser(), encoding)
    return Locator(landmarks, lists=landmarks.lists, landmarks=landmarks)


def _in_box(box: PixelBox, **_: object) -> Locator:
    def locate(photo: Photo) -> list[Placement]:
        placement = Placement.upright(*box, photo.size)
        if not (0 <= placement.x < photo.size[0] and 0 <= placement.y < photo.size[1]):
            raise EigenfacesError(
                f"the box {','.join(f'{value:g}' for value in box)} lies mostly outside "
                f"{photo.name}, which is {size_text(photo.size)}. `box=` is X,Y,W,H in pixels."
            )
        return [placement]

    return Locator(locate)


def _by_detector(crop_faces: bool, *, every_face: bool, **_: object) -> Locator:
    # Loaded here, it is not loaded again by each process that searches.
    cascade = load_cascade()
    return Locator(lambda photo: find_faces(photo, cascade, every_face), is_slow=True)


class Way(NamedTuple):
    """A row of `LOCATORS`.

    Attributes:
        words: what a message calls it.
        locator: takes its option's value, and the keywords `encoding` and `every_face`.
        needs_file: a model cannot hold what it takes, so later photos have to bring their own.
    """

    words: str
    locator: Callable[..., Locator]
    needs_file: bool = False


# Each under the name of its option.
LOCATORS = {
    "eyes": Way("`eyes=`", _by_eyes, needs_file=True),
    "landmarks": Way("`landmarks=`", _by_landmarks, needs_file=True),
    "box": Way("`box=`", _in_box),
    "crop_faces": Way("the face detector", _by_detector),
}

# For images that are only aligned.
WHOLE_PHOTO = Locator(lambda photo: [Placement.upright(0, 0, *photo.size, photo.size)])
