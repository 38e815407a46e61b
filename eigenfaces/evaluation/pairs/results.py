"""What an experiment on pairs found."""

from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from eigenfaces.data.imageset import ImageSet
from eigenfaces.evaluation.comparison import percent
from eigenfaces.evaluation.estimators import UserEstimator
from eigenfaces.evaluation.export.settings import write_settings
from eigenfaces.evaluation.export.tables import DEFAULT_LABEL, write_table
from eigenfaces.evaluation.export.typesetting import TextTable
from eigenfaces.evaluation.results import Named, recipe_record
from eigenfaces.evaluation.statistics import RocCurve, accuracy_by_group, standard_error
from eigenfaces.recognition.recipe import Recipe
from eigenfaces.support.arrays import Array, Indices, Vector
from eigenfaces.support.display import html_table
from eigenfaces.support.files import PathLike, to_json, write_records, write_text

NOT_READ = -1


@dataclass(frozen=True, eq=False, repr=False)
class PairResult(Named):
    """How one method did on p pairs.

    Attributes:
        distances, thresholds: (p,), and NaN where a photo gave no face. That pair counts as wrong.
        is_same, folds: (p,), the truth and the fold of each pair.
        varied, components_used: as in `Result`.
    """

    recipe: Recipe | UserEstimator
    title: str | None
    chosen: tuple[Recipe | UserEstimator, ...]
    distances: Vector
    thresholds: Vector
    is_same: Array
    folds: Indices
    varied: tuple[str, ...] = ()
    components_used: int | None = None

    @property
    def is_right(self) -> Array:
        """(p,)."""
        margins = self.distances - self.thresholds
        return np.where(self.is_same, margins < 0, margins >= 0)

    @property
    def fold_accuracies(self) -> Vector:
        """The accuracy in each fold."""
        return accuracy_by_group(self.is_right, self.folds)

    @property
    def accuracy(self) -> float:
        """The share of pairs told rightly."""
        return float(self.is_right.mean())

    @property
    def standard_error(self) -> float:
        """Over the folds, as LFW asks. With a single fold, over the pairs."""
        by_fold = self.fold_accuracies
        return standard_error(by_fold if len(by_fold) > 1 else self.is_right)

    @cached_property
    def roc(self) -> RocCurve:
        """`accepted` same pairs against `false_accept`ed different ones, at every threshold."""
        worst = np.where(self.is_same, np.inf, np.finfo(float).min)
        margins = np.where(np.isnan(self.distances), worst, self.distances - self.thresholds)
        same = margins[self.is_same]
        return RocCurve.of(same, np.ones(len(same), bool), margins[~self.is_same])

    @property
    def auc(self) -> float:
        """The area under the ROC."""
        return self.roc.area

    def summary(self) -> dict[str, Any]:
        """Its entry in what `evaluate --pairs --json` prints."""
        return {
            "method": self.title or self.recipe.method,
            "name": self.name,
            "components": self.components,
            "components_used": self.components_used,
            "accuracy": self.accuracy,
            "standard_error": self.standard_error,
            "auc": self.auc,
            "equal_error_rate": self.roc.equal_error_rate,
            "correct": int(self.is_right.sum()),
            "total": len(self.is_same),
            "misses": int(np.isnan(self.distances).sum()),
            "fold_accuracies": self.fold_accuracies.tolist(),
            "chosen": dict(Counter(recipe.method for recipe in self.chosen)),
            "recipe": recipe_record(self.recipe),
        }

    def __repr__(self) -> str:
        return f"PairResult({self.name}, {self.accuracy:.1%}, area {self.auc:.3f})"


@dataclass(frozen=True, eq=False, repr=False)
class PairExperiment:
    """What `evaluate_pairs` returns.

    Attributes:
        photos: (p, 2) indices of `images`, or -1 for a miss.
        record: what settings.json holds beside `settings`, for `replay`.
    """

    settings: dict[str, Any]
    results: tuple[PairResult, ...]
    images: ImageSet
    names: tuple[tuple[str, str], ...]
    photos: Indices
    record: dict[str, Any] = field(default_factory=dict)

    @property
    def best(self) -> PairResult:
        """The most accurate result."""
        return max(self.results, key=lambda result: result.accuracy)

    def table(self) -> tuple[list[str], list[list[str]]]:
        """A header, and a row of text for each result."""
        rows = [
            [
                result.name,
                f"{percent(result.accuracy)} ± {percent(result.standard_error)}",
                f"{result.auc:.3f}",
                percent(result.roc.equal_error_rate),
                str(np.isnan(result.distances).sum()),
            ]
            for result in self.results
        ]
        return ["method", "accuracy % ± se", "ROC area", "EER %", "pairs with no face"], rows

    def summary(self) -> dict[str, Any]:
        """What `evaluate --pairs --json` prints."""
        skipped = [{"name": file.name, "reason": file.reason} for file in self.images.skipped]
        results = [result.summary() for result in self.results]
        return {"settings": self.settings, "results": results, "skipped": skipped}

    def write_tables(
        self, out: PathLike, caption: str | None = None, label: str = DEFAULT_LABEL
    ) -> list[Path]:
        """Write the results as Markdown, LaTeX, CSV and JSON, with every pair and the ROC."""
        folder, summary = Path(out), self.summary()
        header, rows = self.table()
        if not (self.photos == NOT_READ).any():
            header, rows = header[:-1], [row[:-1] for row in rows]
        table = TextTable(header, rows, {(self.results.index(self.best), 1)})
        caption = caption or "Pairs told rightly, in percent ± standard error. The best is bold."
        totals = (
            {key: value for key, value in own.items() if not isinstance(value, list | dict)}
            for own in summary["results"]
        )
        pairs = (
            {
                "recipe": result.name,
                "fold": result.folds[at] + 1,
                "first": first,
                "second": second,
                "same": result.is_same[at],
                "distance": result.distances[at],
                "threshold": result.thresholds[at],
                "right": is_right,
            }
            for result in self.results
            for at, ((first, second), is_right) in enumerate(
                zip(self.names, result.is_right, strict=True)
            )
        )
        curves = (
            {"recipe": result.name, "false_accept": false, "true_accept": true}
            for result in self.results
            for false, true in zip(result.roc.false_accept, result.roc.accepted, strict=True)
        )
        return [
            *write_table(table, folder / "results", caption, label),
            write_text(folder / "results.json", to_json(summary)),
            write_settings(self.settings, self.record, self.results, folder),
            write_records(folder / "results.csv", totals),
            write_records(folder / "pair-results.csv", pairs),
            write_records(folder / "roc.csv", curves),
        ]

    def __repr__(self) -> str:
        return (
            f"PairExperiment({len(self.names):,} pairs: {self.best.name} {self.best.accuracy:.1%})"
        )

    def _repr_html_(self) -> str:
        return html_table(f"{len(self.names):,} pairs", *self.table())
