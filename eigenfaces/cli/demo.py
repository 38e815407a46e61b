"""The whole job on the built-in data, with no network."""

from pathlib import Path
from typing import Annotated, cast

from typer import Option

import eigenfaces
from eigenfaces.cli.evaluate import experiment_lines
from eigenfaces.cli.options import Json
from eigenfaces.cli.terminal import progress, say, say_json
from eigenfaces.recognition.recipe import Recipe

_COMPONENTS = {"lfw-subset": 50, "digits": 30}


def demo(
    out: Annotated[Path, Option(metavar="DIR", help="Write everything here.")] = Path("outputs"),
    as_json: Json = False,
) -> None:
    """Try it all on built-in faces and digits.

    Example: eigenfaces demo --out outputs
    """
    from eigenfaces import gallery

    def tell(*lines: str) -> None:
        if not as_json:
            say(*lines)

    written = []
    sets = {name: eigenfaces.load(name) for name in _COMPONENTS}
    for name, images in sets.items():
        training = images.select(slice(len(images) * 4 // 5))
        model = eigenfaces.fit(training, _COMPONENTS[name])
        quality = model.quality(images, storage=True)
        folders = [out / name / "gallery", out / name / "reconstructions"]
        gallery.write_gallery(model, folders[0], images, progress=progress)
        gallery.write_quality(model, images, quality, folders[1], progress=progress)
        psnr = quality.psnr[-1, len(training) :].mean()
        tell(
            f"{name}: {model.space.n_components} components rebuild unseen images at "
            f"{psnr:.1f} dB.",
            *(f"  Wrote {folder}" for folder in folders),
        )
        written += folders

    digits, half = sets["digits"], len(sets["digits"]) // 2
    methods = [Recipe("eigenfaces", _COMPONENTS["digits"]), Recipe("auto")]
    experiment = eigenfaces.evaluate(
        digits.select(slice(half)),
        methods,
        test=digits.select(slice(half, None)),
        progress=progress,
    )
    written.append(out / "digits" / "recognition")
    gallery.write_experiment(experiment, written[-1])
    tell(
        "",
        "Recognising the second half of the digits from the first:",
        *experiment_lines(experiment),
        f"  Wrote {written[-1]}",
        "",
    )

    pages = {"lfw-subset": out / "lfw-subset" / "report.html", "digits": out / "report.html"}
    chosen = cast(Recipe, experiment.results[-1].chosen[0])
    for name, page in pages.items():
        gallery.write_report(sets[name], page, method=chosen, title=name, progress=progress)
        written.append(page)
        tell(f"Open {page} in a browser to explore {name}.")
    if as_json:
        say_json({"results": experiment.summary()["results"], "files": written})
