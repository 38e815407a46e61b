"""Tables of pupils: a placement from each row, and the row that gives a placement back."""

import cmath
import math
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import islice
from pathlib import Path

import numpy as np

from eigenfaces.errors import EigenfacesError, some_of, warn
from eigenfaces.framing.eye_columns import (
    HEADER,
    MARGIN_HEADING,
    SIZE_HEADER,
    find_eye_columns,
    no_pupils,
)
from eigenfaces.framing.eye_geometry import doubt_about
from eigenfaces.framing.placement import Placement
from eigenfaces.imaging.geometry import Size, parse_margin, parse_size, size_text, widening
from eigenfaces.support.files import PathLike, write_csv
from eigenfaces.text.delimited import Row, read_words
from eigenfaces.text.names import NameLookup
from eigenfaces.text.numbers import is_missing, plain_number

# Where the pupils lie in the detector's square, in sides from its centre.
_LEFT_PUPIL, _RIGHT_PUPIL = -0.186 - 0.122j, 0.186 - 0.122j
_LEAST_PIXELS_APART = 2
_ROWS_TO_TELL = 500
_PERCENT = 100
_DECIMALS_WRITTEN, _DECIMALS_TRUSTED = 8, 6


class EyeTable:
    """Rows of a photo's name, and the x and y of each pupil. Empty cells mean no face."""

    def __init__(self, path: Path, encoding: str | None) -> None:
        self._path, self._rows = path, read_words(path, encoding)
        self._columns = find_eye_columns(path, self._rows)
        # The first rows show the table's unit, and whether its numbers can be pupils at all.
        sample = list(islice(self._all_numbers(self._columns.pupils), _ROWS_TO_TELL))
        self._sample = np.reshape(sample, (-1, 4))
        # Rows of zeros or of -1 stand for no face, and say nothing of the unit.
        largest = self._sample.max(axis=1)
        fractions, pixels = np.sum((largest > 0) & (largest <= 1)), np.sum(largest > 1)
        self._has_fractions = fractions > pixels and not self._columns.size
        self._may_be_percent = not self._has_fractions and bool(np.all(largest <= _PERCENT))
        self._has_warned = False

    @cached_property
    def _by_name(self) -> NameLookup[Row]:
        at = self._columns.name
        return NameLookup((row[1][at], row) for row in self._rows if len(row[1]) > at)

    def _all_numbers(self, columns: Sequence[int]) -> Iterator[list[float]]:
        return filter(None, (_numbers(cells, columns) for _, cells in self._rows))

    def crop_size(self) -> Size | None:
        """That of the crops which the table was written for, if it says."""
        sizes = {f"{width:g}x{height:g}" for width, height in self._all_numbers(self._columns.size)}
        if len(sizes) > 1:
            raise EigenfacesError(
                f"{self._path} is for crops of several sizes: {some_of(sorted(sizes))}. Choose "
                "one with `size=`."
            )
        return parse_size(sizes.pop(), f"the crops' size in {self._path}") if sizes else None

    def crop_margin(self) -> float:
        """That of the first crop which the table was written for."""
        return parse_margin(next(self._all_numbers(self._columns.margin), [0])[0])

    def lists(self, name: str) -> bool:
        return bool(self._by_name.find(name))

    def placements(self, name: str, photo: Size) -> list[Placement]:
        rows = self._by_name.find(name)
        if not rows:
            raise EigenfacesError(
                f"{self._path} has no row for {name}. Add one, or leave it out with `exclude=`."
            )
        found = {self._placement(name, row, photo) for row in rows}
        if len(found) > 1:
            raise EigenfacesError(
                f"lines {rows[0][0]} and {rows[1][0]} of {self._path} could both be for {name}. "
                "Keep one, or give each photo's folder too."
            )
        return [placement for placement in found if placement is not None]

    def _placement(self, name: str, row: Row, photo: Size) -> Placement | None:
        line, cells = row

        def error(fault: str) -> EigenfacesError:
            return EigenfacesError(
                f"line {line} of {self._path}, for {name}, {fault}. Give each pupil's x and y "
                "from the top left: all in pixels, or all in fractions of the photo's size."
            )

        if all(is_missing(cells[at]) for at in self._columns.pupils if at < len(cells)):
            return None
        numbers = _numbers(cells, self._columns.pupils)
        if not numbers:
            raise error("does not give four numbers")
        unit = photo * 2 if self._has_fractions else (1, 1, 1, 1)
        pixels = np.multiply(numbers, unit).tolist()
        first, second = complex(*pixels[:2]), complex(*pixels[2:])

        crop = _numbers(cells, self._columns.size)
        if crop and min(crop) >= 1 and first != second:
            # These pupils stand for a rectangle, which may be tiny, overhang or lie upside down.
            placement = _as_written(around_pupils(first, second, photo), crop)
            if _is_inside(complex(placement.x, placement.y), photo):
                return placement
        if not (_is_inside(first, photo) and _is_inside(second, photo)):
            raise error(f"puts a pupil outside the photo, which is {size_text(photo)}")
        if abs(second - first) < _LEAST_PIXELS_APART:
            raise error("puts both pupils in one place")
        if self._may_be_percent and min(photo) > 2 * _PERCENT:
            self._warn_once(
                f"every pupil in {self._path} lies within {_PERCENT} pixels of the top left of "
                f"its photo. If the numbers are percentages, divide them by {_PERCENT}."
            )
        if not self._columns.are_named:
            self._check_geometry(pixels, unit, photo)
        # Some tools mean the picture's left, and others the person's.
        left, right = sorted([pixels[:2], pixels[2:]])
        return around_pupils(complex(*left), complex(*right), photo)

    def _check_geometry(self, pixels: list[float], unit: Sequence[int], photo: Size) -> None:
        doubt = doubt_about(self._sample * unit, np.array(pixels), photo)
        if doubt and doubt.is_sure:
            raise no_pupils(self._path, f"its numbers look like {doubt.looks_like}")
        if doubt:
            self._warn_once(
                f"the numbers in {self._path} are taken for the pupils of tilted heads, but may "
                f"be {doubt.looks_like}. If they are pupils, head them {', '.join(HEADER[1:])}."
            )

    def _warn_once(self, message: str) -> None:
        if not self._has_warned:
            self._has_warned = True
            warn(message)


