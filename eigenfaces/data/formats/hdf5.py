"""HDF5 files. A variable is a dataset's path, such as `train/data`."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from eigenfaces.data.formats.damage import damage_reported
from eigenfaces.data.formats.hdf5links import contents_of
from eigenfaces.data.formats.hdf5storage import checked
from eigenfaces.data.formats.layout import Shape, Stack, split_shape, stack_of
from eigenfaces.data.formats.request import Request
from eigenfaces.data.formats.spool import BLOCK_BYTES
from eigenfaces.data.formats.variables import (
    check_unread_images,
    image_variable,
    is_image_name,
    label_variable,
    wants_labels,
    warn_of_unread_labels,
)
from eigenfaces.support.arrays import spans
from eigenfaces.text.labels import label_vector

_SIGNATURE = b"\x89HDF\r\n\x1a\n"


def is_hdf5(request: Request) -> bool:
    # A file may start with a block of the user's own.
    return any(request.start[at:].startswith(_SIGNATURE) for at in (0, 512, 1024, 2048))


def read_hdf5(request: Request) -> Stack:
    import h5py

    path, variable = request.path, request.options.variable
    with damage_reported(path, "HDF5"), h5py.File(path) as file:
        items, out_of_reach = contents_of(file, variable)
        datasets = {
            key: item
            for key, item in items.items()
            if isinstance(item, h5py.Dataset) and item.shape
        }
        numeric = {key: item for key, item in datasets.items() if item.dtype.kind in "buif"}
        candidates = _shapes(numeric if variable else _each_once(numeric))
        check_unread_images(request, out_of_reach, candidates)
        chosen = image_variable(path, candidates, variable)
        name, stored = f"{chosen} in {path}", datasets[chosen]
        count, shape, _ = split_shape(name, stored.shape, request.size)
        request.require_room(name, checked(path, chosen, stored).nbytes)
        labels = None
        key = label_variable(request, _shapes(datasets), chosen, [count], identities=datasets)
        warn_of_unread_labels(request, out_of_reach, key)
        if key and wants_labels(request):
            values = np.asarray(checked(path, key, datasets[key]))
            labels = label_vector(values, f"{key} in {path}")
        width = math.prod(shape)
        spool, is_one = request.new_spool(width), count != len(stored)
        for span in spans(count, BLOCK_BYTES // width):
            spool.append(np.reshape(stored[() if is_one else span], (-1, width)))
        return stack_of(spool.rows(), stored.shape, request.size, name, labels)


def _shapes(datasets: Mapping[str, Any]) -> dict[str, Shape]:
    return {key: dataset.shape for key, dataset in datasets.items()}


def _each_once(datasets: Mapping[str, Any]) -> dict[str, Any]:
    """Links give a dataset several names. One that speaks of images is kept."""
    best_names: dict[Any, str] = {}
    for key in sorted(datasets, key=lambda key: not is_image_name(key)):
        best_names.setdefault(datasets[key], key)
    return {key: dataset for key, dataset in datasets.items() if best_names[dataset] == key}
