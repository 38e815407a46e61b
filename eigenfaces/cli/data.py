"""Commands that look at data as it is."""

from dataclasses import replace
from typing import Annotated

from typer import Option

import eigenfaces
from eigenfaces import gallery
from eigenfaces.cli.options import Json, Source, learning
from eigenfaces.cli.terminal import progress, show
from eigenfaces.data.options import LoadOptions
from eigenfaces.errors import counted
from eigenfaces.output.destination import Destination


@learning
def inspect(
    source: Source,
    *,
    out: Annotated[
        Destination | None,
        Option(metavar="DIR", help="Draw a contact sheet here, or in this PNG, SVG or PDF file."),
    ] = None,
    as_json: Json = False,
    options: LoadOptions,
) -> None:
    """Check a data set for what would spoil an experiment.

    Example: eigenfaces inspect faces/ --out outputs/checkup
    """
    checkup = eigenfaces.inspect(source, options, progress)
    written = []
    if out is not None:
        figure = gallery.plot_checkup(checkup)
        written = out.write(
            lambda to: gallery.save_figure(figure, to if out.is_file else to / "checkup.png")
        )
    lines = []
    for heading, found in checkup.findings().items():
        if len(found) == 1:
            lines.append(f"{heading}: {found[0]}")
        else:
            lines += [f"{heading}:", *(f"  {line}" for line in found)]
    show(as_json, checkup.summary(), lines, written)


@learning
def crop(
    source: Source,
    out: Annotated[
        Destination, Option(metavar="DIR", help="Write the faces and their placements here.")
    ],
    *,
    as_json: Json = False,
    options: LoadOptions,
) -> None:
    """Cut out the faces once, with a table that --eyes takes back.

    Example: eigenfaces crop photos/ --crop-faces --align --out outputs/faces
    """
    from eigenfaces.data.loading import load

    if not (options.placed_by or options.align):
        options = replace(options, crop_faces=True)
    images = load(source, options, progress=progress)
    placements = images.placements or ()
    written = out.write(lambda folder: gallery.write_crops(images, folder))
    faces = [
        {"name": name, "corners": placement.corners, "angle": placement.angle}
        for name, placement in zip(images.names, placements, strict=True)
    ]
    skipped = [{"name": file.name, "reason": file.reason} for file in images.skipped]
    line = f"Cut out {counted(len(images), 'face')}: {images.preparation}."
    shown = written if as_json else [out.path, written[-1]]
    show(as_json, {"faces": faces, "skipped": skipped}, [line], shown)
