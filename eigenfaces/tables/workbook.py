"""Rows of cells from an XLSX workbook."""

import warnings
import zipfile
from pathlib import Path
from typing import Any

from eigenfaces.errors import EigenfacesError, some_of, warn
from eigenfaces.support import limits
from eigenfaces.text.delimited import Row, trimmed


class StoredNumber(str):
    """A cell that the workbook stores as a number, so that its point is surely decimal."""


def read_workbook(path: Path, sheet: str | None) -> list[Row]:
    """The rows of the named sheet, or of the first with numbers. Formulas give their results."""
    from openpyxl import load_workbook

    try:
        with zipfile.ZipFile(path) as archive:
            sizes = [member.file_size for member in archive.filelist]
        limits.require_archive(path, len(sizes), sum(sizes), max(sizes))
        with path.open("rb") as file, warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="openpyxl")
            sheets = load_workbook(file, read_only=True, data_only=True).worksheets
            titles = [each.title for each in sheets]
            if sheet is not None and sheet not in titles:
                raise EigenfacesError(f"{path} has no sheet {sheet!r}. It has {some_of(titles)}.")
            rows: list[Row] = []
            for each in sheets:
                if each.title == sheet or (sheet is None and each.sheet_state == "visible"):
                    rows = _rows(each)
                    if _has_numbers(rows):
                        break
    except EigenfacesError:
        raise
    except Exception as error:  # openpyxl raises a dozen kinds on damaged files.
        raise EigenfacesError(
            f"{path} is damaged, or is not an XLSX workbook ({error})."
        ) from error
    if sheet is None and len(titles) > 1:
        warn(f"reading the sheet {each.title!r} of {some_of(titles)}. `sheet=` chooses another.")
    return rows


def _rows(sheet: Any) -> list[Row]:
    # Some programs record a wrong size for the sheet.
    sheet.reset_dimensions()
    cells = (trimmed([_text(value) for value in row]) for row in sheet.values)
    return [(number, row) for number, row in enumerate(cells, 1) if row]


def _has_numbers(rows: list[Row]) -> bool:
    """More of them than a cover sheet has."""
    cells = (cell for _, row in rows for cell in row)
    return sum(isinstance(cell, StoredNumber) or cell[:1].isdigit() for cell in cells) > 3


def _text(value: object) -> str:
    if isinstance(value, int | float) and not isinstance(value, bool):
        return StoredNumber(repr(value).removesuffix(".0"))
    return "" if value is None else str(value).strip()
