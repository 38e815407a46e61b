"""Running an experiment again, and saying what has changed since."""

import json
import os
from collections.abc import Iterable
from contextlib import chdir
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from eigenfaces.data.imageset import Loadable
from eigenfaces.errors import EigenfacesError, warn
from eigenfaces.evaluation.comparison import Experiment
from eigenfaces.evaluation.experiment import evaluate
from eigenfaces.evaluation.pairs.experiment import evaluate_pairs
from eigenfaces.evaluation.pairs.results import PairExperiment
from eigenfaces.evaluation.record import IN_MEMORY, versions
from eigenfaces.evaluation.replay import differences
from eigenfaces.evaluation.replay.saved import SavedRun, read_saved_run
from eigenfaces.support.files import PathLike, to_json
from eigenfaces.support.progress import Progress, silent


@dataclass(frozen=True)
class Replay:
    """What `replay` returns.

    Attributes:
        experiment: the new run.
        has_same_figures: every method's accuracy, ranks and error rates are as they were.
        differences: a sentence for each change in the versions, data, code or figures.
        folder: where the file's relative paths were taken to start.
    """

    experiment: Experiment | PairExperiment
    has_same_figures: bool
    differences: tuple[str, ...]
    folder: Path


def replay(
    settings: PathLike, source: Loadable | None = None, *, progress: Progress = silent
) -> Replay:
    """Run an experiment again from the settings.json that it wrote, and warn of what differs.

    If the file names methods as `MODULE:NAME`, this imports those modules and so runs their code.
    A warning names them first. `source` takes the place of the saved one, for data that has moved.
    """
    saved = read_saved_run(settings)
    methods, folder = saved.methods(), saved.folder()
    found = _warned(differences.in_versions(saved.values["versions"], versions()))
    if saved.own_methods:
        modules = ", ".join(saved.own_methods)
        warn(f"this replay imports and runs the code of {modules}, from {folder}.")
    if isinstance(source, str | os.PathLike) and Path(source).exists() and folder != Path.cwd():
        source = Path(source).absolute()
    with chdir(folder):
        experiment = _run_again(saved, source, methods, progress)
    checksums = experiment.record["checksums"]
    found += _warned(differences.in_checksums(saved.values["checksums"], checksums))
    summaries = json.loads(to_json([result.summary() for result in experiment.results]))
    in_figures = _warned(differences.in_figures(saved.values["results"], summaries))
    return Replay(experiment, not in_figures, found + in_figures, folder)


def _warned(sentences: Iterable[str]) -> tuple[str, ...]:
    kept = tuple(sentences)
    for sentence in kept:
        warn(sentence)
    return kept


def _run_again(
    saved: SavedRun, source: Loadable | None, methods: list[Any], progress: Progress
) -> Experiment | PairExperiment:
    values = saved.values
    if source is None:
        source = values["source"]
        is_gone = source in values["files"] and not Path(source).exists()
        if source == IN_MEMORY or is_gone:
            cause = f"read {source}, which is not there" if is_gone else "had its images in memory"
            raise EigenfacesError(f"the run in {saved.path} {cause}. Give the source as well.")
    if IN_MEMORY in (values.get("test"), values.get("strangers")):
        raise EigenfacesError(
            f"the run in {saved.path} had its test set or its strangers in memory. Save them to a "
            "file, and put its path there."
        )
    if saved.is_on_pairs:
        return evaluate_pairs(
            source,
            values["pairs_file"],
            methods,
            train_pairs=values["train_pairs_file"],
            options=saved.options("options"),
            progress=progress,
        )
    plain = ("test", "strangers", "open_set", "control", "repeats", "seed", "degrade")
    return evaluate(
        source,
        methods,
        values["protocol"] if values["test"] is None else None,
        options=saved.options("options"),
        test_options=saved.options("test_options"),
        progress=progress,
        **{key: values[key] for key in plain},
    )
