"""MATLAB files, whose arrays are in column order. Version 7.3 is HDF5."""

import math
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from eigenfaces.data import limits
from eigenfaces.data.formats.layout import (
    Shape,
    Stack,
    image_variable,
    label_variable,
    shape_of_row,
    unknown_shape,
)
from eigenfaces.data.formats.rawarrays import NewSpool
from eigenfaces.data.levels import compact
from eigenfaces.data.preparation import Size
from eigenfaces.data.spool import BLOCK_BYTES
from eigenfaces.errors import EigenfacesError
from eigenfaces.support.arrays import Array, flattened, spans

MAT_START = b"MATLAB"
_SAMPLE = 32
_TRIAL_LOAD = "import sys, scipy.io; scipy.io.loadmat(sys.argv[1])"


@dataclass(frozen=True)
class _Variables:
    """Shapes as MATLAB shows them. `array` gives a sliceable with the axes reversed, as stored."""

    numeric: dict[str, Shape]
    text: dict[str, Shape]
    array: Callable[[str], Any]
    texts: Callable[[str], list[str]]


def read_mat(path: Path, variable: str | None, size: Size | None, new_spool: NewSpool) -> Stack:
    import h5py

    try:
        if not h5py.is_hdf5(path):
            return _read(path, _version_5(path), variable, size, new_spool)
        with h5py.File(path) as file:
            return _read(path, _version_7_3(path, file), variable, size, new_spool)
    except EigenfacesError:
        raise
    except Exception as error:  # SciPy and h5py raise a dozen kinds on damaged files.
        raise EigenfacesError(f"{path} is a damaged or cut MATLAB file ({error}).") from error


def _version_5(path: Path) -> _Variables:
    from scipy.io import loadmat, whosmat

    # A wrong type code makes SciPy's reader crash its process, so another process goes first.
    trial = [sys.executable, "-P", "-c", _TRIAL_LOAD, str(path)]
    if subprocess.run(trial, capture_output=True, check=False).returncode not in (0, 1):
        raise ValueError("it crashes the reader")
    listed = whosmat(path)
    shapes = {key: shape for key, shape, _ in listed}

    def array(key: str) -> Any:
        count = math.prod(shapes[key])
        limits.require_held(f"{key} in {path}", count, path.stat().st_size * limits.DEFLATE_RATIO)
        limits.require_memory(f"{key} in {path}", count, "Save it with -v7.3, which streams.")
        return loadmat(path, variable_names=[key])[key].T

    def texts(key: str) -> list[str]:
        return ["".join(map(str, np.ravel(cell))).rstrip() for cell in array(key).ravel()]

    numbers = ("double", "single", "logical", "int", "uint")
    numeric = {key: shape for key, shape, kind in listed if kind.startswith(numbers)}
    text = {key: shape for key, shape, kind in listed if kind in ("cell", "char")}
    return _Variables(numeric, text, array, texts)


def _version_7_3(path: Path, file: Any) -> _Variables:
    import h5py

    # Links and external storage would read other files of the user's.
    own = {key: file[key] for key in file if isinstance(file.get(key, getlink=True), h5py.HardLink)}
    stored = {key: item for key, item in own.items() if isinstance(item, h5py.Dataset)}

    def checked(dataset: Any) -> Any:
        inside = not (dataset.external or dataset.is_virtual)
        held = min(dataset.id.get_storage_size(), path.stat().st_size) * inside
        ratio = limits.DEFLATE_RATIO if dataset.compression else 1
        limits.require_held(f"{dataset.name[1:]} in {path}", dataset.nbytes, held * ratio)
        return dataset

    def texts(key: str) -> list[str]:
        values = checked(stored[key])[()]
        cells = (
            [checked(file[cell])[()] for cell in values.ravel()]
            if values.dtype == object
            else values.T
        )
        return [cell.astype("<u2").tobytes().decode("utf-16-le").rstrip() for cell in cells]

    kinds = {key: item.attrs.get("MATLAB_class") for key, item in stored.items()}
    shapes = {key: item.shape[::-1] for key, item in stored.items()}
    text = {key: shapes[key] for key in stored if kinds[key] == b"cell"}
    text |= {key: shapes[key][:1] for key in stored if kinds[key] == b"char"}
    numeric = {
        key: shapes[key] for key in stored if key not in text and stored[key].dtype.kind in "buif"
    }
    return _Variables(numeric, text, lambda key: checked(stored[key]), texts)


def _read(
    path: Path, variables: _Variables, variable: str | None, size: Size | None, new_spool: NewSpool
) -> Stack:
    chosen = image_variable(path, variables.numeric, variable)
    name, stored = f"{chosen} in {path}", variables.array(chosen)
    if not 2 <= stored.ndim <= 4 or not stored.size or stored.dtype.kind not in "buif":
        raise EigenfacesError(
            f"{name} has shape {stored.shape[::-1]}, which is not a set of images."
        )

    ways = _ways_to_read(stored, size)
    if not ways:
        raise unknown_shape(name, max(stored.shape), size)
    counts = [stored.shape[axis] for axis, _ in ways]
    key = label_variable(variables.numeric | variables.text, chosen, counts)
    labels: list[str] | Array | None = None
    if key is not None:
        labels = variables.texts(key) if key in variables.text else np.ravel(variables.array(key))
        ways = [way for way in ways if stored.shape[way[0]] == len(labels)]

    def pictures(way: tuple[int, Callable[[Array], Array]], span: slice) -> Array:
        axis, upright = way
        return upright(stored[span] if axis == 0 else np.moveaxis(stored[..., span], -1, 0))

    way = min(ways, key=lambda way: _roughness(pictures(way, slice(_SAMPLE))))
    shape = pictures(way, slice(1)).shape[1:]
    spool = new_spool(math.prod(shape))
    for span in spans(stored.shape[way[0]], BLOCK_BYTES // math.prod(shape)):
        spool.append(compact(flattened(pictures(way, span))))
    return Stack(spool.rows(), shape, labels)


def _ways_to_read(stored: Any, size: Size | None) -> list[tuple[int, Callable[[Array], Array]]]:
    """Each axis that could count the images, with what stands (n, ...) of its values upright."""

    def reverse(images: Array) -> Array:
        return images.transpose(0, *range(images.ndim - 1, 0, -1))

    ways: list[tuple[int, Callable[[Array], Array]]] = []
    for axis in (0, -1):
        one = (stored.shape[1:] if axis == 0 else stored.shape[:-1])[::-1]
        if len(one) > 1:
            if one[2:] in ((), (1,), (3,)) and size in (None, one[1::-1]):
                ways.append((axis, reverse))
        elif shape := shape_of_row(one[0], size):
            ways.append((axis, lambda rows, shape=shape: reverse(rows.reshape(-1, *shape[::-1]))))  # type: ignore[misc]
            if shape[0] != shape[1]:
                ways.append((axis, lambda rows, shape=shape: rows.reshape(-1, *shape)))  # type: ignore[misc]
    return ways


def _roughness(pictures: Array) -> float:
    """Neighbours differ least when the values are read the right way."""
    values = pictures.astype(np.float64)
    with np.errstate(all="ignore"):
        steps = [np.abs(np.diff(values, axis=axis)) for axis in (1, 2)]
        rough = sum(step.mean() if step.size else np.inf for step in steps)
        return float(rough / (values.std(axis=(1, 2)).mean() or 1))
