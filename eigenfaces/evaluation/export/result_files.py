"""An experiment's tables for a paper, and for other programs."""

from collections.abc import Callable, Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

from eigenfaces.evaluation.comparison import Experiment
from eigenfaces.evaluation.export.sweeps import Axis, along, as_asked, swept
from eigenfaces.evaluation.export.typesetting import TextTable, latex, markdown
from eigenfaces.evaluation.pairs.results import PairExperiment
from eigenfaces.evaluation.protocols import protocol_caption
from eigenfaces.evaluation.provenance import settings_document
from eigenfaces.evaluation.results import STRANGER, Result, have_same_probes, mean_and_sd, percent
from eigenfaces.evaluation.splits import write_splits
from eigenfaces.support.files import PathLike, Record, to_json, write_records, write_text

DEFAULT_LABEL = "tab:accuracy"
# About the width of a page's text. A wider table is turned, if that makes it narrower.
_MOST_LETTERS = 80
_RANKS = (1, 2, 3, 5, 10, 20)
_PAIR_CAPTION = "Pairs told rightly, in percent ± standard error. The best is bold."
_TESTS_CAPTION = "Paired sign tests over the test images, with Holm's correction."


def write_tables(
    experiment: Experiment | PairExperiment,
    out: PathLike,
    caption: str | None = None,
    label: str = DEFAULT_LABEL,
) -> list[Path]:
    """Write the results as Markdown, LaTeX, JSON and CSV, with every single answer."""
    folder = Path(out)

    def typeset(name: str, table: TextTable, caption: str, label: str) -> list[Path]:
        return [
            write_text(folder / f"{name}.md", markdown(*table)),
            write_text(folder / f"{name}.tex", latex(table, caption, label)),
        ]

    sheets: dict[str, Callable[[Any], Iterator[Record]]]
    if isinstance(experiment, PairExperiment):
        table, usual_caption = _pair_table(experiment), _PAIR_CAPTION
        sheets = {"results": _pair_totals, "pair-results": _verdicts, "roc": _roc_points}
    else:
        table, usual_caption = grid(experiment), _caption(experiment)
        sheets = {"results": _totals, "per-class": _per_class, "predictions": _predictions}
    paths = [
        *typeset("results", table, caption or usual_caption, label),
        write_text(folder / "results.json", to_json(experiment.summary())),
        write_text(folder / "settings.json", to_json(settings_document(experiment))),
        *(write_records(folder / f"{name}.csv", rows(experiment)) for name, rows in sheets.items()),
    ]
    if isinstance(experiment, Experiment):
        paths.append(write_splits(experiment.plans, experiment.images, folder / "splits.csv"))
        if compared := experiment.comparisons:
            tests = TextTable(*experiment.comparison_table(), (), 2 + len(experiment.conditions))
            paths += typeset("comparisons", tests, _TESTS_CAPTION, f"{label}-tests")
            paths.append(write_records(folder / "comparisons.csv", map(asdict, compared)))
    return paths


def _caption(experiment: Experiment) -> str:
    settings, has_spread = experiment.settings, experiment.results[0].sd is not None
    spread = f": mean ± sd over {settings['splits']} splits" if has_spread else ""
    protocol = protocol_caption(settings["protocol"])
    return f"Accuracy in percent, {protocol}{spread}. The best is bold."


def grid(experiment: Experiment) -> TextTable:
    """Methods by what was swept, with the best of each column in bold; or else a row each."""
    results, axes = experiment.results, swept(experiment.results)
    if not axes:
        header, rows = experiment.table()
        column, best = header.index("correct") + 1, percent(experiment.best.accuracy)
        bold = {(n, column) for n, one in enumerate(results) if percent(one.accuracy) == best}
        return TextTable(header, rows, bold)
    axis = as_asked(axes[0])
    methods = along(axis, results)
    # A method without the swept setting has one result, which holds in every column.
    places = list(dict.fromkeys(at for row in methods.values() if [*row] != [None] for at in row))
    cells = [
        [row.get(None if [*row] == [None] else place) for place in places]
        for row in methods.values()
    ]

    def is_best(result: Result | None, column: int) -> bool:
        if result is None:
            return False
        # A lone method's settings compete with each other. Else the methods do, on the same probes.
        rivals = cells[0] if len(cells) == 1 else [row[column] for row in cells]
        scores = [
            rival.accuracy
            for rival in filter(None, rivals)
            if len(cells) == 1 or have_same_probes(rival, result)
        ]
        return len(scores) > 1 and percent(result.accuracy) == percent(max(scores))

    lines = [["method", *("default" if place is None else axis.heading(place) for place in places)]]
    lines += [
        [name, *(_cell(result, axis) if result else "" for result in row)]
        for name, row in zip(methods, cells, strict=True)
    ]
    bold = {
        (n, at + 1) for n, row in enumerate(cells) for at, one in enumerate(row) if is_best(one, at)
    }
    turned = [list(column) for column in zip(*lines, strict=True)]
    if _width(lines) > _MOST_LETTERS and _width(turned) < _width(lines):
        lines, bold = turned, {(at - 1, n + 1) for n, at in bold}
        lines[0][0] = ""
    return TextTable(lines[0], lines[1:], bold)


