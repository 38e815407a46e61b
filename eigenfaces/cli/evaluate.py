"""The command that runs experiments."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

import eigenfaces
from eigenfaces.cli.options import (
    Counts,
    Folder,
    Format,
    Json,
    Protocol,
    Seed,
    Source,
    Strangers,
    learning,
    parse_counts,
    reading_the_test,
    shares,
)
from eigenfaces.cli.recipes import matching, recipes
from eigenfaces.cli.terminal import columns, others_on_stderr, progress, show
from eigenfaces.data.options import LoadOptions
from eigenfaces.errors import EigenfacesError
from eigenfaces.evaluation.protocols import REPEATS
from eigenfaces.recognition.recipe import METHODS

if TYPE_CHECKING:
    from eigenfaces.evaluation.comparison import Experiment
    from eigenfaces.evaluation.pairs.results import PairExperiment

_SHOWN_PAIRS = 21


def printing(
    format: Format = "png",
    titles: Annotated[bool, Option("--titles/--no-titles", help="Over the figures.")] = True,
    width: Annotated[
        str | None, Option(metavar="SIZE", help="Of the figures: inches, or as 8.5cm or 252pt.")
    ] = None,
    caption: Annotated[str | None, Option(help="Of the LaTeX table.")] = None,
    table_label: Annotated[str, Option(help="Of the LaTeX table.")] = "tab:accuracy",
) -> dict[str, Any]:
    style = locals()
    if width is not None:
        from eigenfaces.gallery.settings import inches

        inches(width)
    return style


@learning
@shares(settings=matching, style=printing, for_test=reading_the_test)
def evaluate(
    source: Source,
    *,
    method: Annotated[
        list[str] | None,
        Option(
            metavar="A,B",
            help=f"Any of {', '.join(METHODS)}, or your own as MODULE:NAME. By default auto.",
        ),
    ] = None,
    components: Counts = None,
    protocol: Protocol = None,
    splits: Annotated[
        Path | None,
        Option(metavar="FILE.csv", help="In place of a protocol, splits that --out wrote."),
    ] = None,
    test: Annotated[
        str | None, Option(metavar="SOURCE", help="In place of a protocol, test on these images.")
    ] = None,
    pairs: Annotated[
        Path | None, Option(metavar="FILE", help="In place of a protocol, verify these pairs.")
    ] = None,
    train_pairs: Annotated[
        Path | None, Option(metavar="FILE", help="Learn from these pairs, in place of ten folds.")
    ] = None,
    degrade: Annotated[
        list[str] | None,
        Option(
            metavar="KIND:A,B",
            help="Damage the probes: noise, blur, block, shrink or turn. Repeatable.",
        ),
    ] = None,
    open_set: Annotated[int, Option(metavar="N", help="Make strangers of the last N classes.")] = 0,
    strangers: Strangers = None,
    control: Annotated[
        bool, Option("--control", help="Also score the images' borders alone.")
    ] = False,
    repeats: Annotated[int, Option(help="Of random:N.")] = REPEATS,
    seed: Seed = 0,
    out: Folder = None,
    as_json: Json = False,
    settings: dict[str, Any],
    style: dict[str, Any],
    for_test: dict[str, Any],
    options: LoadOptions,
) -> None:
    """Run a recognition experiment. The default protocol is kfold:5.

    Example: eigenfaces evaluate faces/ --method eigenfaces,auto -k 20,50 --protocol random:1,3,5
    """
    methods = recipes(",".join(method or ["auto"]), parse_counts(components), settings)
    if sum(way is not None for way in (protocol, splits, pairs)) > 1:
        raise EigenfacesError("give only one of --protocol, --splits and --pairs.")
    if pairs and (test or degrade or open_set or strangers or control):
        raise EigenfacesError(
            "--pairs takes no --test, --degrade, --open-set, --strangers or --control."
        )
    if (train_pairs and not pairs) or (for_test and not test):
        raise EigenfacesError(
            "--train-pairs needs --pairs." if train_pairs else "those options need --test."
        )
    experiment: Experiment | PairExperiment
    with others_on_stderr():
        if pairs:
            experiment = eigenfaces.evaluate_pairs(
                source, pairs, methods, train_pairs=train_pairs, options=options, progress=progress
            )
            lines = _pair_lines(experiment)
        else:
            experiment = eigenfaces.evaluate(
                source,
                methods,
                f"splits:{splits}" if splits else protocol,
                test=test,
                strangers=strangers,
                open_set=open_set,
                control=control,
                repeats=repeats,
                seed=seed,
                options=options,
                progress=progress,
                degrade=degrade,
                test_options=_overridden(options, for_test),
            )
            lines = experiment_lines(experiment)
    written = [] if out is None else out.write(lambda folder: _write(experiment, folder, **style))
    show(as_json, experiment.summary() if as_json else {}, lines, written)


def _overridden(options: LoadOptions, changes: dict[str, Any]) -> LoadOptions:
    """One way to give labels, or to find the face, takes the place of the others."""
    from eigenfaces.data.placing import PLACINGS, without_placing

    if changes.keys() & {"labels", "label_pattern"}:
        options = replace(options, labels=None, label_pattern=None)
    if changes.keys() & PLACINGS.keys():
        options = without_placing(options)
    return replace(options, **changes)


def _write(
    experiment: "Experiment | PairExperiment",
    out: Path,
    format: str,
    titles: bool,
    width: str | None,
    caption: str | None,
    table_label: str,
) -> list[Path]:
    from eigenfaces.gallery import for_print, write_experiment

    with for_print(width, titles):
        return write_experiment(experiment, out, format, caption=caption, label=table_label)


def _images_in(settings: dict[str, Any]) -> str:
    aligned = ", aligned in each split" if settings["aligned"] else ""
    return f"{settings['images']:,} images, {settings['preparation']}{aligned}"


def _pair_lines(experiment: "PairExperiment") -> Iterator[str]:
    settings, count = experiment.settings, experiment.settings["training_pairs"]
    learning = (
        f"after learning from {count:,} others" if count else f"in {settings['splits']} folds"
    )
    yield f"{_images_in(settings)}; {settings['pairs']:,} pairs, {learning}."
    yield from columns(*experiment.table())


def experiment_lines(experiment: "Experiment") -> Iterator[str]:
    settings = experiment.settings
    splits = f", {settings['splits']:,} splits" if settings["splits"] > 1 else ""
    yield f"{_images_in(settings)}; protocol {settings['protocol']}{splits}."
    yield from columns(*experiment.table(), text_columns=1 + len(experiment.conditions))
    curve = experiment.best.open_set
    if curve is not None and curve.strangers < 100:
        yield f"n/a: a rate of 1 in N takes N tests of strangers, and there were {curve.strangers}."
    header, rows = experiment.comparison_table()
    if rows:
        yield from (
            "",
            *columns(header, rows[:_SHOWN_PAIRS], text_columns=2 + len(experiment.conditions)),
        )
    if len(rows) > _SHOWN_PAIRS:
        yield f"and {len(rows) - _SHOWN_PAIRS:,} more, in --json and --out"
