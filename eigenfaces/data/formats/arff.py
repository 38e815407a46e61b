"""ARFF, as Weka and OpenML write it: an attribute for each pixel, and one for the class."""

import re
from collections.abc import Iterable, Sequence

import numpy as np

from eigenfaces.data.formats.arfftext import Attribute, Row, parsed
from eigenfaces.data.formats.layout import Stack, require_shape, shape_of_row, stack_of_rows
from eigenfaces.data.formats.request import Request
from eigenfaces.errors import EigenfacesError, warn
from eigenfaces.imaging.levels import compact
from eigenfaces.text.delimited import open_text
from eigenfaces.text.headings import label_column, name_columns
from eigenfaces.text.labels import label_text, written_label

_RELATION = re.compile(rb"(?i)(^(\xef\xbb\xbf|\xff\xfe|\xfe\xff)?|[\r\n])[ \t]*@relation\s")
_ID_SUFFIX = re.compile(r"[ _-]id$", re.I)


def is_arff(request: Request) -> bool:
    # Without its zero bytes, UTF-16 reads as ASCII.
    return bool(_RELATION.search(request.start.replace(b"\0", b"")))


def read_arff(request: Request) -> Stack:
    path = request.path
    with open_text(path, request.options.encoding) as text, parsed(path, text) as contents:
        return _stack(request, *contents)


def _stack(request: Request, attributes: Sequence[Attribute], rows: Iterable[Row]) -> Stack:
    path, names = request.path, [name for name, _ in attributes]
    row_names = name_columns(names)
    numeric = [
        at for at, (_, kind) in enumerate(attributes) if kind == "NUMERIC" and at not in row_names
    ]
    label_at = _class_attribute(request, attributes, numeric)
    pixels_at = [at for at in numeric if at != label_at]
    if not pixels_at:
        raise EigenfacesError(f"{path} has no numeric attributes. Declare its pixels as numeric.")
    shape = require_shape(path, len(pixels_at), request.size)
    spool, labels = request.new_spool(len(pixels_at)), []
    for place, values in rows:
        pixels = [values[at] for at in pixels_at]
        if None in pixels:
            name = names[pixels_at[pixels.index(None)]]
            raise EigenfacesError(f"{place} has no value for {name}. Fill it in, or drop that row.")
        spool.append(compact(np.array([pixels], float)))
        if label_at is not None:
            label = values[label_at]
            labels.append(written_label("" if label is None else label_text(label), place))
    if not len(spool.rows()):
        raise EigenfacesError(f"{path} has no rows after @data. Copy or download it again.")
    return stack_of_rows(spool.rows(), shape, labels or None)


def _class_attribute(
    request: Request, attributes: Sequence[Attribute], numeric: Sequence[int]
) -> int | None:
    """One that is named like a label; or else the last that can be a class, as Weka takes it."""
    names = [name for name, _ in attributes]
    row_names, last = name_columns(names), len(names) - 1
    if (named := label_column(names, besides=row_names)) is not None:
        return named
    nominal = [at for at, (_, kind) in enumerate(attributes) if isinstance(kind, list)]
    strings = [
        at for at, (_, kind) in enumerate(attributes) if kind == "STRING" and at not in row_names
    ]
    if last in nominal or last in strings:
        return last
    is_no_pixel = last in numeric and shape_of_row(len(numeric) - 1, request.size) is not None
    candidates = [last] if is_no_pixel else nominal or strings
    if not candidates:
        # With nothing better, `name` or `subject_id` names the class and not the row.
        return label_column([_ID_SUFFIX.sub("", name) for name in names])
    if is_no_pixel or len(candidates) > 1:
        warn(
            f"the attribute {attributes[candidates[-1]][0]} of {request.path} is taken for the "
            "class. To be sure, give the right one the name `class`."
        )
    return candidates[-1]
