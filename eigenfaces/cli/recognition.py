"""Commands that recognise."""

import json
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from eigenfaces.cli.options import (
    SOURCE_HELP,
    Json,
    ModelPath,
    expanded,
    reading,
    shares,
)
from eigenfaces.cli.saving import image_model
from eigenfaces.cli.spelling import with_flags
from eigenfaces.cli.terminal import progress, remark, show
from eigenfaces.data.options import LoadOptions
from eigenfaces.output.destination import Destination
from eigenfaces.support.display import printable

if TYPE_CHECKING:
    from eigenfaces.model.model import Model
    from eigenfaces.recognition.identification import Identification

_OUTPUT_HELD_BYTES = 10_000_000
Image = Annotated[str, Argument(help="An image file.")]


@shares(options=reading)
def identify(
    model: ModelPath,
    sources: Annotated[list[str], Argument(help=SOURCE_HELP)],
    *,
    top: Annotated[int, Option(metavar="N", help="How many of the nearest people to list.")] = 3,
    false_accept: Annotated[
        float | None,
        Option(metavar="F", help="Accept this share of strangers, in place of the model's own."),
    ] = None,
    out: Annotated[
        Destination | None,
        Option(metavar="DIR", help="Write the photos here, with boxes and names."),
    ] = None,
    as_json: Json = False,
    options: LoadOptions,
) -> None:
    """Say who is in each image.

    Example: eigenfaces identify faces.model party.jpg --out outputs/named
    """
    from eigenfaces.recognition.threshold import at_rate

    loaded = image_model(model)
    if false_accept is not None:
        loaded = replace(loaded, threshold=at_rate(loaded.threshold, false_accept))
    # Results wait in a file, so that any number fit, and a late error leaves stdout empty.
    with tempfile.SpooledTemporaryFile(_OUTPUT_HELD_BYTES, "w+", encoding="utf-8") as text:
        with out.writing() if out else nullcontext() as folder:
            results = _identifications(loaded, expanded(sources), top, folder, options)
            for piece in _json_pieces(loaded, results) if as_json else map(_verdict_line, results):
                text.write(piece)
        progress.clear()
        text.seek(0)
        shutil.copyfileobj(text, sys.stdout)
    if loaded.threshold is None or not loaded.threshold.is_valid:
        remark("note", loaded.rejection_note)
    if out is not None:
        remark("note", f"the named photos are in {out.path}.")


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
    verdict = found.verdict if found.label is None else f"{found.label} ({found.wording})"
    detail = "no face found"
    if nearest:
        detail = f"candidates: {nearest}; {found.face_space_distance:.4g} from face space"
    return printable(f"{found.name}: {verdict}; {detail}") + "\n"


@shares(options=reading)
def verify(
    model: ModelPath, first: Image, second: Image, *, as_json: Json = False, options: LoadOptions
) -> None:
    """Say whether two images show the same person.

    Example: eigenfaces verify faces.model a.jpg b.jpg
    """
    loaded = image_model(model)
    result = loaded.verify(first, second, options)
    if loaded.threshold is None:
        remark(
            "note",
            "this model has no threshold to judge by. Train with --false-accept or --strangers.",
        )
    elif not loaded.threshold.is_valid:
        remark("note", loaded.rejection_note)
    if result.threshold is None:
        line = f"Distance {result.distance:.4g}."
    else:
        line = (
            f"{'The same person' if result.same else 'Different people'}: distance "
            f"{result.distance:.4g}, threshold {result.threshold:.4g}."
        )
    show(as_json, asdict(result), [line])
