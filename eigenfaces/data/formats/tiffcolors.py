"""From the samples of a TIFF file's pages to pictures, on one scale for them all."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from eigenfaces.data.formats.pictures import deep_levels, laid_on_ground, usual_range
from eigenfaces.errors import warn
from eigenfaces.imaging.levels import EIGHT_BIT, ValueRange, to_8_bit
from eigenfaces.support.arrays import Array

_SIXTEEN_BIT: ValueRange = (0.0, 65535.0)
_UNIT: ValueRange = (0.0, 1.0)
_FULL_SCALES = [2**bits - 1 for bits in range(8, 33)]


class Photometric(IntEnum):
    """The values of the PhotometricInterpretation tag that can be shown."""

    WHITE_IS_ZERO = 0
    BLACK_IS_ZERO = 1
    RGB = 2
    PALETTE = 3
    CMYK = 5


class Alpha(IntEnum):
    """The values of the ExtraSamples tag that mean opacity: associated, and unassociated."""

    PREMULTIPLIED = 1
    STRAIGHT = 2


@dataclass(frozen=True)
class Samples:
    """One page, with `colors` as (h, w, 1, 3 or 4), `alpha` as (h, w) and `palette` as (3, n)."""

    colors: Array
    photometric: Photometric
    bits: int
    alpha: Array | None = None
    is_premultiplied: bool = False
    stated_maximum: int = 0
    palette: Array | None = None


def pictures(pages: Sequence[Samples]) -> Iterator[Array]:
    """Each page from 0 to 255, as (h, w) or (h, w, 3)."""
    for page, value_range in zip(pages, _ranges(pages), strict=True):
        if _stated_range(page) is None and not _is_customary(page, value_range):
            # One wording for all files, so that a folder of them gets one warning.
            warn(
                "a TIFF file does not say which value is white, so that is judged from its own "
                "values, as for 12 bits stored in 16. Dark files may come out brighter than the "
                "rest. To keep one scale, save them as one TIFF stack, or as 16-bit PNG."
            )
        levels = _shown(page, value_range)
        yield to_8_bit(levels, EIGHT_BIT) if page.colors.dtype in (np.uint8, bool) else levels


def fills_16_bits(pages: Sequence[Samples]) -> bool:
    """Whether the 16-bit pages are shown on the whole of their scale."""
    ranges = zip(pages, _ranges(pages), strict=True)
    return all(value_range == _SIXTEEN_BIT for page, value_range in ranges if page.bits == 16)


def _ranges(pages: Sequence[Samples]) -> list[ValueRange]:
    """Each page's black and white: as stated, or else judged from all the pages of its type."""
    extremes: dict[np.dtype[np.generic], list[float]] = {}
    for page in pages:
        for values in (page.colors, page.alpha):
            if values is not None:
                seen = extremes.setdefault(page.colors.dtype, [])
                seen += [values.min(), values.max()]
    judged = {dtype: usual_range(np.array(seen, dtype)) for dtype, seen in extremes.items()}
    return [_stated_range(page) or judged[page.colors.dtype] for page in pages]


def _stated_range(page: Samples) -> ValueRange | None:
    if page.colors.dtype.kind not in "bu":
        return None
    # Some writers put the brightest pixel in this tag, which says nothing of the scale.
    if page.stated_maximum in _FULL_SCALES and page.colors.max() <= page.stated_maximum:
        return 0.0, float(min(page.stated_maximum, 2**page.bits - 1))
    may_hold_fewer_bits = page.bits in (16, 32, 64)
    if may_hold_fewer_bits and page.photometric not in (Photometric.CMYK, Photometric.PALETTE):
        return None
    return 0.0, float(2**page.bits - 1)


def _is_customary(page: Samples, value_range: ValueRange) -> bool:
    if page.colors.dtype.kind == "f":
        return value_range in (_UNIT, EIGHT_BIT)
    return value_range in (_SIXTEEN_BIT, (0.0, 2.0**page.bits - 1))


def _shown(page: Samples, value_range: ValueRange) -> Array:
    if page.photometric != Photometric.PALETTE:
        levels = deep_levels(page.colors, value_range)
    elif page.palette is not None:
        levels = deep_levels(page.palette.T[page.colors[..., 0].astype(np.intp)], _SIXTEEN_BIT)
    else:
        raise ValueError("its palette is missing")
    opacity = None if page.alpha is None else _opacity(page.alpha, value_range)
    if opacity is not None and page.is_premultiplied:
        divisor = np.where(opacity > 0, opacity, 1)[..., None]
        levels = np.minimum(levels / divisor, 255)
    if page.photometric == Photometric.WHITE_IS_ZERO:
        levels = 255 - levels
    elif page.photometric == Photometric.CMYK:
        inks, black = levels[..., :3], levels[..., 3:]
        levels = (255 - inks) * (255 - black) / 255
    if opacity is not None:
        levels = laid_on_ground(levels, opacity)
    return levels[..., 0] if levels.shape[2] == 1 else levels


def _opacity(alpha: Array, value_range: ValueRange) -> Array:
    """From 0 to 1. Floats usually are so already, whatever the scale of their colours."""
    is_fraction = alpha.dtype.kind == "f" and alpha.max() <= 1
    return deep_levels(alpha, _UNIT if is_fraction else (0.0, value_range[1])) / 255
