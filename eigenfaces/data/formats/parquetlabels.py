"""The labels of a Parquet table, with the class names that Hugging Face keeps in its metadata."""

import json
from collections import Counter
from typing import Any

import numpy as np

from eigenfaces.data.formats.parquetimages import first_cell
from eigenfaces.data.formats.request import Request
from eigenfaces.data.formats.variables import LabelRank, label_rank, warn_of_label_choice
from eigenfaces.errors import EigenfacesError
from eigenfaces.text.headings import label_column
from eigenfaces.text.labels import label_text, label_vector
from eigenfaces.text.names import composed

# How Hugging Face marks a row without a label, as it does all those of many test sets.
_NO_LABEL = -1


def label_ranks(table: Any, images: str | None) -> dict[str, LabelRank]:
    """The columns that may hold labels, the likeliest first."""
    # A struct, such as a mask's file, is no label.
    names = [
        name
        for name in table.column_names
        if name != images and not isinstance(first_cell(table[name]), dict)
    ]
    declared = _class_names(table)
    ranks = {name: _rank(table, name, name in declared) for name in names}
    sure = [name for name in names if ranks[name] < LabelRank.DOUBTFUL]
    at = label_column(sure)
    usual = None if at is None or sure[at].casefold() in ("name", "names") else sure[at]

    def preference(name: str) -> tuple[bool, bool, bool, LabelRank]:
        is_list = isinstance(first_cell(table[name]), list)
        return name not in sure, is_list, name != usual, ranks[name]

    ranked = [name for name in names if ranks[name] != LabelRank.NONE]
    return {name: ranks[name] for name in sorted(ranked, key=preference)}


def _rank(table: Any, name: str, is_declared: bool) -> LabelRank:
    rank, column = label_rank(name), table[name]
    if name == "y" and "x" in table.column_names and np.isscalar(first_cell(table["x"])):
        # A coordinate, in all likelihood.
        return LabelRank.DOUBTFUL
    if is_declared or label_column([name]) is not None:
        return min(rank, LabelRank.OTHER_CLASS)
    if rank in (LabelRank.DOUBTFUL, LabelRank.ID):
        # Measurements form no classes, and neither do numbers that each row has to itself.
        is_discrete = isinstance(first_cell(column), int | str)
        if not is_discrete or len(set(column.to_pylist())) == len(column):
            return LabelRank.NONE
    return rank


def row_labels(request: Request, table: Any, ranks: dict[str, LabelRank]) -> list[str | None]:
    """From the first column of `ranks`. A row that has no label gives None."""
    chosen, *others = ranks
    rivals = [name for name in others if ranks[name] < LabelRank.DOUBTFUL]
    if rivals or ranks[chosen] >= LabelRank.DOUBTFUL:
        warn_of_label_choice(request, chosen, rivals or others)

    place = f"{chosen} in {request.path}"
    class_names = _class_names(table).get(chosen)
    values = _one_a_row(table[chosen].to_pylist(), place)
    numbers = {value for value in values if isinstance(value, int | float)}
    # Two classes are often written as -1 and 1.
    is_signed = numbers == {-1, 1} or min(numbers, default=0) < _NO_LABEL
    if class_names or not is_signed:
        values = [None if value == _NO_LABEL else value for value in values]
    if not (class_names and numbers):
        return [None if value is None else label_text(value) for value in values]

    name_of = dict(enumerate(_told_apart(class_names)))
    if unnamed := numbers - {_NO_LABEL, *name_of}:
        raise EigenfacesError(
            f"{place} holds class {min(unnamed)}, but the file names only classes 0 to "
            f"{len(name_of) - 1}. Write it again, or give `labels=`."
        )
    return [name_of.get(value) for value in values]


def _one_a_row(cells: list[Any], place: str) -> list[Any]:
    """The values, with None for NaN. Lists have to hold one label each, or be one-hot."""
    if not any(isinstance(cell, list) for cell in cells):
        return [cell if cell == cell else None for cell in cells]
    lengths = {len(cell or ()) for cell in cells}
    if lengths <= {0, 1}:
        return [cell[0] if cell else None for cell in cells]
    if len(lengths) > 1:
        raise EigenfacesError(
            f"{place} has several labels for some images. Give one for each with `labels=`."
        )
    return list(label_vector(np.array(cells), place).tolist())


def _class_names(table: Any) -> dict[str, list[str]]:
    """For each column declared as a `ClassLabel`, the names of its classes 0, 1 and so on."""
    metadata = json.loads((table.schema.metadata or {}).get(b"huggingface", "{}"))
    features = metadata.get("info", {}).get("features") or {}
    declared = {}
    for column, feature in features.items():
        # A column of lists wraps the feature of its items, in either of two ways.
        item = feature[0] if isinstance(feature, list) else feature.get("feature", feature)
        if isinstance(item, dict) and item.get("_type") == "ClassLabel":
            declared[column] = [composed(str(name)) for name in item.get("names") or ()]
    return declared


def _told_apart(names: list[str]) -> list[str]:
    """Classes that share a name, as ImageNet's bird and machine `crane` do, get their numbers."""
    counts = Counter(names)
    return [name if counts[name] == 1 else f"{name} ({at})" for at, name in enumerate(names)]
