"""Evening out the overall tone of images, so that a dark or a pale face is not odd for it."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from eigenfaces.data.imageset import ImageSet
from eigenfaces.support.arrays import Array, spans

# Of the range from black to white. A set's tone beyond these is that of a blank ground.
_DARKEST_SET, _LIGHTEST_SET = 0.1, 0.8
# An image beyond these is badly exposed, and stays so.
_DARKEST, _LIGHTEST = 0.05, 0.9
_IMAGES_AT_ONCE = 256


class Tone(NamedTuple):
    """The median level of an image, and that of its highlights, from 0 to 1."""

    middle: float
    top: float


def usual_tone(images: ImageSet) -> Tone | None:
    """That of most of the images. None for figures on a blank ground."""
    tones = [_tones(_shares(images, span)) for span in spans(len(images), _IMAGES_AT_ONCE)]
    tone = Tone(*np.median(np.hstack(tones), axis=1).tolist())
    return tone if _DARKEST_SET < tone.middle < _LIGHTEST_SET else None


def in_tone(images: ImageSet, tone: Tone | None) -> ImageSet:
    """Each image as tone.middle * (level / its own middle) ** gamma.

    A gamma of 1 is a change of exposure. The gamma that leaves white where it is suits another skin
    before the same wall. Between those two, the one is taken that best matches the highlights.
    """
    if tone is None:
        return images
    (black, white), pixels = images.value_range, np.empty(images.pixels.shape, np.float32)
    for span in spans(len(images), _IMAGES_AT_ONCE):
        shares = _shares(images, span)
        middles, tops = _tones(shares)[..., None]
        middles = middles.clip(_DARKEST, _LIGHTEST)
        keeping_white = np.log(tone.middle) / np.log(middles)
        matching_tops = np.log(tone.top / tone.middle) / np.log(np.maximum(tops / middles, 1.001))
        gammas = matching_tops.clip(np.minimum(keeping_white, 1), np.maximum(keeping_white, 1))
        toned = np.minimum(tone.middle * (shares / middles) ** gammas, 1)
        pixels[span] = (black + (white - black) * toned).reshape(pixels[span].shape)
    return replace(images, pixels=pixels)


def _shares(images: ImageSet, span: slice) -> Array:
    black, white = images.value_range
    shares: Array = (images.matrix[span].astype(np.float32) - black) / (white - black)
    return shares.clip(0, 1)


def _tones(shares: Array) -> Array:
    """(2, n): each image's middle and top."""
    return np.quantile(shares, (0.5, 0.95), axis=1)
