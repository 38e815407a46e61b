"""Labels as text, which is how they are kept and compared, and back in the type they had."""

import unicodedata
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from eigenfaces.errors import EigenfacesError, some_of, warn
from eigenfaces.support.arrays import Array

Labels = Sequence[object] | Array
"""One for each image: text, numbers or truth values."""


def label_text(value: object) -> str:
    """A label stored as a number or as bytes, as text: 3.0 is `3`."""
    if isinstance(value, bytes):
        return value.decode("utf-8", "backslashreplace")
    is_whole = isinstance(value, float | np.floating) and float(value).is_integer()
    return str(int(value)) if is_whole else str(value)  # type: ignore[call-overload]


def given_labels(labels: Any) -> tuple[tuple[str, ...], str | None]:
    """Labels from Python as text, and the name of their NumPy type unless they are text."""
    values = np.asarray(labels if hasattr(labels, "__array__") else _listed(labels))
    if values.dtype == object:
        values = np.array(values.tolist())
    if values.shape[1:] == (1,):
        values = values[:, 0]
    if values.ndim != 1:
        raise EigenfacesError(f"labels are one value for each image; got shape {values.shape}.")
    if values.dtype.kind == "f" and np.isnan(values).any():
        row = int(np.argmax(np.isnan(values)))
        raise EigenfacesError(f"label {row} (counted from 0) is NaN. Name or drop that image.")
    label_type = values.dtype.name if values.dtype.kind in "biuf" else None
    return tuple(map(label_text, values)), label_type


def _listed(labels: Any) -> list[object]:
    if isinstance(labels, str) or not isinstance(labels, Iterable):
        raise EigenfacesError(f"labels are one value for each image; got {labels!r}.")
    return list(labels)


def typed_labels(labels: Sequence[str], label_type: str | None) -> Array:
    """The labels as an array of `label_type`, or of text if any of them is not of that type."""
    texts = np.array(labels, str)
    if label_type is None:
        return texts
    try:
        values = texts == "True" if label_type == "bool" else texts.astype(label_type)
    except (ValueError, OverflowError):
        return texts
    return values if list(map(label_text, values)) == list(labels) else texts


def warn_of_look_alikes(labels: Iterable[str]) -> None:
    groups: dict[str, list[str]] = {}
    for label in sorted(set(labels)):
        plain = unicodedata.normalize("NFKC", label).strip().removesuffix(".")
        # In a set of letters, `a` and `A` are meant to differ.
        groups.setdefault(plain.casefold() if len(plain) > 1 else plain, []).append(label)
    if alike := [" and ".join(map(repr, group)) for group in groups.values() if len(group) > 1]:
        warn(
            "labels that differ only in case, a final point or how a letter is stored are "
            f"separate classes: {some_of(alike)}. If they are one, spell them alike."
        )
