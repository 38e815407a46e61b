"""The table of ways to place a face, and which of them a photo gets."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from eigenfaces.data.options import LoadOptions
from eigenfaces.data.preparation import Preparation
from eigenfaces.errors import warn
from eigenfaces.framing.locators import Locator, by_detector, in_box, whole_photo
from eigenfaces.imaging.geometry import parse_box

if TYPE_CHECKING:
    from eigenfaces.framing.eyes import EyeTable
    from eigenfaces.framing.landmarks import Landmarks


class Placing(NamedTuple):
    """One way.

    Attributes:
        words: what a message calls it.
        locator: makes the function that finds the faces of a photo.
        listing: for a way that takes a file about the photos: reads that file, to tell whether it
            lists a name.
    """

    words: str
    locator: Callable[[Preparation, LoadOptions], Locator]
    listing: Callable[[LoadOptions], Callable[[str], bool]] | None = None

    @property
    def is_kept(self) -> bool:
        """Whether a model holds all that it takes, so a later photo need not bring anything."""
        return self.listing is None


def eye_table(options: LoadOptions) -> "EyeTable":
    from eigenfaces.framing.eyes import EyeTable

    return EyeTable(Path(options.eyes or ""), options.encoding)


def _landmarks(options: LoadOptions) -> "Landmarks":
    from eigenfaces.framing.landmarks import Landmarks

    return Landmarks(Path(options.landmarks or "").expanduser(), options.encoding)


def _by_eyes(preparation: Preparation, options: LoadOptions) -> Locator:
    table = eye_table(options)
    return lambda photo: table.placements(photo.name, photo.size)


def _in_box(preparation: Preparation, options: LoadOptions) -> Locator:
    return in_box(parse_box(options.box or preparation.box or ()))


def _by_detector(preparation: Preparation, options: LoadOptions) -> Locator:
    return by_detector(options.every_face)


DETECTOR = "crop_faces"
# Each under the name of its field in `LoadOptions`.
PLACINGS = {
    "eyes": Placing("`eyes=`", _by_eyes, lambda options: eye_table(options).lists),
    "landmarks": Placing(
        "`landmarks=`",
        lambda _, options: _landmarks(options),
        lambda options: _landmarks(options).lists,
    ),
    "box": Placing("`box=`", _in_box),
    DETECTOR: Placing("the face detector", _by_detector),
}


def placing_asked(options: LoadOptions) -> str | None:
    return next((name for name in PLACINGS if getattr(options, name) not in (None, False)), None)


def placing_files(options: LoadOptions) -> dict[str, Any]:
    """The option that names a file about the photos, with its value, if there is one."""
    name = placing_asked(options)
    return {} if name is None or PLACINGS[name].is_kept else {name: getattr(options, name)}


def without_placing(options: LoadOptions) -> LoadOptions:
    return replace(options, **{name: getattr(LoadOptions, name) for name in PLACINGS})


def placing_for(preparation: Preparation, options: LoadOptions) -> str | None:
    """What the options tell of where the faces are, or else what the preparation does."""
    asked = placing_asked(options)
    if asked not in (None, DETECTOR):
        return asked
    if preparation.box is not None:
        return "box"
    return DETECTOR if preparation.crop_faces else None


def locator_for(preparation: Preparation, options: LoadOptions) -> Locator | None:
    """None takes a picture as it is."""
    if name := placing_for(preparation, options):
        return PLACINGS[name].locator(preparation, options)
    return whole_photo if options.align or preparation.aligner else None


def warn_if_placed_otherwise(source: str, used: str | None, training: Preparation) -> None:
    """Two ways frame a face differently, and that changes every score and distance."""
    if training.placed_by in (None, used):
        return
    wanted = PLACINGS[training.placed_by or ""]
    these = f"by {PLACINGS[used].words}" if used else "not at all"
    way_out = (
        "Give the photos as they are" if wanted.is_kept else f"Give {wanted.words} for each of them"
    )
    warn(
        f"the training faces were placed by {wanted.words}, but those of {source} {these}, so "
        f"their scores and distances may be far off. {way_out}, or train again in their way."
    )
