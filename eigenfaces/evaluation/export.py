"""An experiment's table for a paper, and the settings that repeat it."""

import platform
import re
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from importlib.metadata import version
from itertools import chain
from pathlib import Path

from eigenfaces.evaluation.results import STRANGER, Experiment, Result
from eigenfaces.support.files import PathLike, Record, to_json, write_records, write_text

_LIBRARIES = ("eigenfaces", "numpy", "pillow", "scikit-image", "scikit-learn", "scipy")


def markdown(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    rule = ["---", *["---:"] * (len(header) - 1)]
    return "".join(f"| {' | '.join(row)} |\n" for row in (header, rule, *rows))


def latex(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    def line(cells: Sequence[str]) -> str:
        return re.sub(r"([%_])", r"\\\1", " & ".join(cells)).replace("±", r"$\pm$") + r" \\"

    columns = "l" + "r" * (len(header) - 1)
    lines = [r"\hline", line(header), r"\hline", *map(line, rows), r"\hline"]
    return "\n".join([rf"\begin{{tabular}}{{{columns}}}", *lines, r"\end{tabular}", ""])


def write_tables(experiment: Experiment, out: PathLike) -> list[Path]:
    """Write the results as Markdown, LaTeX, CSV and JSON, with every single prediction."""
    folder, results = Path(out), experiment.results
    versions = {"python": platform.python_version(), **{name: version(name) for name in _LIBRARIES}}
    recipes = [asdict(result.recipe) for result in results]
    settings = {**experiment.settings, "recipes": recipes, "versions": versions}
    tables = {"results": _totals, "per-class": _per_class, "predictions": _predictions}
    paths = [
        write_text(folder / "results.md", markdown(*experiment.table())),
        write_text(folder / "results.tex", latex(*experiment.table())),
        write_text(folder / "results.json", to_json(experiment.summary())),
        write_text(folder / "settings.json", to_json(settings)),
        *(
            write_records(folder / f"{name}.csv", chain.from_iterable(map(records, results)))
            for name, records in tables.items()
        ),
    ]
    if pairs := experiment.comparisons:
        paths += [
            write_text(folder / "comparisons.md", markdown(*experiment.comparison_table())),
            write_text(folder / "comparisons.tex", latex(*experiment.comparison_table())),
            write_records(folder / "comparisons.csv", map(asdict, pairs)),
        ]
    return paths


def _totals(result: Result) -> Iterator[Record]:
    yield {
        "method": result.recipe.method,
        "components": result.recipe.components,
        "recipe": result.name,
        "correct": result.correct,
        "total": result.total,
        "accuracy": result.accuracy,
        "sd": result.sd,
        "interval_low": result.interval[0],
        "interval_high": result.interval[1],
        "no_face_found": result.misses,
    }


def _per_class(result: Result) -> Iterator[Record]:
    recipe = result.name
    for label, rates in result.per_class().items():
        yield {"recipe": recipe, "label": label, **rates}


def _predictions(result: Result) -> Iterator[Record]:
    recipe, trials, labels = result.name, result.trials, result.images.require_labels()
    for at, probe in enumerate(trials.probe):
        yield {
            "recipe": recipe,
            "split": trials.split[at] + 1,
            "name": result.images.names[probe],
            "label": labels[probe],
            "predicted": labels[trials.match[at]],
            "distance": trials.distance[at],
            "rank": None if trials.rank[at] == STRANGER else trials.rank[at] + 1,
        }
