"""Rows of text cells from a CSV or TSV file, as people save them."""

import csv
import gzip
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import IO, cast

from eigenfaces.data.formats.containers import READ_ERRORS
from eigenfaces.errors import EigenfacesError

Row = tuple[int, list[str]]
"""A line number from 1, and the cells on that line."""

# In order of preference: where semicolons and commas both fit, the commas are decimal.
_DELIMITERS = "\t;|,"
_SAMPLE_LINES = 60
_SAMPLE_BYTES = 4_000_000


def open_unzipped(path: Path) -> IO[bytes]:
    """The file's bytes, unpacked if it is gzipped."""
    with path.open("rb") as file:
        zipped = file.read(2) == b"\x1f\x8b"
    return cast(IO[bytes], gzip.open(path)) if zipped else path.open("rb")


def read_rows(path: Path, encoding: str | None = None) -> Iterator[Row]:
    """The rows that are not empty, without blanks around cells or empty cells at the end."""
    try:
        with open_unzipped(path) as file:
            # Whole lines, so that no character is cut. A UTF-16 line ends one zero byte later.
            sample = file.read(_SAMPLE_BYTES) + file.readline(_SAMPLE_BYTES)
            sample += b"\0" if file.read(1) == b"\0" else b""
            encoding = encoding or _encoding(path, sample)
            file.seek(0)
            yield from _rows(io.TextIOWrapper(file, encoding, newline=""))
    except EigenfacesError:
        raise
    except (UnicodeError, LookupError) as error:
        raise EigenfacesError(
            f"cannot read {path} as {encoding} text. Name its encoding with `encoding=`."
        ) from error
    except (csv.Error, *READ_ERRORS) as error:
        cause = getattr(error, "strerror", None) or error
        raise EigenfacesError(f"cannot read {path}: {cause}.") from error


def _encoding(path: Path, sample: bytes) -> str:
    from charset_normalizer import from_bytes

    # Its own ranking is made for prose, and misjudges the few accents and signs in a table.
    # Where the bytes are valid UTF-8, that is the shortest reading.
    matches = from_bytes(sample, threshold=10, cp_isolation=["utf_8", "utf_16", "cp1252"])
    match = min(matches, key=lambda match: len(str(match)), default=None)
    if match is None or "\0" in str(match):
        raise EigenfacesError(
            f"{path} is not UTF-8, UTF-16 or Windows-1252 text. "
            "If it is text, name its encoding with `encoding=`."
        )
    return match.encoding


def _rows(text: IO[str]) -> Iterator[Row]:
    sample = [line.lstrip("\ufeff") for line in islice(text, _SAMPLE_LINES)]
    if declared := re.fullmatch(r'"?sep=(.)"?\s*', sample[0] if sample else ""):
        delimiter, sample[0] = declared[1], "\n"
    else:
        delimiter = _delimiter(sample)
    reader = csv.reader(chain(sample, text), delimiter=delimiter, skipinitialspace=True)
    for row in reader:
        if cells := trimmed([cell.strip().strip("\x1a") for cell in row]):
            yield reader.line_num, cells


def trimmed(cells: list[str]) -> list[str]:
    """Without the empty cells at the end."""
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _delimiter(lines: list[str]) -> str:
    """The one that cuts the most lines into equally many cells. Titles and notes are outvoted."""

    def agreement(delimiter: str) -> int:
        rows = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
        try:
            widths = Counter(len(row) for row in rows if len(row) > 1)
        except csv.Error:
            return 0
        return max(widths.values(), default=0)

    votes = {delimiter: agreement(delimiter) for delimiter in _DELIMITERS}
    best = max(votes, key=votes.__getitem__)
    if votes[best] * 2 > sum(bool(line.strip()) for line in lines):
        return best
    numbers_apart = sum(bool(re.search(r"\d +[-+.\d]", line)) for line in lines)
    return " " if numbers_apart * 2 > len(lines) else best if votes[best] else ","
