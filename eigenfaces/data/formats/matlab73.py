"""The variables of a MATLAB file of version 7.3, which is HDF5."""

import math
from pathlib import Path
from typing import Any

from eigenfaces.data.formats.hdf5links import contents_of
from eigenfaces.data.formats.hdf5storage import checked
from eigenfaces.data.formats.layout import Shape
from eigenfaces.data.formats.matlabvariables import OBJECT, STRUCT_ARRAY, Variables, dense
from eigenfaces.support import limits
from eigenfaces.support.arrays import Array
from eigenfaces.text.labels import label_text, label_vector

# What cells and objects hold lies in these groups.
_INTERNAL = ("#refs#", "#subsystem#")


def variables_of_version_7_3(path: Path, file: Any) -> Variables:
    import h5py

    contents = contents_of(file, None, leave_out=_INTERNAL)
    items = {key.replace("/", "."): item for key, item in contents.items.items()}
    unread = {key.replace("/", "."): why for key, why in contents.out_of_reach.items()}
    numeric: dict[str, Shape] = {}
    text: dict[str, Shape] = {}
    sparse: dict[str, Shape] = {}
    # A group comes before its members.
    for key, item in items.items():
        parent, kind = key.rpartition(".")[0], item.attrs.get("MATLAB_class")
        if parent in sparse or parent in unread or "MATLAB_empty" in item.attrs:
            continue
        if "MATLAB_object_decode" in item.attrs:
            unread[key] = OBJECT
        elif "MATLAB_sparse" in item.attrs:
            sparse[key] = int(item.attrs["MATLAB_sparse"]), len(items[f"{key}.jc"]) - 1
        elif not isinstance(item, h5py.Dataset):
            continue
        elif kind == b"cell":
            text[key] = item.shape[::-1]
        elif kind == b"char":
            text[key] = item.shape[-1:]
        elif item.dtype.kind in "buif":
            numeric[key] = item.shape[::-1]
        elif parent and h5py.check_ref_dtype(item.dtype):
            # Such a field has a reference for each struct, and no class of its own.
            unread[parent] = STRUCT_ARRAY

    def array(key: str) -> Any:
        if key not in sparse:
            return checked(path, key, items[key])
        from scipy.sparse import csc_matrix

        limits.require_memory(f"{key} in {path}", 8 * math.prod(sparse[key]), "Save it as full.")
        parts = tuple(array(f"{key}.{part}")[()] for part in ("data", "ir", "jc"))
        return dense(csc_matrix(parts, sparse[key])).T

    def cell_text(key: str, cell: Any) -> str:
        values = checked(path, f"a cell of {key}", cell)[()]
        if cell.attrs.get("MATLAB_class", b"char") == b"char":
            return _as_text(values)
        return label_text(label_vector(values, f"a cell in {path}")[0])

    def texts(key: str) -> list[str]:
        values = array(key)[()]
        if values.dtype == object:
            return [cell_text(key, file[cell]) for cell in values.ravel()]
        return list(map(_as_text, values.T))

    return Variables(numeric | sparse, text, array, texts, unread)


def _as_text(codes: Array) -> str:
    return codes.astype("<u2").tobytes().decode("utf-16-le").rstrip()
