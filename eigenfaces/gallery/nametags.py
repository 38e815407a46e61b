"""Photos with a box on each face, and a name tag that covers no other."""

import textwrap
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from matplotlib.font_manager import findfont
from PIL import Image, ImageDraw, ImageFont

from eigenfaces.data.options import LoadOptions
from eigenfaces.errors import EigenfacesError
from eigenfaces.gallery.imagefiles import ImageWriter, photo_of, photos_in
from eigenfaces.gallery.style import COLOURS
from eigenfaces.recognition.identification import NEAREST, Identification
from eigenfaces.support.arguments import checked
from eigenfaces.support.arrays import Array
from eigenfaces.support.display import printable
from eigenfaces.support.files import PathLike

_LEAST_TEXT_SIZE = 11
_LINE_LENGTH, _MOST_LINES = 18, 6
_PADDING = 3
_ROWS_TRIED = 6


@checked
def write_annotated(
    source: PathLike,
    found: Iterable[Identification],
    writer: ImageWriter,
    options: LoadOptions | None = None,
) -> list[Path]:
    """Write each of a source's photos again, with the boxes and names that `identify` found.

    Args:
        source: the path of the photos or the clip.
        found: what `model.identify` returned for them.
        writer: puts them in its folder. One writer may serve several sources.
        options: how `source` was read, if not by the defaults.

    Returns:
        The paths that were written.
    """
    faces = defaultdict(list)
    for face in found:
        faces[photo_of(face.name)].append(face)
    paths = [
        writer.write(name, annotated(pixels, faces.get(name, [])), as_jpeg=is_lossy)
        for name, pixels, is_lossy in photos_in(source, faces.keys(), options)
    ]
    if faces and not paths:
        raise EigenfacesError(
            f"only image files can be written back with names, and {source} is an array, or holds "
            "none of the photos that were identified."
        )
    return paths


class _Rectangle(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    def overlap(self, other: "_Rectangle") -> float:
        across = min(self.right, other.right) - max(self.left, other.left)
        down = min(self.bottom, other.bottom) - max(self.top, other.top)
        return max(across, 0) * max(down, 0)


def annotated(photo: Array, faces: Iterable[Identification]) -> Image.Image:
    """An (h, w, 3) uint8 photo with a box and a name on each face."""
    image = Image.fromarray(photo)
    draw, tags = ImageDraw.Draw(image), list[_Rectangle]()
    found = [face for face in faces if face.candidates]
    boxes = [_box_of(face, image.size) for face in found]
    for face, box in zip(found, boxes, strict=True):
        size = max(_LEAST_TEXT_SIZE, round(min(max(image.size) / 45, (box.right - box.left) / 4)))
        font, text = ImageFont.truetype(findfont("DejaVu Sans"), size), _text_of(face)
        colour, line_width = COLOURS[face.label is None], max(1, size // 6)
        outline = box.left, box.top, box.right - 1, box.bottom - 1
        draw.rectangle(outline, outline=colour, width=line_width)

        left, top, right, bottom = draw.multiline_textbbox((0, 0), text, font)
        width, height = right - left + 2 * _PADDING, bottom - top + 2 * _PADDING
        tag = _free_place(box, width, height, image.size, tags, boxes)
        tags.append(tag)
        # A tag that had to move away is tied to its box.
        x = max(tag.left, box.left) + line_width
        draw.line((x, box.bottom if tag.top > box.top else box.top, x, tag.top), colour, line_width)
        draw.rectangle(tag, colour)
        place = tag.left + _PADDING - left, tag.top + _PADDING - top
        draw.multiline_text(place, text, "white", font)
    return image


def _box_of(face: Identification, size: tuple[int, int]) -> _Rectangle:
    shares = face.box or (0, 0, 1, 1)
    return _Rectangle(*(share * side for share, side in zip(shares, size * 2, strict=True)))


def _text_of(face: Identification) -> str:
    text = f"{NEAREST}: {face.label}" if face.verdict == NEAREST else face.label or face.verdict
    return textwrap.fill(printable(text), _LINE_LENGTH, max_lines=_MOST_LINES, placeholder="…")


def _free_place(
    box: _Rectangle,
    width: float,
    height: float,
    photo: tuple[int, int],
    tags: Sequence[_Rectangle],
    boxes: Sequence[_Rectangle],
) -> _Rectangle:
    """The nearest place below or above a box that covers no tag, and if it can, no face."""
    left = max(0, min(box.left, photo[0] - width))
    places = []
    for row in range(_ROWS_TRIED):
        step = row * (height + _PADDING)
        for wanted in (box.bottom + step, box.top - height - step):
            top = max(0, min(wanted, photo[1] - height))
            places.append(_Rectangle(left, top, left + width, top + height))
    return min(
        places, key=lambda place: (sum(map(place.overlap, tags)), any(map(place.overlap, boxes)))
    )
