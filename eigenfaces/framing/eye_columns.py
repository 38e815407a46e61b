"""Which columns of a table hold the photos' names and the pupils."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from eigenfaces.errors import EigenfacesError, counted, some_of
from eigenfaces.text.delimited import Row
from eigenfaces.text.headings import name_columns
from eigenfaces.text.names import IMAGE_SUFFIX
from eigenfaces.text.numbers import is_missing, is_number

HEADER = ("name", "left_eye_x", "left_eye_y", "right_eye_x", "right_eye_y")
SIZE_HEADER = ("crop_width", "crop_height")
MARGIN_HEADING = "crop_margin"
_COORDINATES = 4
_ROWS_TO_TELL = 200

# These match a heading's words, in lower case and parted by spaces.
_EYE = re.compile(r"eye|pupil|iris|\b[xy]?[lr]e[xy]?\b")
_SIDE = re.compile(r"left|right|\b([xy]?[lr]|[lr][xy])\b")
_EXTENT = re.compile(r"width|height|\b[wh]\b")
_BOX = r"box|\b(rect|roi|top|bottom|(tl|br)\b)|\b[xy]?(min|max)[xy]?\b"
_BESIDE_THE_PUPIL = r"upper|lower|corner|inner|outer|brow|lid\b|lash|glass"
_OTHER_LANDMARK = r"nose|mouth|jaw|chin\b|cheek|\b(left|right)?(ear|lip)s?\b"
_NO_PUPIL = re.compile(f"{_BOX}|{_BESIDE_THE_PUPIL}|{_OTHER_LANDMARK}")
# The x or y in these words is no axis.
_HOLDS_NO_AXIS = re.compile(r"eye|index|pixel|px|box|max")


class EyeColumns(NamedTuple):
    """Where a row holds what.

    Attributes:
        pupils: x and y of one, then of the other.
        are_named: the header says that they are pupils.
        size: the crops' width and height, in a table that `crop` wrote.
        margin: their margin, if they have one.
    """

    name: int
    pupils: list[int]
    are_named: bool
    size: Sequence[int] = ()
    margin: Sequence[int] = ()


def find_eye_columns(path: Path, rows: Sequence[Row]) -> EyeColumns:
    """Those that the header calls pupils, or else the only four numbers beside a name."""
    wide_rows = [cells for _, cells in rows if len(cells) >= _COORDINATES]
    header, data = header_and_data(wide_rows[:_ROWS_TO_TELL])
    words = [_words(heading) for heading in header]
    size = [header.index(heading) for heading in SIZE_HEADER if heading in header]
    size = size if len(size) == len(SIZE_HEADER) else []
    if pupils := _named_pupils(words):
        margin = [at for at, heading in enumerate(header) if heading == MARGIN_HEADING]
        return EyeColumns(name_column(header, data, pupils), pupils, True, size, margin)
    if not data:
        raise no_pupils(path, "no row holds a name and four numbers")

    points = [at for at, own in enumerate(words) if _axis(own)]
    name_at = name_column(header, data, points)
    identifiers = {name_at, *(at for at in name_columns(header) if header[at] or at < name_at)}
    numbers = [at for at in _numeric_columns(data) if at not in identifiers]
    if len(points) == _COORDINATES and all(_SIDE.search(words[at]) for at in points):
        # Only a left and a right point are given, so the other numbers are no landmarks.
        numbers = points
    if len(numbers) != _COORDINATES:
        called = f" ({some_of([header[at] for at in numbers if at < len(header)])})"
        found = f"its rows hold {counted(len(numbers), 'number')}{called if header else ''}"
        raise no_pupils(path, f"{found}, and no header says which four are the pupils")
    headed = [at for at in numbers if at < len(header)]
    if any(_NO_PUPIL.search(words[at]) or _EXTENT.search(words[at]) for at in headed):
        raise no_pupils(path, f"its numbers are called {some_of([header[at] for at in headed])}")
    return EyeColumns(name_at, _two_points(words, headed) or numbers, False)


def no_pupils(path: Path, found: str) -> EigenfacesError:
    return EigenfacesError(
        f"cannot find pupils in {path}: {found}. If it has them, head their columns "
        f"{', '.join(HEADER[1:])}. If not, place the faces with `crop_faces=True`."
    )


def header_and_data(rows: list[list[str]]) -> tuple[list[str], list[list[str]]]:
    """The header, which may be empty, and the rows that hold four numbers or more."""
    data = [cells for cells in rows if sum(map(is_number, cells)) >= _COORDINATES]
    above = rows[: rows.index(data[0])] if data else rows
    headers = [
        cells
        for cells in above
        if sum(not (is_number(cell) or is_missing(cell)) for cell in cells) >= _COORDINATES
    ]
    # A title or a row of units may be as wide, but names no x and y.
    header = max(headers, key=lambda own: sum(bool(_axis(_words(c))) for c in own), default=[])
    if header and data and len(data[0]) == len(header) + 1:
        # CelebA and R write no heading over the names.
        starts_with_name = not is_number(data[0][0]) or is_number(data[0][-1])
        if starts_with_name and _axis(_words(header[0])):
            header = ["", *header]
    return header, data


def _words(heading: str) -> str:
    """`leftEye_X1` as `left eye x 1`."""
    parted = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", heading)
    return " ".join(re.findall(r"[^\W\d_]+|\d+", parted.casefold()))


def _axis(words: str) -> str | None:
    """`x` or `y`, for the heading of a coordinate."""
    bare = _HOLDS_NO_AXIS.sub(" ", words)
    # Headings such as `leftpupilx` run their words together.
    bare = re.sub(r"left|right|pupil|iris|cent(er|re)|nose|mouth|min", " ", bare)
    if letter := re.search(r"\b(?:[lr]e?)?([xy])(?:[lr]e?)?\b", bare):
        return letter[1]
    if bare != words and (line := re.search(r"\b(row|col|column)\b", bare)):
        return "y" if line[1] == "row" else "x"
    return None


def _named_pupils(words: list[str]) -> list[int]:
    """The columns that are headed as the centres of two eyes, or none."""
    eyes = [at for at, own in enumerate(words) if _EYE.search(own) and not _NO_PUPIL.search(own)]
    if any(_EXTENT.search(words[at]) for at in eyes):
        # The x and y are the corner of a box around the eye.
        return []
    centres = [at for at in eyes if re.search(r"pupil|iris|cent(er|re)", words[at])]
    return _two_points(words, centres) or _two_points(words, eyes)


def _two_points(words: list[str], among: Sequence[int]) -> list[int]:
    """The columns x, y, x, y, if the headings give just two of each axis."""
    xs, ys = ([at for at in among if _axis(words[at]) == axis] for axis in "xy")
    if len(xs) != 2 or len(ys) != 2:
        return []
    # In alphabetical order, each x meets its own y.
    xs, ys = sorted(xs, key=words.__getitem__), sorted(ys, key=words.__getitem__)
    return [xs[0], ys[0], xs[1], ys[1]]


def _numeric_columns(data: list[list[str]]) -> list[int]:
    counts = Counter(at for cells in data for at, cell in enumerate(cells) if is_number(cell))
    return sorted(at for at, count in counts.items() if 2 * count >= len(data))


def name_column(header: list[str], data: list[list[str]], taken: Sequence[int]) -> int:
    """That of file names, or else one headed like names, or else the first that is filled."""
    cells = data[-1] if data else header
    filled = [at for at, cell in enumerate(cells) if cell and at not in taken]
    files = [at for at in filled if IMAGE_SUFFIX.search(cells[at])]
    headed = [at for at in name_columns(header) if at in filled and header[at]]
    text = [at for at in filled if not is_number(cells[at])]
    first_text = text[:1] if header and not header[0] else []
    headed_files = [at for at in headed if at in files]
    return (headed_files or files or headed or first_text or filled or [0])[0]
