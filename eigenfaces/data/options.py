"""The choices that a user can make about loading. A new one is a field here, and its flag."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

from eigenfaces.errors import EigenfacesError
from eigenfaces.framing.crops import Framing
from eigenfaces.framing.locators import LOCATORS
from eigenfaces.imaging.geometry import Size, parse_box, parse_margin
from eigenfaces.imaging.levels import ValueRange, inverted
from eigenfaces.support.arguments import require_type
from eigenfaces.support.arrays import Array
from eigenfaces.support.files import PathLike

_HINTS = {
    "labels": " Give labels that are in memory with their images, as the pair (images, labels).",
    "eyes": " Save the points to a file first.",
    "landmarks": " Save the points to a file first.",
}


@dataclass(frozen=True)
class LoadOptions:
    """How a source is read and prepared. `load` takes the same as keywords.

    Every option is off by default.

    Args:
        size: the working size, as `"92x112"` or (width, height). By default the commonest size,
            with large photos scaled down to 320 pixels on the longer side, and 96x96 for faces.
        color: keep RGB, in place of grey.
        crop_faces: keep only the clearest face of each photo, or with False take every image as it
            is. By default `train`, `evaluate`, `find_groups` and `write_report` look for faces if
            the images are ordinary photos, and all else takes them whole.
        exclude: a glob, or several, of the files and folders to leave out.
        strict: fail on an unreadable file, in place of listing it in `skipped`.
        label_pattern: a regular expression whose first group finds the label in each name.
        labels: the path of a file of labels.
        variable: the images' variable, in a file that holds several.
        shape: the size of the images in rows of pixels, as `size`, where they are not square.
        encoding: of a text file, or of the names in a zip, if it is not Unicode.
        every_face: with `crop_faces`, keep all the faces of a photo.
        invert: take the negative of each image.
        transpose: mirror each image in its diagonal.
        box: where the face lies in every photo, as (x, y, width, height) in pixels.
        eyes: the path of a table of each photo's name and pupils, by which its face is cut out.
        align: refine each face's place, size and tilt, by learning from the training photos.
        margin: widen each face's crop by this share of its side, on every side.
        landmarks: a folder of `.tem` or `.pts` files named as the photos, or one table of x and y
            columns. The points place each face, and tell which parts of two faces correspond.
        every: of a video or an animation, take every Nth frame.

    >>> eigenfaces.fit("digits", 5, options=LoadOptions(size="16x16", invert=True))
    Model(16x16 grey, 5 components)
    """

    size: str | Size | None = None
    color: bool = False
    crop_faces: bool | None = None
    exclude: str | Sequence[str] = ()
    strict: bool = False
    label_pattern: str | None = None
    labels: PathLike | None = None
    variable: str | None = None
    shape: str | Size | None = None
    encoding: str | None = None
    every_face: bool = False
    invert: bool = False
    transpose: bool = False
    box: str | Sequence[float] | None = None
    eyes: PathLike | None = None
    align: bool = False
    margin: float | None = None
    landmarks: PathLike | None = None
    every: int = 1

    def __post_init__(self) -> None:
        globs = self.exclude if isinstance(self.exclude, Iterable | None) else [self.exclude]
        globs = [globs] if isinstance(globs, str) else globs or ()
        object.__setattr__(self, "exclude", tuple(map(str, globs)))
        for option in fields(self):
            hint = _HINTS.get(option.name, "")
            require_type(option.name, getattr(self, option.name), option.type, hint)
        if self.every < 1:
            raise EigenfacesError(f"`every=` must be a whole number from 1; got {self.every!r}.")
        if self.box is not None:
            object.__setattr__(self, "box", parse_box(self.box))
        if self.margin is not None:
            object.__setattr__(self, "margin", parse_margin(self.margin))
        told = (self.box, self.eyes, self.landmarks)
        if bool(self.crop_faces) + sum(place is not None for place in told) > 1:
            raise EigenfacesError(
                "give only one of `crop_faces=True`, `box=`, `eyes=` and `landmarks=`."
            )

    @property
    def placed_by(self) -> str | None:
        """The name of the option that says where the faces are, if one is given."""
        return next((name for name in LOCATORS if getattr(self, name) not in (None, False)), None)

    @property
    def face_files(self) -> dict[str, Any]:
        """That option and its value, if it names a file about the photos."""
        name = self.placed_by
        return {name: getattr(self, name)} if name and LOCATORS[name].needs_file else {}


def locator_name(options: LoadOptions, framing: Framing) -> str | None:
    """What locates a source's faces: its own pupils, landmarks or box, or else the framing."""
    if options.placed_by not in (None, "crop_faces"):
        return options.placed_by
    if framing.box is not None:
        return "box"
    return "crop_faces" if framing.crop_faces else None


def without_locator(options: LoadOptions) -> LoadOptions:
    return replace(options, **{name: getattr(LoadOptions, name) for name in LOCATORS})


def with_keywords(options: LoadOptions | None, **keywords: Any) -> LoadOptions:
    """The options, with those of a function's own keywords that were given."""
    given = {name: value for name, value in keywords.items() if value is not None}
    return replace(options or LoadOptions(), **given)


def corrected(picture: Array, value_range: ValueRange, options: LoadOptions) -> Array:
    """A picture that was stored transposed, or as a negative, the right way round."""
    picture = picture.swapaxes(0, 1) if options.transpose else picture
    return inverted(picture, value_range) if options.invert else picture


def corrected_size(size: Size, options: LoadOptions) -> Size:
    """The size that a picture has once it is `corrected`, and so also that which it had before."""
    return (size[1], size[0]) if options.transpose else size