def _cell(result: Result, axis: Axis) -> str:
    """Under a k that the method could not reach, it names the one that was used."""
    is_cut_short = axis.setting == "components" and result.components != result.recipe.components
    return mean_and_sd(result) + (f" (k={result.components})" if is_cut_short else "")


def _width(lines: list[list[str]]) -> int:
    return sum(max(map(len, column)) + 2 for column in zip(*lines, strict=True))


def _conditions(result: Result) -> Record:
    return {"protocol": result.protocol, "degrade": result.degrade}


def _totals(experiment: Experiment) -> Iterator[Record]:
    splits = max(len(result.split_accuracies) for result in experiment.results)
    for result in experiment.results:
        by_rank = dict(enumerate(result.rank_accuracies, 1))
        by_split = dict(enumerate(result.split_accuracies, 1))
        yield {
            "method": result.method,
            "components": result.components,
            "recipe": result.name,
            "correct": result.correct,
            "total": result.total,
            "accuracy": result.accuracy,
            "sd": result.sd,
            "interval_low": result.interval[0],
            "interval_high": result.interval[1],
            "no_face_found": result.misses,
            **_conditions(result),
            **{f"rank_{rank}": by_rank.get(rank) for rank in _RANKS},
            **{f"split_{number}": by_split.get(number) for number in range(1, splits + 1)},
        }


def _per_class(experiment: Experiment) -> Iterator[Record]:
    for result in experiment.results:
        recipe = result.name
        for label, rates in result.per_class().items():
            yield {"recipe": recipe, "label": label, **rates, **_conditions(result)}


def _predictions(experiment: Experiment) -> Iterator[Record]:
    names, labels = experiment.images.names, experiment.images.require_labels()
    for result in experiment.results:
        recipe = result.name
        for split, probe, rank, distance, match, _ in zip(*result.trials, strict=True):
            yield {
                "recipe": recipe,
                "split": split + 1,
                "name": names[probe],
                "label": labels[probe],
                "predicted": labels[match],
                "distance": distance if result.has_scores else None,
                "rank": rank + 1 if rank == 0 or (rank != STRANGER and result.has_scores) else None,
                **_conditions(result),
            }


def _pair_table(experiment: PairExperiment) -> TextTable:
    header, rows = experiment.table()
    if not experiment.best.misses:
        header, rows = header[:-1], [row[:-1] for row in rows]
    return TextTable(header, rows, {(experiment.results.index(experiment.best), 1)})


def _pair_totals(experiment: PairExperiment) -> Iterator[Record]:
    for result in experiment.results:
        figures = result.summary().items()
        yield {key: value for key, value in figures if not isinstance(value, list | dict)}


def _verdicts(experiment: PairExperiment) -> Iterator[Record]:
    for result in experiment.results:
        recipe, is_right = result.name, result.is_right
        for at, (first, second) in enumerate(experiment.names):
            yield {
                "recipe": recipe,
                "fold": result.folds[at] + 1,
                "first": first,
                "second": second,
                "same": result.is_same[at],
                "distance": result.distances[at],
                "threshold": result.thresholds[at],
                "right": is_right[at],
            }


def _roc_points(experiment: PairExperiment) -> Iterator[Record]:
    for result in experiment.results:
        recipe = result.name
        for false, true in zip(result.roc.false_accept, result.roc.accepted, strict=True):
            yield {"recipe": recipe, "false_accept": false, "true_accept": true}
