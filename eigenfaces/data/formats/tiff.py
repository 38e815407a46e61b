"""The samples of TIFF pages that Pillow misreads, such as those of more than 8 bits."""

from typing import IO, Any

import numpy as np

from eigenfaces.data.formats import tiffcodecs
from eigenfaces.data.formats.pictures import SIDEWAYS, Unreadable, upright
from eigenfaces.data.formats.tiffcolors import Alpha, Photometric, Samples, fills_16_bits
from eigenfaces.data.formats.tiffpages import SAVE_AGAIN, picture_pages
from eigenfaces.errors import warn
from eigenfaces.imaging.geometry import Size
from eigenfaces.support.arrays import Array

_JPEG_COMPRESSION, _YCBCR = 7, 6
_INKS = 4


def pages_beyond_pillow(file: IO[bytes]) -> list[Any]:
    """tifffile's pages, or none if they are all such as Pillow reads well."""
    pages = picture_pages(file)
    return [] if all(map(_suits_pillow, pages)) else pages


def _suits_pillow(page: Any) -> bool:
    is_grey = page.photometric in (Photometric.WHITE_IS_ZERO, Photometric.BLACK_IS_ZERO)
    is_planar = page.shaped[0] > 1
    # Pillow knows only some layouts of extra samples.
    has_odd_extras = bool(page.extrasamples) and page.photometric != Photometric.RGB
    is_plain_grey_and_alpha = (
        page.photometric == Photometric.BLACK_IS_ZERO and page.extrasamples == (Alpha.STRAIGHT,)
    )
    return (
        page.dtype in (np.uint8, bool)
        and tiffcodecs.pillow_has_codec(page)
        and not (is_planar and (is_grey or page.extrasamples))
        and (not has_odd_extras or is_plain_grey_and_alpha)
    )


def _orientation(page: Any) -> int:
    return int(page.tags.valueof("Orientation", 1))


def upright_size(page: Any) -> Size:
    size = int(page.imagewidth), int(page.imagelength)
    return size[::-1] if _orientation(page) in SIDEWAYS else size


def read_samples(pages: list[Any], data: bytes) -> list[Samples]:
    """The upright samples of each of the pages of the file `data`."""
    found, coarse_pages = [], []
    for page in pages:
        photometric = _photometric(page)
        values = tiffcodecs.through_tifffile(page)
        if values is None:
            samples = _through_pillow(page, photometric, data)
            if page.bitspersample > 8 and page.samplesperpixel > 1:
                coarse_pages.append(page)
        else:
            samples = _described(page, photometric, upright(values, _orientation(page)))
        found.append(samples)
    # Pillow keeps the upper 8 bits of 16-bit colour, which is too few if those are barely used.
    if coarse_pages and not fills_16_bits(found):
        raise tiffcodecs.missing_codec(coarse_pages[0])
    return found


def _photometric(page: Any) -> Photometric:
    if page.dtype is None or page.dtype.kind not in "buif":
        raise Unreadable(f"a TIFF of complex or unusual numbers. {SAVE_AGAIN}")
    if page.photometric == _YCBCR and page.compression == _JPEG_COMPRESSION:
        # The JPEG decoder converts it.
        return Photometric.RGB
    if page.photometric not in list(Photometric):
        colors = tiffcodecs.tag_name(page.photometric)
        raise Unreadable(f"a {page.bitspersample}-bit TIFF in {colors} colours. {SAVE_AGAIN}")
    inks = page.samplesperpixel - len(page.extrasamples)
    is_cmyk = inks == _INKS and page.tags.valueof("InkSet", 1) == 1
    if page.photometric == Photometric.CMYK and not is_cmyk:
        raise Unreadable(f"a TIFF in other inks than CMYK. {SAVE_AGAIN}")
    return Photometric(page.photometric)


def _described(page: Any, photometric: Photometric, values: Array) -> Samples:
    """The colours and the alpha among a page's (h, w, samples) values."""
    color_count = {Photometric.RGB: 3, Photometric.CMYK: _INKS}.get(photometric, 1)
    extras = dict(enumerate(page.extrasamples, page.samplesperpixel - len(page.extrasamples)))
    if not extras and photometric == Photometric.RGB and page.samplesperpixel == 4:
        # OpenCV and others leave the tag out.
        extras = {3: Alpha.STRAIGHT}
    alpha_at = next((at for at, kind in extras.items() if kind in list(Alpha)), None)
    if color_count == 1 and values.shape[2] > 1 + (alpha_at is not None):
        warn(
            "a grey TIFF has several channels in a page, and only the first is read. To read "
            "them all, save each as a page."
        )
    return Samples(
        colors=values[..., :color_count],
        photometric=photometric,
        bits=page.bitspersample,
        alpha=None if alpha_at is None else values[..., alpha_at],
        is_premultiplied=alpha_at is not None and extras[alpha_at] == Alpha.PREMULTIPLIED,
        stated_maximum=int(np.max(page.tags.valueof("MaxSampleValue", 0))),
        palette=page.colormap,
    )


def _through_pillow(page: Any, photometric: Photometric, data: bytes) -> Samples:
    with tiffcodecs.through_pillow(page, data) as image:
        if image.mode.startswith(("I", "F")):
            return _described(page, photometric, tiffcodecs.deep_grey(image, page.dtype)[..., None])
        values = np.asarray(image.convert("RGBA"))
        has_alpha = image.has_transparency_data
    bits = max(page.bitspersample, 8)
    if bits == 16:
        values = values * np.uint16(257)
    alpha = values[..., 3] if has_alpha else None
    # Inks have a fixed scale, which the RGB that Pillow makes of them must keep.
    stated_maximum = 2**bits - 1 if photometric == Photometric.CMYK else 0
    return Samples(values[..., :3], Photometric.RGB, bits, alpha, stated_maximum=stated_maximum)
