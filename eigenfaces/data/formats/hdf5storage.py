"""Checking that an HDF5 file holds a dataset's values, in a form that can be unpacked."""

import importlib
import math
from contextlib import suppress
from pathlib import Path
from typing import Any

from eigenfaces.data.formats.hdf5links import OutOfReach, require_inside, virtual_sources
from eigenfaces.errors import EigenfacesError, warn
from eigenfaces.support import limits


def checked(path: Path, key: str, dataset: Any) -> Any:
    """The dataset, if this file alone gives its values, and is not too small to claim them."""
    name = f"{key} in {path}"
    try:
        require_inside(dataset)
    except OutOfReach as error:
        raise EigenfacesError(f"{name} {error}.") from error
    if not dataset.size:
        return dataset
    if dataset.is_virtual:
        for source in virtual_sources(dataset):
            checked(path, source.name[1:], source)
    else:
        _require_filters(name, dataset)

    file_bytes = path.stat().st_size
    most_unpacked = file_bytes * limits.DEFLATE_RATIO
    written = _share_written(dataset)
    if written == 1 and not dataset.is_virtual:
        is_packed = dataset.id.get_create_plist().get_nfilters() > 0
        stored_bytes = min(dataset.id.get_storage_size(), file_bytes)
        limits.require_held(name, dataset.nbytes, most_unpacked if is_packed else stored_bytes)
    elif not written or dataset.nbytes > most_unpacked:
        if not written:
            cause = "none of them was ever written"
        else:
            parts = "repeated or never written" if dataset.is_virtual else "never written"
            cause = f"most are {parts}: the file has only {file_bytes:,}"
        raise EigenfacesError(
            f"{name} is not read: its header claims {dataset.nbytes:,} bytes, but {cause}. "
            "Save it again with just its real values."
        )
    elif written < 1:
        warn(
            f"about {1 - written:.0%} of {name} was never written, and is read as "
            f"{dataset.fillvalue}. If its writer was stopped early, write it again."
        )
    return dataset


def _share_written(dataset: Any) -> float:
    """From 0 to 1. HDF5 gives the fill value for the rest."""
    if dataset.is_virtual:
        return float(min(_values_mapped(dataset) / dataset.size, 1))
    if dataset.chunks is None:
        return float(dataset.id.get_storage_size() > 0)
    sides = zip(dataset.shape, dataset.chunks, strict=True)
    chunks = math.prod(math.ceil(side / chunk_side) for side, chunk_side in sides)
    return float(min(dataset.id.get_num_chunks() / chunks, 1))


def _values_mapped(dataset: Any) -> int:
    import h5py

    settings, count = dataset.id.get_create_plist(), 0
    for index in range(settings.get_virtual_count()):
        region = settings.get_virtual_vspace(index)
        if region.get_select_type() == h5py.h5s.SEL_HYPERSLABS and region.is_regular_hyperslab():
            _, _, blocks, block_shape = region.get_regular_hyperslab()
            # An endless region takes its length from its source.
            if h5py.h5s.UNLIMITED in (*blocks, *block_shape):
                return int(dataset.size)
        count += region.get_select_npoints()
    return count


def _require_filters(name: str, dataset: Any) -> None:
    from h5py import h5z

    settings = dataset.id.get_create_plist()
    for position in range(settings.get_nfilters()):
        code, _, _, title = settings.get_filter(position)
        if h5z.filter_avail(code) or not _is_filter_applied(dataset, position):
            continue
        # Importing it registers Blosc, LZ4, Zstandard and others.
        with suppress(ImportError):
            importlib.import_module("hdf5plugin")
        if not h5z.filter_avail(code):
            known_as = f" ({title.decode(errors='replace').partition(';')[0]})" if title else ""
            raise EigenfacesError(
                f"{name} is packed with HDF5 filter {code}{known_as}, which is not installed. "
                "Save it with gzip, or add the common filters: pip install hdf5plugin"
            )


def _is_filter_applied(dataset: Any, position: int) -> bool:
    """A writer that lacks an optional filter skips it, and marks that in each chunk's mask."""
    masks: set[int] = set()
    dataset.id.chunk_iter(lambda chunk: masks.add(chunk.filter_mask))
    return any(not mask & (1 << position) for mask in masks)
