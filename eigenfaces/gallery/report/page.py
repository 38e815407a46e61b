"""The interactive report: one HTML file with its data, script and styles inside."""

import base64
import hashlib
import os
import warnings
from dataclasses import replace
from importlib.resources import files
from pathlib import Path
from typing import Any

import numpy as np

from eigenfaces.appearance.learning import LEAST_IMAGES
from eigenfaces.data.imageset import ImageSet, Loadable
from eigenfaces.data.labels.classes import classes_of, sample_of_classes
from eigenfaces.data.labels.paths import are_from_file_names
from eigenfaces.data.options import LoadOptions
from eigenfaces.discovery.checkup import inspect
from eigenfaces.errors import EigenfacesWarning, NoVariationError
from eigenfaces.gallery.mosaic import signed
from eigenfaces.gallery.report.charts import quality_charts, scree_charts
from eigenfaces.gallery.report.curves import measure_curves
from eigenfaces.gallery.report.data import page_data
from eigenfaces.gallery.report.recognition import recognition_section
from eigenfaces.gallery.report.tiles import at_page_size, tiles
from eigenfaces.imaging.levels import to_8_bit
from eigenfaces.model.model import Model, codec_of
from eigenfaces.model.training import fit
from eigenfaces.pca.subspace import Subspace
from eigenfaces.recognition.recipe import Recipe, as_recipe
from eigenfaces.reconstruction.measuring import trains_when_held_out
from eigenfaces.support.arrays import Array
from eigenfaces.support.display import png_address
from eigenfaces.support.files import PathLike, write_text
from eigenfaces.support.progress import Progress, silent

_COMPONENTS = 100
_MOST_PAGE_VALUES = 4_200_000
_MOST_PAGE_IMAGES = 3000
_MOST_MEASURED = 3000
# With shapes, each image is fitted anew at each number of components.
_MOST_FITTED = 61
_SHOWN = 12
# They are joined into one module, which the last one starts.
_SCRIPTS = (
    "dom.js",
    "model.js",
    "warp.js",
    "marks.js",
    "scatter.js",
    "touch.js",
    "photo.js",
    "framer.js",
    "visitors.js",
    "page.js",
)


def write_report(
    source: Loadable,
    out: PathLike,
    n_components: int | None = None,
    *,
    method: str | Recipe = "auto",
    protocol: str | None = None,
    title: str | None = None,
    options: LoadOptions | None = None,
    progress: Progress = silent,
    warp: bool = False,
) -> Path:
    """Write a page that works offline, and holds up to 3,000 of the source's images.

    It keeps up to 100 components by default. Without a `protocol`, the first half of each class
    trains the recogniser, which takes `n_components` too if its method has them. With `warp` the
    components are of shape and texture. Returns the path.
    """
    checkup = inspect(source, options, progress)
    if not _has_classes(checkup.images):
        checkup = replace(checkup, images=replace(checkup.images, labels=None))
    recipe = as_recipe(method)
    if recipe.components is None and "components" in recipe.steps.settings:
        recipe = replace(recipe, components=n_components)
    images = at_page_size(checkup.images)
    model = _fitted(images, n_components, _COMPONENTS, warp, progress)
    space = codec_of(model).space
    page_room = min(_MOST_PAGE_IMAGES, _MOST_PAGE_VALUES // model.space.n_features)
    on_page, measured = images.select(images.spread(page_room)), _to_measure(images)
    eigenimages = model.eigenimages[: 2 * _SHOWN]
    name = Path(source).resolve().name if isinstance(source, str | os.PathLike) else "Image set"
    page = _render(
        title=title or name,
        shown=_SHOWN,
        data=page_data(codec_of(model), on_page),
        warp=warp,
        values=model.space.n_features,
        images=images,
        on_page=len(on_page),
        measured=len(measured),
        full_size=checkup.images.preparation,
        space=space,
        findings=checkup.findings(),
        outliers=tiles(images, [index for index, _ in checkup.outliers]),
        mean=png_address(to_8_bit(model.mean_image, images.value_range)),
        eigenimages=[png_address(signed(image)) for image in eigenimages],
        scree=scree_charts(space),
        **_quality(images.select(measured), space.n_components, warp, progress),
        most_components=min(len(images) - 1, model.space.n_features),
        needed=_components_needed(space),
        recognition=recognition_section(
            checkup.images.select(measured), recipe, protocol, progress
        ),
    )
    return write_text(out, page)


def _fitted(
    images: ImageSet, count: int | None, most: int, warp: bool, progress: Progress
) -> Model:
    """Of the images just as they are, which a part of an aligned set would otherwise not stay."""
    as_placed = replace(images, surroundings=None)
    return fit(as_placed, count, max_components=most, warp=warp, progress=progress)


def _render(**values: Any) -> str:
    from jinja2 import Environment, StrictUndefined

    def asset(name: str) -> str:
        return (files(__package__) / "assets" / name).read_text("utf-8")

    script = "\n".join(map(asset, _SCRIPTS))
    script_hash = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    engine = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    template = engine.from_string(asset("report.html"))
    return template.render(
        styles=asset("report.css"), script=script, script_hash=script_hash, **values
    )


def _to_measure(images: ImageSet) -> Array:
    """The indices of all the images, or of a sample in which they still have classmates."""
    if images.labels is None:
        return images.spread(_MOST_MEASURED)
    return sample_of_classes(classes_of(images.labels)[1], _MOST_MEASURED)


def _has_classes(images: ImageSet) -> bool:
    """A folder with no labels gets its own name, or each file's, in their place."""
    sizes = list(images.classes.values())
    is_by_name = are_from_file_names(images.labels or (), images.names[: len(images.labels or ())])
    return len(sizes) > 1 and not (is_by_name and 2 * sizes.count(1) > len(sizes))


def _components_needed(space: Subspace) -> dict[int, int]:
    """For each percentage of the variance that is reached, how many components it takes."""
    running = 100 * space.variance_ratios.cumsum()
    reached = (share for share in (50, 80, 95) if share <= running[-1])
    return {share: int(np.searchsorted(running, share)) + 1 for share in reached}


def _quality(images: ImageSet, n_components: int, warp: bool, progress: Progress) -> dict[str, Any]:
    """Fit on part of a set so that all three cases occur, and measure all of it."""
    training = images[trains_when_held_out(images)]
    nothing: dict[str, Any] = {"quality": [], "cases": []}
    if warp and len(training) < LEAST_IMAGES:
        return nothing
    try:
        # The first fit has given every warning that concerns the user.
        with warnings.catch_warnings(action="ignore", category=EigenfacesWarning):
            model = _fitted(training, None, n_components, warp, progress)
    except NoVariationError:
        return nothing
    if warp:
        images = images[np.unique(np.linspace(0, len(images) - 1, _MOST_FITTED).astype(int))]
    curves = measure_curves(model, images, progress)
    return {
        "quality": quality_charts(curves),
        "cases": curves.cases,
        "first_exact_count": curves.first_exact_count,
        "measured_for_curves": len(images),
    }
