"""ARFF, as Weka and OpenML write it: an attribute for each pixel, and one for the class."""

import re
from contextlib import suppress

import numpy as np

from eigenfaces.data.formats.layout import Stack, require_shape, stack_of_rows
from eigenfaces.data.formats.request import Request
from eigenfaces.data.levels import compact
from eigenfaces.data.naming import label_text, written_label
from eigenfaces.data.text.delimited import open_text
from eigenfaces.data.text.headings import label_column, name_columns
from eigenfaces.errors import EigenfacesError


def is_arff(request: Request) -> bool:
    return bool(re.search(rb"(?im)^(\xef\xbb\xbf)?@relation\s", request.start))


def read_arff(request: Request) -> Stack:
    from scipy.io.arff import loadarff

    path, records = request.path, None
    faults = (NotImplementedError, IndexError, StopIteration)
    with open_text(path, request.options.encoding) as text, suppress(*faults):
        records, attributes = loadarff(text)
    if records is None or not len(records):
        raise EigenfacesError(
            f"{path} is cut short, or is sparse ARFF or has string attributes. Save it as CSV."
        )
    names, kinds = attributes.names(), attributes.types()
    label_at = label_column(names)
    if label_at is None and "nominal" in kinds:
        label_at = kinds.index("nominal")
    aside = {label_at, *name_columns(names)}
    pixels = [name for at, name in enumerate(names) if kinds[at] == "numeric" and at not in aside]
    shape, labels = require_shape(path, len(pixels), request.size), None
    if label_at is not None:
        cells = ("" if value == b"?" else label_text(value) for value in records[names[label_at]])
        labels = [written_label(cell, f"row {n} of {path}") for n, cell in enumerate(cells, 1)]
    rows = compact(np.column_stack([records[name] for name in pixels]))
    return stack_of_rows(rows, shape, labels)
