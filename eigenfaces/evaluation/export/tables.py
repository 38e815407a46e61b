"""An experiment's tables for a paper, and for other programs."""

from collections.abc import Iterator
from dataclasses import asdict
from itertools import chain
from pathlib import Path

from eigenfaces.evaluation.comparison import Experiment, mean_and_sd, percent
from eigenfaces.evaluation.export.settings import write_settings
from eigenfaces.evaluation.export.sweeps import Axis, along, as_asked, swept
from eigenfaces.evaluation.export.typesetting import TextTable, latex, markdown
from eigenfaces.evaluation.plans import write_splits
from eigenfaces.evaluation.results import STRANGER, Result
from eigenfaces.evaluation.wording import protocol_caption
from eigenfaces.support.files import PathLike, Record, to_json, write_records, write_text

DEFAULT_LABEL = "tab:accuracy"
# About the width of a page's text. A wider table is turned, if that makes it narrower.
_MOST_LETTERS = 80
_RANKS = (1, 2, 3, 5, 10, 20)


def grid(experiment: Experiment) -> TextTable:
    """Methods by what was swept, with the best of each column in bold; or else a row each."""
    results, axes = experiment.results, swept(experiment.results)
    if not axes:
        header, rows = experiment.table()
        column, best = header.index("correct") + 1, percent(experiment.best.accuracy)
        bold = {(n, column) for n, own in enumerate(results) if percent(own.accuracy) == best}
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
            own.accuracy for own in rivals if own and (len(cells) == 1 or _same_probes(own, result))
        ]
        return len(scores) > 1 and percent(result.accuracy) == percent(max(scores))

    lines = [["method", *("default" if place is None else axis.heading(place) for place in places)]]
    lines += [
        [name, *(_cell(own, axis) if own else "" for own in row)]
        for name, row in zip(methods, cells, strict=True)
    ]
    bold = {
        (n, at + 1) for n, row in enumerate(cells) for at, own in enumerate(row) if is_best(own, at)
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


def _same_probes(first: Result, second: Result) -> bool:
    return (first.protocol, first.degrade) == (second.protocol, second.degrade)


def write_table(table: TextTable, stem: Path, caption: str, label: str) -> list[Path]:
    """Write one table as Markdown and as LaTeX."""
    return [
        write_text(stem.with_suffix(".md"), markdown(*table)),
        write_text(stem.with_suffix(".tex"), latex(table, caption, label)),
    ]


def write_tables(
    experiment: Experiment, out: PathLike, caption: str | None = None, label: str = DEFAULT_LABEL
) -> list[Path]:
    """Write the results as Markdown, LaTeX, CSV and JSON, with every split and every prediction."""
    folder, results, settings = Path(out), experiment.results, experiment.settings
    spread = f": mean ± sd over {settings['splits']} splits" if results[0].sd is not None else ""
    protocol = protocol_caption(settings["protocol"])
    caption = caption or f"Accuracy in percent, {protocol}{spread}. The best is bold."
    splits = max(len(result.split_accuracies) for result in results)
    tables = {"per-class": _per_class, "predictions": _predictions}
    paths = [
        *write_table(grid(experiment), folder / "results", caption, label),
        write_text(folder / "results.json", to_json(experiment.summary())),
        write_settings(settings, experiment.record, results, folder),
        write_records(folder / "results.csv", (_totals(result, splits) for result in results)),
        *(
            write_records(folder / f"{name}.csv", chain.from_iterable(map(records, results)))
            for name, records in tables.items()
        ),
    ]
    if experiment.plans:
        paths.append(write_splits(experiment.plans, results[0].images, folder / "splits.csv"))
    if pairs := experiment.comparisons:
        tests = TextTable(*experiment.comparison_table(), (), 2 + len(experiment.conditions))
        caption = "Paired sign tests over the test images, with Holm's correction."
        paths += write_table(tests, folder / "comparisons", caption, f"{label}-tests")
        paths.append(write_records(folder / "comparisons.csv", map(asdict, pairs)))
    return paths


def _conditions(result: Result) -> Record:
    return {"protocol": result.protocol, "degrade": result.degrade}


def _totals(result: Result, splits: int) -> Record:
    ranks, each = (
        dict(enumerate(result.rank_accuracies, 1)),
        dict(enumerate(result.split_accuracies, 1)),
    )
    return {
        "method": result.title or result.recipe.method,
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
        **{f"rank_{rank}": ranks.get(rank) for rank in _RANKS},
        **{f"split_{number}": each.get(number) for number in range(1, splits + 1)},
    }


def _per_class(result: Result) -> Iterator[Record]:
    recipe = result.name
    for label, rates in result.per_class().items():
        yield {"recipe": recipe, "label": label, **rates, **_conditions(result)}


def _predictions(result: Result) -> Iterator[Record]:
    recipe, trials, labels = result.name, result.trials, result.images.require_labels()
    for at, (probe, rank) in enumerate(zip(trials.probe, trials.rank, strict=True)):
        yield {
            "recipe": recipe,
            "split": trials.split[at] + 1,
            "name": result.images.names[probe],
            "label": labels[probe],
            "predicted": labels[trials.match[at]],
            "distance": trials.distance[at] if result.has_scores else None,
            "rank": rank + 1 if rank == 0 or (rank != STRANGER and result.has_scores) else None,
            **_conditions(result),
        }
