"""Commands that need no labels and no model."""

from pathlib import Path
from typing import Annotated

from typer import Option

import eigenfaces
from eigenfaces import gallery
from eigenfaces.cli.options import Components, Folder, Format, Json, Source, framing_lines, learning
from eigenfaces.cli.terminal import columns, progress, show
from eigenfaces.data.options import LoadOptions
from eigenfaces.errors import counted, some_of
from eigenfaces.output.destination import Destination

_SHOWN_ROWS = 30


@learning
def outliers(
    source: Source,
    *,
    usual: Annotated[
        str | None,
        Option(metavar="SOURCE", help="Good images to learn from. By default the source."),
    ] = None,
    components: Components = None,
    false_alarm: Annotated[
        float, Option(metavar="F", help="The share of ordinary images that may be flagged.")
    ] = 0.05,
    out: Folder = None,
    format: Format = "png",
    as_json: Json = False,
    options: LoadOptions,
) -> None:
    """Score every image for how odd it is, and flag the odd ones.

    Example: eigenfaces outliers today/ --usual good/ --out outputs/odd
    """
    found = eigenfaces.find_outliers(
        source, usual, components, false_alarm=false_alarm, options=options, progress=progress
    )
    written = []
    if out is not None:

        def write(folder: Path) -> list[Path]:
            figure = gallery.plot_outliers(found)
            sheet = gallery.save_figure(figure, folder / f"outliers.{format}")
            return [sheet, found.write_table(folder / "outliers.csv")]

        written = out.write(write)
    odd = sorted((row for row in found.records() if row["outlier"]), key=lambda row: -row["score"])
    rate = f"{100 * false_alarm:g}%"
    promise = f"as at most about {rate} of ordinary ones would."
    if found.is_rough:
        promise = f"but there are too few to be sure of a rate of {rate}."
    lines = [
        f"{len(odd):,} of {counted(len(found.images), 'image')} score above {found.threshold:.2f}, "
        + promise
    ]
    if odd:
        rows = [[row["name"], row["reason"], f"{row['score']:.2f}"] for row in odd[:_SHOWN_ROWS]]
        lines += [*columns(["image", "why", "score"], rows, 2), *_and_more(len(odd))]
        lines.append("These are rare among the images, which does not make them wrong.")
    show(as_json, found.summary(), lines, written)


def _and_more(count: int) -> list[str]:
    return [f"and {count - _SHOWN_ROWS:,} more, in --json and --out"] * (count > _SHOWN_ROWS)


@learning
def group(
    source: Source,
    *,
    groups: Annotated[
        int | None, Option(metavar="N", help="How many people there are. By default it is guessed.")
    ] = None,
    out: Annotated[
        Destination | None,
        Option(metavar="DIR", help="Copy the photos here, into a folder a group."),
    ] = None,
    as_json: Json = False,
    options: LoadOptions,
) -> None:
    """Sort unlabelled photos by person.

    Example: eigenfaces group photos/ --align --out outputs/people
    """
    from eigenfaces.discovery.groups import folders_of, tally

    found, written = eigenfaces.find_groups(source, groups, options=options, progress=progress), []
    if out is not None:
        from eigenfaces.gallery.image_folders import fill_group_folders

        written = out.write(lambda folder: fill_group_folders(found, folder, source, options))
    folders, lines = folders_of(found), framing_lines(options, found.images.preparation)
    lines.append(f"{tally(found)}.")
    for title, members in list(folders.items())[:_SHOWN_ROWS]:
        names = [found.images.names[at] for at in members]
        lines.append(f"{title} ({len(names):,}): {some_of(names, 3)}")
    files = [path for path in written if path.suffix]
    shown = written if as_json or out is None else [out.path, *files]
    show(as_json, found.summary(), lines + _and_more(len(folders)), shown)


@learning
def separate(
    source: Source,
    *,
    sparsity: Annotated[
        float | None,
        Option(metavar="F", help="The price of the sparse part. More leaves less in it."),
    ] = None,
    out: Folder = None,
    format: Format = "png",
    as_json: Json = False,
    options: LoadOptions,
) -> None:
    """Part faces from shadows, or a background from what moves.

    Example: eigenfaces separate one-person/ --out outputs/parts
    """
    parts, written = eigenfaces.separate(source, sparsity, options=options, progress=progress), []
    if out is not None:
        written = out.write(lambda folder: gallery.write_separation(parts, folder, format))
    summary = parts.summary()
    share = sum(row["sparse_share"] for row in summary["results"]) / len(parts.images)
    line = (
        f"{counted(len(parts.images), 'image')}: a part of rank {parts.rank}, and a sparse one in "
        f"{share:.1%} of the pixels."
    )
    show(as_json, summary, [line], written)