def _numbers(cells: list[str], columns: Sequence[int]) -> list[float]:
    """A number from each of the columns, or else none at all."""
    values = (plain_number(cells[at]) for at in columns if at < len(cells))
    numbers = [value for value in values if value is not None]
    return numbers if len(numbers) == len(columns) else []


def _is_inside(point: complex, photo: Size) -> bool:
    return 0 <= point.real <= photo[0] and 0 <= point.imag <= photo[1]


def around_pupils(left: complex, right: complex, photo: Size) -> Placement:
    """The square that the detector would find."""
    across = (right - left) / (_RIGHT_PUPIL - _LEFT_PUPIL)
    centre, (side, angle) = left - _LEFT_PUPIL * across, cmath.polar(across)
    return Placement(centre.real, centre.imag, side, side, math.degrees(angle), photo)


def _as_written(square: Placement, crop: Sequence[float]) -> Placement:
    """Without the error of rounding, which would tip an edge that lies just between two pixels."""
    x, y, side = (round(value, _DECIMALS_TRUSTED) for value in square[:3])
    # A shorter side with few decimals was typed as a box's, and the longer came from it. Working
    # that out again gives the same float as before.
    shorter = round(square.width * min(crop) / max(crop), _DECIMALS_TRUSTED)
    if shorter == round(shorter, 2):
        side = shorter / min(crop) * max(crop)
    return square._replace(x=x, y=y, width=side, height=side)


def write_eyes(
    path: PathLike, faces: Iterable[tuple[str, Placement | None]], size: Size, margin: float
) -> Path:
    """Write the pupils that would give these placements again, and the crops' size and margin."""
    framing: dict[str, float] = dict(zip(SIZE_HEADER, size, strict=True))
    if margin:
        framing[MARGIN_HEADING] = margin
    header = (*HEADER, *framing)

    def cells(placement: Placement | None) -> Sequence[float | str]:
        if placement is None:
            return [""] * (len(header) - 1)
        square = placement._replace(width=max(placement.width, placement.height) / widening(margin))
        left, right = square.point(_LEFT_PUPIL), square.point(_RIGHT_PUPIL)
        pupils = (left.real, left.imag, right.real, right.imag)
        return [*(round(value, _DECIMALS_WRITTEN) for value in pupils), *framing.values()]

    return write_csv(path, header, ([name, *cells(found)] for name, found in faces))
