"""Learning the shapes and textures of a set of images."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from eigenfaces.appearance.correspondence import SMOOTH
from eigenfaces.appearance.frame import Frame
from eigenfaces.appearance.matching import find_correspondence
from eigenfaces.appearance.space import Appearance
from eigenfaces.data.imageset import ImageSet
from eigenfaces.errors import EigenfacesError, counted
from eigenfaces.pca.subspace import Subspace
from eigenfaces.support.arrays import Array, Matrix
from eigenfaces.support.limits import require_memory
from eigenfaces.support.processes import map_on_cores
from eigenfaces.support.progress import Progress, silent

LEAST_IMAGES = 5
_IMAGES_TO_WEIGH_BY = 200


def learn_appearance(
    images: ImageSet, fit_space: Callable[[Matrix], Subspace], progress: Progress = silent
) -> Appearance:
    """`fit_space` takes the PCA of the rows, each a texture beside its shape."""
    if len(images) < LEAST_IMAGES:
        raise EigenfacesError(
            f"too few images to learn shapes from: {counted(len(images), 'image')}, and it takes "
            f"{LEAST_IMAGES}. Give more, or leave out `warp=True`."
        )
    frame = Frame.of(images.preparation.shape)
    length = frame.texture_length + frame.shape_length
    require_memory(
        "`warp=True`", 8 * len(images) * length, "Give a smaller `size=`, or fewer images."
    )
    correspondence, flow_of = find_correspondence(images, SMOOTH, progress)
    rows = np.empty((len(images), length), np.float32)
    textures, shapes = np.hsplit(rows, [frame.texture_length])

    def parts(at: int) -> tuple[Array, Array]:
        shape = frame.shape_of(flow_of(at))
        return frame.texture_of(images.pixels[at], shape), shape

    with correspondence.working():
        for at, (texture, shape) in enumerate(map_on_cores(parts, len(images))):
            progress("Warping images", at, len(images))
            textures[at], shapes[at] = texture.ravel(), shape.ravel()
    some = slice(None, None, 1 + len(images) // _IMAGES_TO_WEIGH_BY)
    weight = _shape_weight(textures[some], shapes[some], frame)
    shapes *= weight
    space = fit_space(rows)
    space = replace(space, mean=space.mean.astype("f4"), components=space.components.astype("f4"))
    return Appearance(space, frame, weight, images.value_range, correspondence)


def _shape_weight(textures: Matrix, shapes: Matrix, frame: Frame) -> float:
    """Shapes get the variance that textures have, unless they change the images less than that.

    Moving a node by one pixel changes each pixel that it governs by the slope there.
    """
    even = textures.var(axis=0).sum() / max(float(shapes.var(axis=0).sum()), 1e-12)
    pictures = textures.reshape(-1, *frame.canvas)
    squared_slope = np.mean([np.square(np.diff(pictures, axis=axis)).mean() for axis in (1, 2)])
    by_effect = squared_slope * frame.texture_length / (frame.shape_length / 2)
    return float(np.sqrt(min(even, by_effect))) or 1.0
