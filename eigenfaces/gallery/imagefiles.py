"""Images as files of their own."""

import math
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np
from PIL import Image

from eigenfaces.data.clipreader import ClipReader
from eigenfaces.data.formats.decode import quiet_pillow
from eigenfaces.data.imageset import ImageSet
from eigenfaces.data.options import LoadOptions, Transforms
from eigenfaces.data.readers import ArrayReader, FileReader
from eigenfaces.data.source import open_listing
from eigenfaces.errors import EigenfacesError
from eigenfaces.gallery.nametags import annotated
from eigenfaces.imaging.levels import EIGHT_BIT, to_8_bit
from eigenfaces.output.names import UniqueNames
from eigenfaces.recognition.identification import Identification
from eigenfaces.support.arrays import Array
from eigenfaces.support.files import PathLike, file_stem, replacing

_LEAST_ANIMATION_SIDE = 192
_SECONDS_A_FRAME = 0.08
_CAMERA_SUFFIXES = (".jpg", ".jpeg", ".heic", ".heif")


class ImageWriter:
    """Writes images under the images' own names, inside one folder, and never one over another."""

    def __init__(self, folder: PathLike, reserved: Iterable[str] = ()) -> None:
        """`reserved` are names that no image and no subfolder will get."""
        self.folder = Path(folder)
        self._names = UniqueNames(reserved)

    def write(self, name: str, picture: Array | Image.Image, as_jpeg: bool = False) -> Path:
        """Write an (h, w) or (h, w, 3) uint8 picture, and return its path."""
        path = self.claim(name, ".jpg" if as_jpeg else ".png")
        image = picture if isinstance(picture, Image.Image) else Image.fromarray(picture)
        with replacing(path, sync=False) as file:
            image.save(file, "JPEG" if as_jpeg else "PNG", quality=92, compress_level=3)
        return path

    def claim(self, name: str, suffix: str) -> Path:
        """The path for an image's name, which no later image will get."""
        return self.folder / f"{self._names.claim(name)}{suffix}"

    def write_all(self, images: ImageSet) -> list[Path]:
        """Write each image as PNG, and return the paths."""
        return list(map(self.write, _names_that_keep_classes_apart(images), images.to_8_bit()))


def _names_that_keep_classes_apart(images: ImageSet) -> Sequence[str]:
    """As file names, `Dr. A_1` and `Dr A_2` would show one person, so such classes get folders."""
    classes = list(images.classes)
    is_flat = not any("/" in name for name in images.names)
    if not is_flat or len(set(map(file_stem, classes))) == len(classes):
        return images.names
    pairs = zip(images.require_labels(), images.names, strict=True)
    return [f"{label.replace('/', '_')}/{name}" for label, name in pairs]


def write_animation(frames: Sequence[Array] | Array, path: PathLike) -> Path:
    """A GIF that plays uint8 frames forwards and backwards. Small frames are enlarged."""
    both_ways = [*frames, *frames[-2:0:-1]]
    return write_clip(both_ways, np.arange(len(both_ways)) * _SECONDS_A_FRAME, path)


def write_clip(
    frames: Sequence[Array] | Array, times: Sequence[float] | Array, path: PathLike
) -> Path:
    """A GIF that shows each uint8 frame at its time, in seconds. Small frames are enlarged."""
    zoom = math.ceil(_LEAST_ANIMATION_SIDE / max(frames[0].shape[:2]))
    first, *rest = (Image.fromarray(frame.repeat(zoom, 0).repeat(zoom, 1)) for frame in frames)
    # A GIF counts in hundredths of a second, and viewers slow a frame of less than two down.
    steps = (10 * np.diff(np.rint(np.multiply(times, 100))).clip(min=2)).astype(int).tolist()
    durations = steps + steps[-1:] if rest else round(1000 * _SECONDS_A_FRAME)
    with replacing(path) as file:
        first.save(file, "GIF", save_all=True, append_images=rest, duration=durations, loop=0)
    return Path(path)


def write_annotated(
    source: PathLike,
    found: Iterable[Identification],
    writer: ImageWriter,
    options: LoadOptions | None = None,
) -> list[Path]:
    """Write each of a source's photos again, with the boxes and names that `identify` found."""
    faces = defaultdict(list)
    for face in found:
        faces[photo_of(face.name)].append(face)
    paths = []
    with open_listing(source, options) as reader:
        if isinstance(reader, ArrayReader):
            raise EigenfacesError(
                f"only image files can be written back with names, and {source} is an array."
            )
        for name, photo in photos_in(reader, faces.keys(), options):
            as_jpeg = isinstance(reader, ClipReader) or name.lower().endswith(_CAMERA_SUFFIXES)
            paths.append(writer.write(name, annotated(photo, faces.get(name, [])), as_jpeg))
    return paths


def photo_of(face: str) -> str:
    """The name of the photo that a face's name is of."""
    return re.sub(r"#face\d+$", "", face)


def photos_in(
    reader: FileReader | ClipReader, names: Collection[str], options: LoadOptions | None
) -> Iterator[tuple[str, Array]]:
    """The photos of these names and their files' other pages, whole, as (h, w, 3) uint8."""
    files = {*names, *(re.sub(r"#\d+$", "", name) for name in names)}
    transforms = Transforms.of(options or LoadOptions())
    for index, file in enumerate(reader.all_names()):
        if file not in files:
            continue
        with quiet_pillow():
            pages = list(reader.pages(index, True, None))
        for number, (page, _) in enumerate(pages, 1):
            photo = transforms.apply(page, EIGHT_BIT)
            pixels = to_8_bit(photo if photo.ndim == 3 else np.dstack([photo] * 3), EIGHT_BIT)
            # The pages of a file that has several are named by their numbers.
            yield file if file in names else f"{file}#{number}", pixels
