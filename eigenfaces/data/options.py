"""The choices that a user can make about loading."""

from dataclasses import dataclass

from eigenfaces.data.preparation import Size
from eigenfaces.support.files import PathLike


@dataclass(frozen=True)
class LoadOptions:
    """See `load`. `every_face` keeps all the faces of a photo, not only the largest."""

    size: str | Size | None = None
    color: bool = False
    crop_faces: bool = False
    exclude: tuple[str, ...] = ()
    strict: bool = False
    label_pattern: str | None = None
    labels: PathLike | None = None
    variable: str | None = None
    shape: str | Size | None = None
    encoding: str | None = None
    every_face: bool = False
