"""The model and images that the report's script works on, packed small."""

import base64
import zlib
from functools import partial
from typing import Any

import numpy as np

from eigenfaces.appearance.descent import FIRST_STEP_LENGTH, STEPS
from eigenfaces.appearance.space import Appearance
from eigenfaces.data.imageset import ImageSet
from eigenfaces.data.labels.classes import classes_of
from eigenfaces.gallery.mosaic import coloured
from eigenfaces.gallery.style import SEQUENTIAL
from eigenfaces.reconstruction.codecs import Codec
from eigenfaces.support.arrays import Array, flattened
from eigenfaces.support.parallel import map_threads

_LOADING_LEVELS = 1023
_MEAN_LEVELS = 32


def _packed(values: Array) -> str:
    """Whole numbers as model.js unpacks them: 16-bit steps, low bytes then high, deflated."""
    steps = np.diff(values.astype(np.int16).ravel(), prepend=np.int16(0))
    folded = ((steps << 1) ^ (steps >> 15)).astype("<u2")
    return base64.b64encode(
        zlib.compress(folded.view(np.uint8).reshape(-1, 2).T.tobytes())
    ).decode()


def page_data(codec: Codec, images: ImageSet) -> dict[str, Any]:
    """The model and images on the 0-255 scale."""
    (black, white), preparation, space = images.value_range, images.preparation, codec.space
    gain = 255 / (white - black)
    classes, places = classes_of(images.labels or ())
    data = {
        "width": preparation.width,
        "height": preparation.height,
        "channels": 3 if preparation.color else 1,
        "names": images.names,
        "classes": classes,
        "places": places.tolist(),
        "shares": space.variance_ratios.tolist(),
        "deviations": (np.sqrt(space.variances) * gain).tolist(),
        "pixels": _packed(images.to_8_bit()),
        "heat": coloured(np.arange(64), SEQUENTIAL, 0, 63).tolist(),
    }
    if not isinstance(codec, Appearance):
        return data | _basis((space.mean - black) * gain, space.components)
    (mean_texture, mean_shape), (textures, shapes) = map(
        codec.parts, (space.mean, space.components)
    )
    with codec.correspondence.working():
        starts = gain * np.array(
            map_threads(partial(codec.rough_scores, images), range(len(images)))
        )
    warp = {
        "margin": codec.frame.margin,
        "grid": codec.frame.grid,
        "shapes": _basis(mean_shape, flattened(shapes) / gain),
        "starts": starts.round(1).tolist(),
        "noise": [codec.noise(count) * gain**2 for count in range(space.n_components + 1)],
        "steps": STEPS,
        "firstStepLength": FIRST_STEP_LENGTH,
    }
    return data | _basis((mean_texture - black) * gain, flattened(textures)) | {"warp": warp}


def _basis(mean: Array, components: Array) -> dict[str, Any]:
    units = np.maximum(np.abs(components).max(axis=1), 1e-30) / _LOADING_LEVELS
    return {
        "mean": _packed(np.rint(mean * _MEAN_LEVELS)),
        "units": units.tolist(),
        "components": _packed(np.rint(components / units[:, None])),
    }
