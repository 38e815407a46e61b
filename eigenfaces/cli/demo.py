"""The whole job on the built-in data, with no network."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, cast

from typer import Option

import eigenfaces
from eigenfaces import gallery
from eigenfaces.cli.evaluate import experiment_lines
from eigenfaces.cli.options import Json
from eigenfaces.cli.terminal import progress, say, say_json
from eigenfaces.output.destination import Destination
from eigenfaces.recognition.recipe import Recipe

if TYPE_CHECKING:
    from eigenfaces.data.imageset import ImageSet
    from eigenfaces.evaluation.comparison import Experiment

_COMPONENTS = {"lfw-subset": 50, "digits": 30}
_PAGES = {"lfw-subset": Path("lfw-subset", "report.html"), "digits": Path("report.html")}


def demo(
    out: Annotated[Destination, Option(metavar="DIR", help="Write everything here.")] = "outputs",  # type: ignore[assignment]
    as_json: Json = False,
) -> None:
    """Try it all on built-in faces and digits.

    Example: eigenfaces demo --out outputs
    """
    sets = {name: eigenfaces.load(name) for name in _COMPONENTS}
    lines, written = [], []
    with out.writing() as staged:
        for name, images in sets.items():
            pictures, rebuilt = Path(name, "gallery"), Path(name, "reconstructions")
            training = images.select(slice(len(images) * 4 // 5))
            model = eigenfaces.fit(training, _COMPONENTS[name])
            quality = model.quality(images, storage=True)
            gallery.write_gallery(model, staged / pictures, images, progress=progress)
            gallery.write_quality(model, images, quality, staged / rebuilt, progress=progress)
            psnr = quality.psnr[-1, len(training) :].mean()
            count = model.space.n_components
            lines.append(f"{name}: {count} components rebuild unseen images at {psnr:.1f} dB.")
            lines += [f"  Wrote {out.path / folder}" for folder in (pictures, rebuilt)]
            written += [pictures, rebuilt]

        experiment, tables = _recognise(sets["digits"]), Path("digits", "recognition")
        gallery.write_experiment(experiment, staged / tables)
        lines += ["", "Recognising the second half of the digits from the first:"]
        lines += [*experiment_lines(experiment), f"  Wrote {out.path / tables}", ""]
        written.append(tables)

        chosen = cast(Recipe, experiment.results[-1].chosen[0])
        for name, page in _PAGES.items():
            gallery.write_report(
                sets[name], staged / page, method=chosen, title=name, progress=progress
            )
            lines.append(f"Open {out.path / page} in a browser to explore {name}.")
            written.append(page)
    if as_json:
        files = [out.path / path for path in written]
        say_json({"results": experiment.summary()["results"], "files": files})
    else:
        say(*lines)


def _recognise(digits: "ImageSet") -> "Experiment":
    half = len(digits) // 2
    methods = [Recipe("eigenfaces", _COMPONENTS["digits"]), Recipe("auto")]
    return eigenfaces.evaluate(digits[:half], methods, test=digits[half:], progress=progress)
