"""An experiment's results as lines for the terminal."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import eigenfaces
from eigenfaces.cli.terminal import columns

if TYPE_CHECKING:
    from eigenfaces.evaluation.comparison import Experiment
    from eigenfaces.evaluation.pairs.results import PairExperiment

_SHOWN_PAIRS = 21


def experiment_lines(experiment: "Experiment | PairExperiment") -> Iterator[str]:
    if isinstance(experiment, eigenfaces.Experiment):
        return _naming_lines(experiment)
    return _pair_lines(experiment)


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


def _naming_lines(experiment: "Experiment") -> Iterator[str]:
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
