"""What the engine asks of its input."""

import numpy as np
from numpy.typing import ArrayLike

from eigenfaces.errors import EigenfacesError
from eigenfaces.support.arrays import Array, spans


def as_numbers(values: ArrayLike) -> Array:
    """An array of real numbers, in its own type and without a copy where it already is one."""
    try:
        array = np.asarray(values)
        if array.dtype.kind == "O":
            array = array.astype(np.float64)
    except (TypeError, ValueError) as error:
        raise EigenfacesError(f"samples must be equally long rows of numbers: {error}") from error
    if array.dtype.kind not in "buif":
        raise EigenfacesError(f"samples must be real numbers; got values of type {array.dtype}.")
    return array


def require_matrix(shape: tuple[int, ...], name: str = "samples") -> None:
    if len(shape) != 2 or shape[1] == 0:
        raise EigenfacesError(
            f"{name} must be an (n, d) matrix; got shape {shape}. "
            "Flatten images with pixels.reshape(len(pixels), -1)."
        )


def require_finite(rows: Array, first_row: int = 0) -> None:
    """Refuse NaN and infinity in (n, d) rows, which are numbered from `first_row`."""
    if rows.dtype.kind != "f":
        return
    for span in spans(len(rows), (1 << 20) // max(1, rows.shape[1])):
        finite = np.isfinite(rows[span])
        if not finite.all():
            row, column = np.argwhere(~finite)[0]
            value = "NaN" if np.isnan(rows[span][row, column]) else "an infinite value"
            raise EigenfacesError(
                f"row {first_row + span.start + row} holds {value} in column {column} "
                "(both counted from 0). Drop that row or fill the value in."
            )
