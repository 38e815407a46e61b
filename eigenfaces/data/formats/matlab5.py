"""The variables of a MATLAB file of version 5 to 7, which SciPy reads one at a time."""

import io
import math
import struct
import subprocess
import sys
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from eigenfaces.data.formats.layout import Shape
from eigenfaces.data.formats.matlabvariables import OBJECT, STRUCT_ARRAY, Variables, dense
from eigenfaces.support import limits
from eigenfaces.text.labels import label_text

_TRIAL_LOAD = "import io, sys, scipy.io; scipy.io.loadmat(io.BytesIO(sys.stdin.buffer.read()))"
_NUMBER_CLASSES = ("double", "single", "logical", "int", "uint", "sparse")
_WAY_OUT = "Save it with -v7.3, which streams."
_HEADER_BYTES, _TAG_BYTES = 128, 8
# The format's codes for types of element, and for the class of objects.
_INT8, _MATRIX, _COMPRESSED, _OPAQUE_CLASS = 1, 14, 15, 17


def variables_of_version_5(path: Path) -> Variables:
    from scipy.io import loadmat, whosmat
    from scipy.io.matlab import varmats_from_mat

    size = path.stat().st_size
    limits.require_memory(path, size, _WAY_OUT)
    listed: dict[str, tuple[Shape, str, io.BytesIO]] = {}
    unread: dict[str, str] = {}

    def note(key: str, part: io.BytesIO) -> None:
        try:
            [(_, shape, kind)] = whosmat(part)
        except TypeError:
            # SciPy cannot list an object, such as a `string`, so each variable is listed alone.
            unread[key] = OBJECT
            return
        if kind != "struct":
            listed[key] = shape, kind, part
        elif math.prod(shape) == 1:
            for field, field_part in _fields(f"{key} in {path}", part):
                note(f"{key}.{field}", field_part)
        elif math.prod(shape) > 1:
            unread[key] = STRUCT_ARRAY

    with path.open("rb") as file:
        for key, part in varmats_from_mat(file):
            if key and not key.startswith("__"):
                note(_name_of_object(path, part) if key == "None" else key, part)

    def array(key: str) -> Any:
        (shape, kind, part), name = listed[key], f"{key} in {path}"
        if kind != "sparse":
            limits.require_held(name, math.prod(shape), size * limits.DEFLATE_RATIO)
        limits.require_memory(name, math.prod(shape) * (1 if "int8" in kind else 8), _WAY_OUT)
        # A wrong type code makes SciPy's reader crash its process, so another process goes first.
        trial = [sys.executable, "-P", "-c", _TRIAL_LOAD]
        done = subprocess.run(trial, input=part.getbuffer(), capture_output=True, check=False)
        if done.returncode not in (0, 1):
            raise ValueError("it crashes the reader")
        return dense(loadmat(part)[key.rpartition(".")[2]]).T

    def texts(key: str) -> list[str]:
        return ["".join(map(label_text, np.ravel(cell))).rstrip() for cell in array(key).ravel()]

    def shapes(*kinds: str) -> dict[str, Shape]:
        return {key: shape for key, (shape, kind, _) in listed.items() if kind.startswith(kinds)}

    return Variables(shapes(*_NUMBER_CLASSES), shapes("cell", "char"), array, texts, unread)


def _fields(name: str, part: io.BytesIO) -> Iterator[tuple[str, io.BytesIO]]:
    """Each field of a file's one struct, as a file of its own.

    SciPy would load the struct whole, and allocate whatever its fields claim. Taken apart, they
    are listed and checked first, as any variable is.
    """
    header, order = _header_and_order(part)
    _flags, _shape, _name, name_length, names, *fields = _elements(_matrix(name, part), order)
    [step] = struct.unpack(f"{order}i", name_length[1])
    for index, (_, field) in enumerate(fields):
        # A field that was never set is a bare tag.
        if not field:
            continue
        field_name = bytes(names[1][index * step : (index + 1) * step]).partition(b"\0")[0]
        elements = list(_elements(field, order))
        [flags] = struct.unpack_from(f"{order}I", elements[0][1])
        # A field has an empty name, after its flags and, unless it is an object, its shape.
        name_at = 1 if flags & 0xFF == _OPAQUE_CLASS else 2
        elements[name_at] = _INT8, memoryview(field_name)
        pieces: list[bytes | memoryview] = []
        for kind, data in elements:
            pieces += [struct.pack(f"{order}II", kind, len(data)), data, bytes(-len(data) % 8)]
        tag = struct.pack(f"{order}II", _MATRIX, sum(map(len, pieces)))
        yield field_name.decode("latin-1"), io.BytesIO(b"".join([header, tag, *pieces]))


def _name_of_object(path: Path, part: io.BytesIO) -> str:
    """SciPy calls every object `None`."""
    _, order = _header_and_order(part)
    _flags, (_, name), *_ = _elements(_matrix(f"an object in {path}", part), order)
    return bytes(name).decode("latin-1")


def _header_and_order(part: io.BytesIO) -> tuple[bytes, str]:
    header = bytes(part.getbuffer()[:_HEADER_BYTES])
    return header, "<" if header.endswith(b"IM") else ">"


def _matrix(name: str, part: io.BytesIO) -> memoryview:
    """The body of a file's one variable, unpacked."""
    _, order = _header_and_order(part)
    kind, body = next(_elements(part.getbuffer()[_HEADER_BYTES:], order))
    if kind != _COMPRESSED:
        return body
    unpacker = zlib.decompressobj()
    tag = unpacker.decompress(body, _TAG_BYTES)
    _, length = struct.unpack(f"{order}II", tag)
    limits.require_held(name, length, len(body) * limits.DEFLATE_RATIO)
    # Its fields are copied out of it.
    limits.require_memory(name, 2 * length, _WAY_OUT)
    return memoryview(unpacker.decompress(unpacker.unconsumed_tail, max(length, 1)))


def _elements(data: memoryview, order: str) -> Iterator[tuple[int, memoryview]]:
    """The type and the data of each element in a row of them."""
    at = 0
    while at < len(data):
        kind, length = struct.unpack_from(f"{order}II", data, at)
        # Up to four bytes may lie in the tag itself, whose first word then holds their count too.
        if short_length := kind >> 16:
            yield kind & 0xFFFF, data[at + 4 : at + 4 + short_length]
            at += _TAG_BYTES
            continue
        start = at + _TAG_BYTES
        if start + length > len(data):
            raise ValueError("a variable is cut short")
        yield kind, data[start : start + length]
        at = start + length + -length % 8
