"""Commands that make stimuli."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer
from typer import Argument, Option

import eigenfaces
from eigenfaces import gallery
from eigenfaces.cli.options import Json, Source, learning
from eigenfaces.cli.terminal import progress, show
from eigenfaces.data.options import LoadOptions
from eigenfaces.errors import EigenfacesError, counted, some_of
from eigenfaces.output.destination import Destination

if TYPE_CHECKING:
    from eigenfaces.stimuli.result import Stimuli

Out = Annotated[Destination, Option(metavar="DIR", help="Write the pictures here.")]
_END_HELP = "An image's name, or a label for its class's average."


def _write(
    stimuli: "Stimuli", out: Destination, as_json: bool, key: str, line: str, **more: Any
) -> None:
    """The JSON has each picture's record under `key`."""
    written = out.write(lambda folder: gallery.write_stimuli(stimuli, folder))
    records = [{**row, "file": path} for row, path in zip(stimuli.records, written, strict=False)]
    shown: list[Path] = written if as_json else [out.path, *written[len(stimuli) :]]
    show(as_json, {key: records, **more}, [line], shown)


@learning
def average(source: Source, out: Out, *, as_json: Json = False, options: LoadOptions) -> None:
    """Make a sharp average of all the faces, and of each class.

    Example: eigenfaces average portraits/ --crop-faces --margin 0.5 --size 450x600 --out mean
    """
    made = eigenfaces.average(source, options=options, progress=progress)
    by_distance = sorted(made.distances, key=lambda row: -row["distance"])
    line = (
        f"Averaged {counted(len(by_distance), 'image')}. Farthest from their average: "
        f"{some_of([row['name'] for row in by_distance[:3]])}."
    )
    _write(made, out, as_json, "averages", line, results=made.distances)


@learning
def morph(
    source: Source,
    first: Annotated[str, Argument(metavar="A", help=_END_HELP)],
    second: Annotated[str, Argument(metavar="B", help="The same, for the other end.")],
    out: Out,
    *,
    steps: Annotated[int, Option(metavar="N", help="How many frames, with both ends.")] = 11,
    as_json: Json = False,
    options: LoadOptions,
) -> None:
    """Morph one face into another, in equal steps.

    Example: eigenfaces morph portraits/ ada.jpg grace.jpg --crop-faces --align --color --out frames
    """
    made = eigenfaces.morph(source, first, second, steps, options=options, progress=progress)
    _write(made, out, as_json, "frames", f"{counted(len(made), 'frame')} from {first} to {second}.")


@learning
def transform(
    source: Source,
    out: Out,
    *,
    amount: Annotated[
        list[str], Option(metavar="F,F", help="How far to move each face. 0 changes nothing.")
    ],
    start: Annotated[str | None, Option("--from", metavar="A", help=_END_HELP)] = None,
    end: Annotated[
        str | None, Option("--to", metavar="B", help="An amount of 1 adds all of B minus A.")
    ] = None,
    caricature: Annotated[
        bool, Option("--caricature", help="Move away from the average. -2 gives the anti-face.")
    ] = False,
    component: Annotated[
        int | None, Option(metavar="N", help="Move along this component, in standard deviations.")
    ] = None,
    part: Annotated[Literal["shape", "texture", "both"], Option(help="What to move.")] = "both",
    only: Annotated[
        list[str] | None, Option(metavar="GLOB", help="Change just these images. Repeatable.")
    ] = None,
    as_json: Json = False,
    options: LoadOptions,
) -> None:
    """Add a smile, make a caricature, or follow a component.

    Example: eigenfaces transform faces/ --from neutral --to smiling --amount 0.5,1 --out smiles
    """
    if (start is None) != (end is None):
        raise EigenfacesError("--from A and --to B go together: give both.")
    between = None if start is None or end is None else (start, end)
    made = eigenfaces.transform(
        source,
        _parse_amounts(",".join(amount)),
        between=between,
        caricature=caricature,
        component=component,
        part=part,
        only=only or (),
        options=options,
        progress=progress,
    )
    _write(made, out, as_json, "results", f"Drew {counted(len(made), 'picture')}.")


def _parse_amounts(text: str) -> list[float]:
    try:
        return [float(part) for part in text.split(",")]
    except ValueError as error:
        raise typer.BadParameter(f"{text!r} is not like 0.5,1.", param_hint="--amount") from error
