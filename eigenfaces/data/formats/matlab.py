"""MATLAB files, whose arrays are in column order. Version 7.3 is HDF5."""

import math
from collections.abc import Callable

import numpy as np

from eigenfaces.data.formats.damage import damage_reported
from eigenfaces.data.formats.hdf5 import is_hdf5
from eigenfaces.data.formats.layout import (
    IMAGES_TO_JUDGE_BY,
    Shape,
    Stack,
    roughness,
    shape_of_row,
    unknown_shape,
)
from eigenfaces.data.formats.matlab5 import variables_of_version_5
from eigenfaces.data.formats.matlab73 import variables_of_version_7_3
from eigenfaces.data.formats.matlabvariables import Variables
from eigenfaces.data.formats.request import Request
from eigenfaces.data.formats.spool import BLOCK_BYTES
from eigenfaces.data.formats.variables import (
    check_unread_images,
    image_variable,
    is_image_name,
    label_variable,
    likely_images,
    warn_of_image_choice,
    warn_of_unread_labels,
)
from eigenfaces.errors import EigenfacesError
from eigenfaces.imaging.geometry import Size
from eigenfaces.imaging.levels import compact
from eigenfaces.support import limits
from eigenfaces.support.arrays import Array, flattened, spans
from eigenfaces.text.labels import label_vector


def is_mat(request: Request) -> bool:
    return request.start.startswith(b"MATLAB")


def read_mat(request: Request) -> Stack:
    path = request.path
    with damage_reported(path, "MATLAB"):
        if not is_hdf5(request):
            return _read(request, variables_of_version_5(path))
        import h5py

        with h5py.File(path) as file:
            return _read(request, variables_of_version_7_3(path, file))


def _read(request: Request, variables: Variables) -> Stack:
    path, size = request.path, request.size
    chosen = _images(request, variables)
    name, claimed = f"{chosen} in {path}", variables.numeric[chosen]
    if not 2 <= len(claimed) <= 4 or min(claimed) < 1:
        raise EigenfacesError(f"{name} has shape {claimed}, which is not a set of images.")
    ways = _ways_to_read(claimed[::-1], size)
    if not ways:
        raise unknown_shape(name, max(claimed), size)
    counts = [claimed[::-1][axis] for axis, _ in ways]
    limits.require_image(name, _pixels_of_one(claimed, counts))
    stored = variables.array(chosen)
    if stored.dtype.kind not in "buif":
        raise EigenfacesError(f"{name} holds values of type {stored.dtype}, not real numbers.")
    request.require_room(name, stored.size)
    labels = _labels(request, variables, chosen, counts)
    ways = [way for way in ways if labels is None or stored.shape[way[0]] == len(labels)]

    def pictures(way: tuple[int, Callable[[Array], Array]], span: slice) -> Array:
        axis, upright = way
        return upright(stored[span] if axis == 0 else np.moveaxis(stored[..., span], -1, 0))

    way = min(ways, key=lambda way: roughness(pictures(way, slice(IMAGES_TO_JUDGE_BY))))
    shape = pictures(way, slice(1)).shape[1:]
    spool = request.new_spool(math.prod(shape))
    for span in spans(stored.shape[way[0]], BLOCK_BYTES // math.prod(shape)):
        spool.append(compact(flattened(pictures(way, span))))
    return Stack(spool.rows(), shape, labels)


def _images(request: Request, variables: Variables) -> str:
    shapes, variable = variables.numeric, request.options.variable
    check_unread_images(request, variables.unread, shapes)
    in_structs = [key for key in likely_images(shapes) if "." in key]
    outside = likely_images({key: shape for key, shape in shapes.items() if "." not in key})
    if variable is None and in_structs and len(outside) == 1:
        # A struct beside the images mostly holds settings or results, whatever their names.
        [chosen] = outside
        is_largest = all(math.prod(shapes[chosen]) > math.prod(shapes[key]) for key in in_structs)
        if is_largest or is_image_name(chosen):
            warn_of_image_choice(request, chosen, in_structs)
            return chosen
    return image_variable(request.path, shapes, variable)


def _pixels_of_one(claimed: Shape, counts: list[int]) -> int:
    """In MATLAB's usual layouts: images along the last axis, unless only the first can be it."""
    is_square_first = len(claimed) == 3 and claimed[1] == claimed[2] != claimed[0]
    count = max(counts) if len(claimed) == 2 else counts[-1 if is_square_first else 0]
    return math.prod(claimed) // count // (3 if len(claimed) == 4 and 3 in claimed[2:] else 1)


def _labels(
    request: Request, variables: Variables, images: str, counts: list[int]
) -> list[str] | Array | None:
    path = request.path
    key = label_variable(request, variables.numeric | variables.text, images, counts)
    warn_of_unread_labels(request, variables.unread, key)
    if key is None:
        return None
    if key in variables.text:
        return variables.texts(key)
    return label_vector(np.asarray(variables.array(key)).T, f"{key} in {path}")


def _ways_to_read(stored: Shape, size: Size | None) -> list[tuple[int, Callable[[Array], Array]]]:
    """Each axis that could count the images, with what stands (n, ...) of its values upright."""

    def reverse(images: Array) -> Array:
        return images.transpose(0, *range(images.ndim - 1, 0, -1))

    ways: list[tuple[int, Callable[[Array], Array]]] = []
    for axis in (0, -1):
        one = (stored[1:] if axis == 0 else stored[:-1])[::-1]
        if len(one) > 1:
            if one[2:] in ((), (1,), (3,)) and size in (None, one[1::-1]):
                ways.append((axis, reverse))
        elif shape := shape_of_row(one[0], size):
            ways.append((axis, lambda rows, shape=shape: reverse(rows.reshape(-1, *shape[::-1]))))  # type: ignore[misc]
            if shape[0] != shape[1]:
                ways.append((axis, lambda rows, shape=shape: rows.reshape(-1, *shape)))  # type: ignore[misc]
    return ways
