"""PCA of a table, explained by the names of its columns."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from eigenfaces.errors import counted, require_choice, some_of, warn
from eigenfaces.pca.fit import fit_pca
from eigenfaces.support.arrays import Matrix
from eigenfaces.support.display import html_table
from eigenfaces.support.files import PathLike, write_columns
from eigenfaces.tables.covariance import spreads_of
from eigenfaces.tables.export import sheets_of, summary_of
from eigenfaces.tables.interpretation import findings, sentence
from eigenfaces.tables.loading import TableLike, load_table
from eigenfaces.tables.model import TableModel
from eigenfaces.tables.results import TableResults
from eigenfaces.tables.rotation import ROTATIONS
from eigenfaces.tables.table import Table

# One column rules when its spread is this many times the typical one's, and it holds most variance.
_RULING_SPREAD = 5
_COMPONENTS_IN_A_NOTEBOOK = 5


@dataclass(frozen=True, eq=False, repr=False)
class TableAnalysis(TableResults):
    """A table of n rows and d columns, and its k components.

    Nothing is shuffled or resampled until a result needs it.
    """

    @property
    def sentences(self) -> list[str]:
        """For each component, what it contrasts: the columns with at least half its top loading."""
        return [sentence(self, at) for at in range(self.space.n_components)]

    @property
    def findings(self) -> list[str]:
        """What `table` says in words: the components above noise, and how sure they are."""
        return list(findings(self))

    @property
    def model(self) -> TableModel:
        """The fit without the rows, as `save_model` keeps it."""
        return TableModel(self.table.columns, self.space, self.table.label_column)

    def project(self, rows: TableLike, whiten: bool = False, **reading: Any) -> Matrix:
        """The (n, k) scores of new rows, as `TableModel.project` gives them."""
        return self.model.project(rows, whiten, **reading)

    def summary(self) -> dict[str, Any]:
        """What `table --json` prints."""
        return summary_of(self)

    def sheets(self) -> dict[str, dict[str, Any]]:
        """The variances, loadings, scores and so on, each as columns by name, for a DataFrame."""
        return sheets_of(self)

    def write_tables(self, out: PathLike) -> list[Path]:
        """Write each of `sheets` as a CSV file."""
        sheets = self.sheets()
        return [write_columns(Path(out) / f"{name}.csv", sheets[name]) for name in sheets]

    def __repr__(self) -> str:
        return f"TableAnalysis({self.table!r}, {counted(self.space.n_components, 'component')})"

    def _repr_html_(self) -> str:
        shown = slice(_COMPONENTS_IN_A_NOTEBOOK)
        names, table = self.names[shown], self.table
        loadings = zip(table.columns, *self.loadings[shown], strict=True)
        scores = zip(table.rows, *self.scores.T[shown], strict=True)
        return (
            self.space._repr_html_()
            + html_table(" ".join(self.findings), ["loadings", *names], loadings)
            + html_table("", ["scores", *names], scores)
        )


def analyze_table(
    table: TableLike,
    n_components: int | None = None,
    *,
    variance: float | None = None,
    standardize: bool = False,
    rotate: str | None = None,
    seed: int = 0,
    **reading: Any,
) -> TableAnalysis:
    """PCA of a file, a DataFrame, an (n, d) array or a `Table`.

    Args:
        rotate: `varimax` turns the components that were asked for, or else those above noise.
        seed: for the shuffles and the resamples.
        reading: any keyword of `load_table`, such as `label`, `missing` or `supplementary`.
    """
    if rotate is not None:
        require_choice("rotate", rotate, ROTATIONS)
    if reading or not isinstance(table, Table):
        table = load_table(table, seed=seed, **reading)
    space = fit_pca(table.values, n_components, variance=variance, standardize=standardize)
    _remark_on_spreads(table, standardize)
    is_count_given = n_components is not None or variance is not None
    return TableAnalysis(table, space, rotate, space.n_components if is_count_given else None, seed)


def _remark_on_spreads(table: Table, standardize: bool) -> None:
    spreads = spreads_of(table.values)
    if constant := [repr(table.columns[at]) for at in np.flatnonzero(spreads == 0).tolist()]:
        warn(f"constant, and so of no weight in any component: column {some_of(constant)}.")
    widest, varying = int(np.argmax(spreads)), np.sort(spreads[spreads > 0])
    share = spreads[widest] ** 2 / np.sum(spreads**2)
    if (
        not standardize
        and len(varying) > 1
        and share > 0.5
        and varying[-1] > _RULING_SPREAD * np.median(varying[:-1])
    ):
        warn(
            f"the column {table.columns[widest]!r} holds {share:.1%} of the variance, and so "
            "dominates. If that is only because of its units, give `standardize=True`."
        )
