"""Commands that recognise."""

import json
import shutil
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

import eigenfaces
from eigenfaces.cli.options import (
    SOURCE_HELP,
    Counts,
    Folder,
    Format,
    Json,
    ModelPath,
    Protocol,
    Seed,
    Source,
    Strangers,
    learning,
    matching,
    parse_counts,
    reading,
    recipes,
    shares,
)
from eigenfaces.cli.overwriting import require_outside
from eigenfaces.cli.spelling import with_flags
from eigenfaces.cli.terminal import columns, progress, remark, show
from eigenfaces.data.options import LoadOptions
from eigenfaces.evaluation.protocols import REPEATS
from eigenfaces.recognition.recipe import METHODS
from eigenfaces.support.display import printable

if TYPE_CHECKING:
    from eigenfaces.evaluation.results import Experiment
    from eigenfaces.model.model import Model
    from eigenfaces.recognition.identification import Identification

_OUTPUT_HELD_BYTES = 10_000_000
_SHOWN_PAIRS = 21
Image = Annotated[str, Argument(help="An image file.")]


@shares(options=reading)
def identify(
    model: ModelPath,
    sources: Annotated[list[str], Argument(help=SOURCE_HELP)],
    *,
    top: Annotated[int, Option(metavar="N", help="How many of the nearest people to list.")] = 3,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="Write the photos here, with boxes and names.")
    ] = None,
    as_json: Json = False,
    options: LoadOptions,
) -> None:
    """Say who is in each image.

    Example: eigenfaces identify faces.model party.jpg --out outputs/named
    """
    require_outside(out, *sources)
    loaded = eigenfaces.load_model(model)
    results = _identifications(loaded, sources, top, out, options)
    # Results wait in a file, so that any number fit, and a late error leaves stdout empty.
    with tempfile.SpooledTemporaryFile(_OUTPUT_HELD_BYTES, "w+", encoding="utf-8") as text:
        for piece in _json_pieces(loaded, results) if as_json else map(_verdict_line, results):
            text.write(piece)
        progress.clear()
        text.seek(0)
        shutil.copyfileobj(text, sys.stdout)
    if loaded.threshold is None or not loaded.threshold.is_valid:
        remark("note", loaded.rejection_note)
    if out is not None:
        remark("note", f"the named photos are in {out}.")


def _identifications(
    model: "Model", sources: list[str], top: int, out: Path | None, options: LoadOptions
) -> Iterator["Identification"]:
    if out is not None:
        from eigenfaces.gallery import ImageWriter, write_annotated

        writer = ImageWriter(out)
    for source in sources:
        results = model.identifications(source, top, options, progress)
        if out is not None:
            held = list(results)
            write_annotated(source, held, writer, options)
            results = iter(held)
        home = Path(source) if Path(source).is_dir() else Path(source).parent
        for found in results:
            # Among several sources, a name alone may not say which image is meant.
            path = (home / found.name).as_posix()
            yield found if len(sources) == 1 else replace(found, name=path)


def _json_pieces(model: "Model", results: Iterator["Identification"]) -> Iterator[str]:
    yield f'{{"rejection": {json.dumps(with_flags(model.rejection_note))}, "results": ['
    for number, found in enumerate(results):
        yield (",\n" if number else "\n") + json.dumps(found, default=vars)
    yield "\n]}\n"


def _verdict_line(found: "Identification") -> str:
    nearest = ", ".join(f"{c.label} {c.distance:.4g} ({c.reference})" for c in found.candidates)
    verdict = found.verdict if found.label is None else f"{found.label} ({found.verdict})"
    detail = f"nearest: {nearest}" if nearest else "no face found"
    return printable(f"{found.name}: {verdict}; {detail}") + "\n"


def verify(model: ModelPath, first: Image, second: Image, as_json: Json = False) -> None:
    """Say whether two images show the same person.

    Example: eigenfaces verify faces.model a.jpg b.jpg
    """
    result = eigenfaces.load_model(model).verify(first, second)
    if result.threshold is None:
        remark(
            "note",
            "this model has no threshold to judge by. Train with --false-accept or --strangers.",
        )
        line = f"Distance {result.distance:.4g}."
    else:
        line = (
            f"{'The same person' if result.same else 'Different people'}: distance "
            f"{result.distance:.4g}, threshold {result.threshold:.4g}."
        )
    show(as_json, asdict(result), [line])


@learning
@shares(settings=matching)
def evaluate(
    source: Source,
    *,
    method: Annotated[
        list[str] | None,
        Option(metavar="A,B", help=f"Any of {', '.join(METHODS)}. By default auto."),
    ] = None,
    components: Counts = None,
    protocol: Protocol = None,
    test: Annotated[
        str | None, Option(metavar="SOURCE", help="In place of a protocol, test on these images.")
    ] = None,
    open_set: Annotated[int, Option(metavar="N", help="Make strangers of the last N classes.")] = 0,
    strangers: Strangers = None,
    control: Annotated[
        bool, Option("--control", help="Also score the images' borders alone.")
    ] = False,
    repeats: Annotated[int, Option(help="Of random:N.")] = REPEATS,
    seed: Seed = 0,
    out: Folder = None,
    format: Format = "png",
    as_json: Json = False,
    settings: dict[str, Any],
    options: LoadOptions,
) -> None:
    """Run a recognition experiment. The default protocol is kfold:5.

    Example: eigenfaces evaluate faces/ --method eigenfaces,auto -k 20,50 --protocol first:5
    """
    experiment = eigenfaces.evaluate(
        source,
        recipes(",".join(method or ["auto"]), parse_counts(components), settings),
        protocol,
        test=test,
        strangers=strangers,
        open_set=open_set,
        control=control,
        repeats=repeats,
        seed=seed,
        options=options,
        progress=progress,
    )
    written = []
    if out is not None:
        from eigenfaces.gallery import write_experiment

        written = write_experiment(experiment, out, format)
    show(as_json, experiment.summary(), experiment_lines(experiment), written)


def experiment_lines(experiment: "Experiment") -> Iterator[str]:
    settings = experiment.settings
    splits = f", {settings['splits']:,} splits" if settings["splits"] > 1 else ""
    yield (
        f"{settings['images']:,} images, {settings['preparation']}; protocol "
        f"{settings['protocol']}{splits}."
    )
    yield from columns(*experiment.table())
    curve = experiment.best.open_set
    if curve is not None and curve.strangers < 100:
        yield f"n/a: a rate of 1 in N takes N tests of strangers, and there were {curve.strangers}."
    header, rows = experiment.comparison_table()
    if rows:
        yield from ("", *columns(header, rows[:_SHOWN_PAIRS], text_columns=2))
    if len(rows) > _SHOWN_PAIRS:
        yield f"and {len(rows) - _SHOWN_PAIRS:,} more, in --json and --out"
