"""A table's results, laid out for JSON and for spreadsheets."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from eigenfaces.support.arrays import Array, Vector
from eigenfaces.tables.interpretation import sentence, swaying_rows, worst_fitted_rows
from eigenfaces.tables.results import TableResults
from eigenfaces.tables.table import FilledCell, Table

Sheet = dict[str, Any]
"""Columns by name."""

_AS_THEY_ARE = (
    "loadings",
    "correlations",
    "scores",
    "column_contributions",
    "column_cos2",
    "row_contributions",
    "row_cos2",
    "supplementary_columns",
    "supplementary_rows",
    "label_centres",
    "supplementary_centres",
    "rotated_correlations",
    "suggested_components",
    "noise_variances",
    "variance_intervals",
    "stable_signs",
    "close_components",
)


def summary_of(results: TableResults) -> dict[str, Any]:
    table, space = results.table, results.space
    return {
        "rows": table.rows,
        "columns": table.columns,
        "labels": table.labels,
        "mean": space.mean,
        "scale": space.scale,
        "variances": space.variances,
        "variance_ratios": space.variance_ratios,
        **{key: getattr(results, key) for key in _AS_THEY_ARE},
        "sentences": [sentence(results, at) for at in range(space.n_components)],
        "swaying_rows": [
            [table.rows[row] for row in swaying_rows(results, at)]
            for at in range(results.described_components)
        ],
        "worst_fitted_rows": [table.rows[row] for row in worst_fitted_rows(results)],
        "filled": [cell._asdict() for cell in table.filled],
    }


def sheets_of(results: TableResults) -> dict[str, Sheet]:
    return {
        "variances": _variances(results),
        **dict(_of_columns(results)),
        **dict(_of_rows(results)),
        **dict(_of_what_is_supplementary(results)),
    }


def _variances(results: TableResults) -> Sheet:
    space, places = results.space, range(results.space.n_components)
    close = {first for first, _ in results.close_components}
    return {
        "component": results.names,
        "variance": space.variances,
        "share": space.variance_ratios,
        "cumulative": space.variance_ratios.cumsum(),
        "meaning": [sentence(results, at) for at in places],
        "above_noise": [at < results.suggested_components for at in places],
        "close_to_next": [at + 1 in close for at in places],
        "noise": results.noise_variances,
        "low": results.variance_intervals[:, 0],
        "high": results.variance_intervals[:, 1],
    }


def _of_columns(results: TableResults) -> Iterator[tuple[str, Sheet]]:
    names = {"column": results.table.columns}
    yield "loadings", {**names, "mean": results.space.mean, **_each("PC", results.loadings)}
    yield "correlations", names | _each("PC", results.correlations)
    yield "column-contributions", names | _each("PC", results.column_contributions)
    yield "column-cos2", names | _each("PC", results.column_cos2)
    yield "stable-signs", names | _each("PC", results.stable_signs)
    if results.rotated_correlations is not None:
        yield "rotated-correlations", names | _each("RC", results.rotated_correlations)


def _of_rows(results: TableResults) -> Iterator[tuple[str, Sheet]]:
    names = _row_names(results.table)
    yield "scores", names | _each("PC", results.scores.T)
    yield "row-contributions", names | _each("PC", results.row_contributions.T)
    yield "row-cos2", names | _each("PC", results.row_cos2.T)
    if filled := results.table.filled:
        yield "filled", dict(zip(FilledCell._fields, zip(*filled, strict=True), strict=True))


def _of_what_is_supplementary(results: TableResults) -> Iterator[tuple[str, Sheet]]:
    if results.supplementary_columns:
        yield "supplementary-columns", _of_vectors("column", results.supplementary_columns)
    if (extra := results.table.supplementary_rows) is not None:
        yield "supplementary-rows", _row_names(extra) | _each("PC", results.supplementary_scores.T)
    if results.label_centres:
        yield "label-centres", _of_vectors("label", results.label_centres)
    if centres := results.supplementary_centres:
        rows = [(column, *one) for column in centres for one in centres[column].items()]
        columns, labels, scores = zip(*rows, strict=True)
        sheet = {"column": columns, "label": labels, **_each("PC", np.transpose(scores))}
        yield "supplementary-centres", sheet


def _row_names(table: Table) -> dict[str, Sequence[str]]:
    return {"row": table.rows, **({"label": table.labels} if table.labels else {})}


def _of_vectors(heading: str, vectors: Mapping[str, Vector]) -> Sheet:
    return {heading: list(vectors), **_each("PC", np.transpose(list(vectors.values())))}


def _each(prefix: str, by_component: Array) -> Sheet:
    return {f"{prefix}{at + 1}": values for at, values in enumerate(by_component)}
