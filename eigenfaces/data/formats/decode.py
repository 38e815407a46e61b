"""From an image file's bytes to the picture that a viewer shows."""

import io
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

import numpy as np
from PIL import ExifTags, Image, ImageOps, ImageSequence, UnidentifiedImageError

from eigenfaces.data import limits
from eigenfaces.data.levels import EIGHT_BIT, rescaled
from eigenfaces.data.preparation import Size, size_text
from eigenfaces.errors import EigenfacesError
from eigenfaces.support.arrays import Array

NOT_AN_IMAGE = "not an image in a known format"
LFS_POINTER = "a Git LFS pointer"

# Pillow is told which one format to try: left to itself it loads every plugin, which is slow,
# and some of them run outside programs.
_STARTS = {
    "PPM": rb"P[1-6f]\s",
    "PNG": rb"\x89PNG",
    "JPEG": rb"\xff\xd8\xff",
    "GIF": rb"GIF8[79]a",
    "BMP": rb"BM....\0\0\0\0",
    "TIFF": rb"II[*+]\0|MM\0[*+]",
    "WEBP": rb"RIFF....WEBP",
    "AVIF": rb"....ftyp.{0,24}avi[fs]",
    "HEIF": rb"....ftyp(hei[cxms]|hev[cx]|mif1|msf1)",
}
_PLAIN_PGM = re.compile(rb"P5\s+(\d{1,4})\s+(\d{1,4})\s+255\s")


class Unreadable(EigenfacesError):
    """A file holds no usable image. The message is the reason alone."""


@contextmanager
def quiet_pillow() -> Iterator[None]:
    """Silence Pillow's remarks on odd metadata, and on sizes that have a limit here."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="PIL")
        yield


def page_sizes(file: IO[bytes]) -> list[Size]:
    """The upright size of each picture in a file, from its headers."""
    with _opened(file) as image:
        return [_upright_size(page) for page in _pages(image)]


def decode(data: bytes, color: bool, enough: Size | None = None) -> Iterator[tuple[Array, Size]]:
    """Each picture in a file, upright and on the 0-255 scale, with its full size.

    A JPEG may come smaller than its full size, but no smaller than `enough`.
    """
    # The classic face sets are thousands of small PGMs, and Pillow takes ten times as long.
    if match := _PLAIN_PGM.match(data):
        width, height = int(match[1]), int(match[2])
        if 0 < width * height == len(data) - match.end():
            levels = np.frombuffer(data, np.uint8, offset=match.end())
            yield levels.reshape(height, width), (width, height)
            return
    with _opened(io.BytesIO(data)) as image:
        for page in _pages(image):
            size = _upright_size(page)
            if enough and size[0] >= 2 * enough[0] and size[1] >= 2 * enough[1]:
                page.draft("RGB" if color else "L", enough if size == page.size else enough[::-1])
            ImageOps.exif_transpose(page, in_place=True)
            yield _levels(page, color), size


@contextmanager
def _opened(file: IO[bytes]) -> Iterator[Image.Image]:
    start = file.read(64)
    if not start:
        raise Unreadable("an empty file")
    if start.startswith(b"version https://git-lfs"):
        raise Unreadable(LFS_POINTER)
    kind = next((kind for kind, rule in _STARTS.items() if re.match(rule, start, re.DOTALL)), None)
    if kind is None:
        raise Unreadable(NOT_AN_IMAGE)
    if kind == "HEIF":
        _load_heic_plugin()
    try:
        with Image.open(file, formats=[kind]) as image:
            yield image
    except Unreadable:
        raise
    except UnidentifiedImageError as error:
        raise Unreadable(f"a damaged or unsupported {kind} file") from error
    except Image.DecompressionBombError as error:
        raise Unreadable(f"over the limit of {limits.IMAGE_PIXELS:,} pixels") from error
    except Exception as error:  # Pillow's decoders raise a dozen kinds on damaged files.
        raise Unreadable(f"damaged or cut short ({error})") from error


def _load_heic_plugin() -> None:
    try:
        from pi_heif import register_heif_opener
    except ImportError as error:
        raise Unreadable("a HEIC photo, which needs `pip install pi-heif`") from error
    register_heif_opener()


def _pages(image: Image.Image) -> Iterator[Image.Image]:
    # Other formats' later frames are animation steps, thumbnails or depth maps.
    for page in ImageSequence.Iterator(image) if image.format == "TIFF" else [image]:
        if page.width * page.height > limits.IMAGE_PIXELS:
            raise Unreadable(
                f"{size_text(page.size)} is over the limit of {limits.IMAGE_PIXELS:,} pixels"
            )
        yield page


def _upright_size(page: Image.Image) -> Size:
    # The PNG plugin's own getexif decodes the whole picture. The TIFF plugin turns its own size.
    orientation = Image.Image.getexif(page).get(ExifTags.Base.Orientation)
    sideways = orientation in (5, 6, 7, 8) and page.format != "TIFF"
    return (page.height, page.width) if sideways else page.size


def _levels(page: Image.Image, color: bool) -> Array:
    if page.mode.startswith(("I", "F")):
        return _deep_levels(page)
    if page.has_transparency_data:
        white = Image.new("RGBA", page.size, "white")
        page = Image.alpha_composite(white, page.convert("RGBA"))
    if page.mode not in ("L", "RGB", "1"):
        page = page.convert("RGB")
    mode = "RGB" if color else "L"
    return np.asarray(page if page.mode == mode else page.convert(mode))


def _deep_levels(page: Image.Image) -> Array:
    """Grey levels of more than 8 bits, which `convert` would clip."""
    values = np.asarray(page)
    low, high = float(values.min()), float(values.max())
    if not np.isfinite([low, high]).all():
        raise Unreadable("holds NaN or infinite values")
    if page.mode == "F" and low >= -0.5 and high <= 1.5:
        shown = (0.0, 1.0)
    elif page.mode == "F" and low >= -64 and high <= 320:
        shown = EIGHT_BIT
    elif low >= 0 and high <= 65535:
        shown = (0.0, 65535.0)
    else:
        shown = (low, high if high > low else low + abs(low))
    levels: Array = rescaled(values, shown, EIGHT_BIT).clip(0, 255).astype(np.float32)
    if "transparency" in page.info:
        levels[values == page.info["transparency"]] = 255
    return levels
