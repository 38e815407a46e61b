"""Commands that pass images through a model's subspace."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

import eigenfaces
from eigenfaces import gallery
from eigenfaces.cli.options import (
    Components,
    Counts,
    Folder,
    Format,
    Json,
    ModelPath,
    Source,
    parse_counts,
    reading,
    reading_a_table,
    shares,
)
from eigenfaces.cli.saving import image_model
from eigenfaces.cli.tables import new_rows
from eigenfaces.cli.terminal import columns, progress, show
from eigenfaces.data.options import LoadOptions
from eigenfaces.errors import EigenfacesError, counted
from eigenfaces.output.destination import Destination

if TYPE_CHECKING:
    from eigenfaces.reconstruction.quality import Quality, Target
    from eigenfaces.reconstruction.storage import Storage


@shares(options=reading, for_tables=reading_a_table)
def project(
    model: ModelPath,
    source: Annotated[str, Argument(help="Images, or a table if the model is of one.")],
    out: Annotated[Destination, Option(metavar="FILE", help="A .csv or .npy file for the scores.")],
    *,
    components: Components = None,
    whiten: Annotated[bool, Option("--whiten", help="Scale the scores to variance 1.")] = False,
    as_json: Json = False,
    options: LoadOptions,
    for_tables: dict[str, Any],
) -> None:
    """Write each image's or row's scores on a model's components.

    Example: eigenfaces project digits.model digits --out scores.csv
    """
    from eigenfaces.model.model import codec_of
    from eigenfaces.model.scores import Scored, write_scores

    loaded = eigenfaces.load_model(model)
    scored: Iterable[Scored]
    if isinstance(loaded, eigenfaces.TableModel):
        space = loaded.space if components is None else loaded.space.truncate(components)
        rows, noun = new_rows(loaded, source, options, for_tables), "row"
        scored = [Scored(rows.rows, rows.labels, space.project(rows.values))]
    elif for_tables:
        option = next(iter(for_tables))
        raise EigenfacesError(f"`{option}=` is for tables, and this is a model of images.")
    else:
        codec = codec_of(loaded, components)
        space, noun = codec.space, "image"
        batches = loaded.batches(source, options, progress)
        scored = (Scored(batch.names, batch.labels, codec.project(batch)) for batch in batches)
    with out.writing() as file:
        count = write_scores(space, scored, file, whiten)
    line = f"Projected {counted(count, noun)} on {counted(space.n_components, 'component')}."
    show(as_json, {"samples": count, "components": space.n_components}, [line], [out.path])


@shares(options=reading)
def reconstruct(
    model: ModelPath,
    source: Source,
    *,
    components: Counts = None,
    target_psnr: Annotated[
        float | None, Option(metavar="DB", help="Find the fewest components with this mean PSNR.")
    ] = None,
    target_ssim: Annotated[
        float | None, Option(metavar="F", help="Find the fewest components with this mean SSIM.")
    ] = None,
    out: Folder = None,
    format: Format = "png",
    as_json: Json = False,
    options: LoadOptions,
) -> None:
    """Measure what is lost at each number of components.

    Example: eigenfaces reconstruct digits.model digits --components 5,10,20 --target-psnr 25
    """
    counts, loaded = parse_counts(components), image_model(model)
    batches = loaded.batches(source, options, progress)
    quality = loaded.quality(
        batches,
        counts,
        target_psnr=target_psnr,
        target_ssim=target_ssim,
        storage=True,
        progress=progress,
    )
    written = []
    if out is not None:
        written = out.write(
            lambda folder: gallery.write_quality(loaded, batches, quality, folder, format, progress)
        )
    show(as_json, quality.summary(), _quality_report(quality), written)


def _quality_report(quality: "Quality") -> Iterator[str]:
    yield from columns(*quality.table())
    if "training" in quality.by_case():
        yield "A model does best on its training images. New ones come out worse."
    yield from ("", *_storage_lines(quality.storage))
    if quality.targets:
        yield from ("", *map(_target_line, quality.targets))


def _storage_lines(storage: Sequence["Storage"]) -> Iterator[str]:
    def codec(size: float | None, psnr: float | None) -> str:
        return "out of reach" if size is None else f"{size:,.0f} ({psnr:.1f} dB)"

    rows = [
        [
            str(row.components),
            f"{row.psnr:.1f}",
            f"{row.score_bytes:,}",
            f"{row.bytes_with_basis:,.0f}",
            codec(row.jpeg_bytes, row.jpeg_psnr),
            codec(row.webp_bytes, row.webp_psnr),
        ]
        for row in storage
    ]
    raw = storage[0].raw_bytes
    yield f"Bytes for each image ({raw:,} as pixels), measured on a sample, at this PSNR or better:"
    yield from columns(["k", "PSNR dB", "scores", "with the basis", "JPEG", "WebP"], rows, 0)


def _target_line(target: "Target") -> str:
    from eigenfaces.reconstruction.quality import CASES

    goal = f"{target.metric.upper()} {target.target:g} on {CASES.get(target.case, 'all images')}"
    if target.components is None:
        best = f"{target.value:.4g}, at k = {target.best_components}"
        return f"{goal}: no k reaches it. The best is {best}."
    return f"{goal}: k = {target.components}, which gives {target.value:.4g}."


@shares(options=reading)
def restore(
    model: ModelPath,
    source: Source,
    out: Annotated[Destination, Option(metavar="DIR", help="Write the restored images here.")],
    *,
    mask: Annotated[
        Path | None,
        Option(
            metavar="IMAGE",
            help="White where pixels are missing, or a folder of masks. Else noise is removed.",
        ),
    ] = None,
    robust: Annotated[
        bool, Option("--robust", help="Find the damage with no mask, and write the masks found.")
    ] = False,
    as_json: Json = False,
    options: LoadOptions,
) -> None:
    """Fill in missing or damaged pixels, or remove noise.

    Example: eigenfaces restore faces.model damaged/ --mask mask.png --out outputs/restored
    """
    if robust and mask is not None:
        raise EigenfacesError("give --mask or --robust, not both.")
    from eigenfaces.model.model import for_repairs

    loaded = for_repairs(image_model(model))
    batches, masks = loaded.batches(source, options, progress), mask and loaded.read_masks(mask)
    details = {}
    with out.writing() as folder:
        if robust:
            records, written = gallery.write_repairs(loaded, batches, folder)
            count, details["results"] = len(records), records
            damaged = sum(record["damaged_share"] > 0 for record in records)
            done = f"Found and filled in damage in {damaged:,} of"
        else:
            writer, written = gallery.ImageWriter(folder), []
            for batch in batches:
                written += writer.write_all(loaded.restore(batch, masks))
            count, done = len(written), "Denoised" if mask is None else "Filled in"
    files = [out.path / path.relative_to(folder) for path in written] if as_json else [out.path]
    show(as_json, {"images": count, **details}, [f"{done} {counted(count, 'image')}."], files)
