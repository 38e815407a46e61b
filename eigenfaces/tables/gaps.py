"""What is done about cells that hold no number."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from eigenfaces.errors import EigenfacesError, counted, some_of, warn
from eigenfaces.pca.fit import fit_pca
from eigenfaces.pca.subspace import Subspace
from eigenfaces.support.arrays import Array, Matrix
from eigenfaces.tables.imputation import best_counts, filled_by_pca, filled_from
from eigenfaces.tables.reading.grid import Grid
from eigenfaces.tables.table import FilledCell

MISSING = ("error", "drop", "mean", "pca")
_BY_MEANS = "with the column's mean"

Filler = Callable[[Matrix], tuple[Matrix, str]]
"""Gives the values with no NaN, and in a few words how they were filled."""


def learning_filler(missing: str, is_active: Array, seed: int) -> Filler:
    """It learns from the active rows alone."""

    def fill(values: Matrix) -> tuple[Matrix, str]:
        active = values[is_active]
        counts = best_counts(active, seed) if missing == "pca" else [0]
        if counts == [0]:
            why = ", since the other columns tell no more" if missing == "pca" else ""
            return np.where(np.isnan(values), np.nanmean(active, axis=0), values), _BY_MEANS + why
        filled = values.copy()
        filled[is_active] = filled_by_pca(active, counts)
        if np.isnan(filled).any():
            middle = counts[len(counts) // 2]
            space = fit_pca(filled[is_active], max_components=middle, standardize=True)
            filled = filled_from(space, filled)
        fewest = f"{counts[0]} to " if len(counts) > 1 else ""
        return filled, f"from {fewest}{counted(counts[-1], 'component')} of the columns"

    return fill


def fitted_filler(missing: str, space: Subspace) -> Filler:
    if missing == "pca":
        return lambda values: (filled_from(space, values), "from the model's components")
    return lambda values: (np.where(np.isnan(values), space.mean, values), "with the model's mean")


@dataclass(frozen=True)
class Numbers:
    """(n, d) `values` of a grid's `columns`, with NaN for gaps."""

    grid: Grid
    values: Matrix
    rows: Sequence[str]
    columns: Sequence[str]
    are_rows_named: bool

    def mended(self, missing: str, fill: Filler) -> tuple[Matrix, Array, tuple[FilledCell, ...]]:
        """The values, which of their rows to keep, and the cells that were filled."""
        gaps = np.isnan(self.values)
        is_whole = np.asarray(~gaps.any(axis=1))
        if is_whole.all():
            return self.values, is_whole, ()
        if missing == "error":
            raise self._refusal(gaps)
        places = some_of([self._place(row) for row in np.flatnonzero(~is_whole).tolist()])
        if missing == "drop":
            warn(f"dropped {counted((~is_whole).sum(), 'row')} with missing values: {places}.")
            return self.values, is_whole, ()
        values, how = fill(self.values)
        warn(f"filled {counted(gaps.sum(), 'cell')} {how}, in {places}.")
        cells = tuple(
            FilledCell(self.rows[row], self.columns[column], float(values[row, column]))
            for row, column in np.argwhere(gaps).tolist()
        )
        return values, np.ones(len(values), bool), cells

    def require_some_in_each_column(self, is_active: Array) -> None:
        for name, column in zip(self.columns, self.values.T, strict=True):
            if np.isnan(column[is_active]).all():
                raise EigenfacesError(
                    f"the column {name!r} of {self.grid.source} has no number in the rows to "
                    "analyse. Mend it, or leave it out with `exclude=`."
                )

    def _place(self, row: int) -> str:
        place, name = self.grid.place(row), self.rows[row]
        is_said = not self.are_rows_named or place == f"row {name}"
        return place if is_said else f"{place} (row {name!r})"

    def _refusal(self, gaps: Array) -> EigenfacesError:
        (row, column), *rest = np.argwhere(gaps).tolist()
        cell = self.grid.columns[self.columns[column]][row]
        more = [f"{self.grid.place(row)} of {self.columns[at]!r}" for row, at in rest]
        others = f" Likewise {some_of(more, 3)}." if more else ""
        return EigenfacesError(
            f"{self._place(row)}, column {self.columns[column]!r} of {self.grid.source} is "
            f"{f'{cell!r}, not a number' if cell else 'empty'}.{others} "
            "Mend it, or go on with `missing='drop'`, `missing='mean'` or `missing='pca'`."
        )
