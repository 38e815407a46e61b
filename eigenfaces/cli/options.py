"""Arguments and options that several commands share."""

import functools
import inspect
import re
from collections.abc import Callable
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Annotated, Any, Literal

import typer
from typer import Argument, Option

from eigenfaces.data.options import LoadOptions
from eigenfaces.errors import warn
from eigenfaces.recognition.recipe import DISTANCES, METHODS, METHODS_OF_SETTING, Recipe

Command = Callable[..., None]

SOURCE_HELP = "A folder, archive, array file or image, or digits, lfw-subset, olivetti or lfw."
Source = Annotated[str, Argument(help=SOURCE_HELP)]
ModelPath = Annotated[Path, Argument(help="A model file from `fit` or `train`.")]
Json = Annotated[bool, Option("--json", help="Print the result as JSON.")]
Folder = Annotated[Path | None, Option(metavar="DIR", help="Write tables and figures here.")]
Format = Annotated[Literal["png", "svg", "pdf"], Option(help="Of the figures.")]
Components = Annotated[
    int | None, Option("--components", "-k", metavar="K", help="Keep this many components.")
]
Counts = Annotated[
    list[str] | None,
    Option(
        "--components",
        "-k",
        metavar="K,K",
        help="Numbers of components, such as 10,50 or 10:100:10.",
    ),
]
Variance = Annotated[
    float | None, Option(metavar="F", help="Keep enough components for this share of the variance.")
]
Standardize = Annotated[bool, Option("--standardize", help="Scale each column to variance 1.")]
Seed = Annotated[int, Option(min=0, help="For every random choice.")]
Strangers = Annotated[
    str | None, Option(metavar="SOURCE", help="Images of people who are not enrolled.")
]
Encoding = Annotated[
    str | None, Option(help="Of a CSV file that is not UTF-8, UTF-16 or Windows-1252.")
]
Method = Annotated[str, Option(help=f"One of {', '.join(METHODS)}.")]
Protocol = Annotated[str | None, Option(help="first:N, random:N, kfold:K, loo or train:GLOB.")]


def shares(**groups: Callable[..., Any]) -> Callable[[Command], Command]:
    """Give a command each group's options, and pass it the result under the group's name."""

    def decorate(command: Command) -> Command:
        own = [p for p in inspect.signature(command).parameters.values() if p.name not in groups]
        added = {name: inspect.signature(group).parameters for name, group in groups.items()}

        @functools.wraps(command)
        def run(**values: Any) -> None:
            made = {
                name: groups[name](**{key: values.pop(key) for key in keys})
                for name, keys in added.items()
            }
            command(**values, **made)

        everything = [*own, *(p for parameters in added.values() for p in parameters.values())]
        run.__signature__ = inspect.Signature([p.replace(kind=p.KEYWORD_ONLY) for p in everything])  # type: ignore[attr-defined]
        run.__annotations__ = {p.name: p.annotation for p in everything}
        return run

    return decorate


def reading(
    exclude: Annotated[
        list[str] | None,
        Option(metavar="GLOB", help="Leave out these files or folders. Repeatable."),
    ] = None,
    strict: Annotated[bool, Option("--strict", help="Fail on an unreadable file.")] = False,
    label_pattern: Annotated[
        str | None, Option(metavar="REGEX", help="Its first group finds the label in each name.")
    ] = None,
    labels: Annotated[
        Path | None, Option(metavar="FILE.csv", help="A table of names and labels.")
    ] = None,
    variable: Annotated[
        str | None, Option(help="The images' variable in an NPZ or MAT file.")
    ] = None,
    shape: Annotated[
        str | None, Option(metavar="WxH", help="Of the images in rows of pixels, if not square.")
    ] = None,
    encoding: Encoding = None,
    invert: Annotated[bool, Option("--invert", help="Take the negative of each image.")] = False,
    transpose: Annotated[
        bool, Option("--transpose", help="Mirror each image in its diagonal.")
    ] = False,
) -> LoadOptions:
    return LoadOptions(**locals())


def preparing(
    size: Annotated[
        str | None,
        Option(metavar="WxH", help="Working size. By default the commonest, up to 320 a side."),
    ] = None,
    color: Annotated[bool, Option("--color", help="Keep RGB.")] = False,
    crop_faces: Annotated[
        bool, Option("--crop-faces", help="Find and crop the face in each photo.")
    ] = False,
) -> dict[str, Any]:
    return locals()


def learning(command: Command) -> Command:
    """For a command that learns from images: both groups above, passed as `options`."""

    @functools.wraps(command)
    def run(options: LoadOptions, preparation: dict[str, Any], **values: Any) -> None:
        command(options=replace(options, **preparation), **values)

    return shares(preparation=preparing, options=reading)(run)


def fitting(
    components: Components = None,
    variance: Variance = None,
    solver: Annotated[
        Literal["auto", "svd", "eigh", "randomized", "power"], Option(help="auto is always exact.")
    ] = "auto",
    standardize: Standardize = False,
    memory: Annotated[
        str | None, Option(metavar="SIZE", help="A budget for the PCA, such as 512MB.")
    ] = None,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Fit on a Dask cluster, or on `local`.")
    ] = None,
    seed: Seed = 0,
) -> dict[str, Any]:
    return {
        "n_components": components,
        "variance": variance,
        "solver": solver,
        "standardize": standardize,
        "memory": memory,
        "scheduler": scheduler,
        "seed": seed,
    }


def matching(
    distance: Annotated[str | None, Option(help=f"One of {', '.join(DISTANCES)}.")] = None,
    whiten: Annotated[
        bool, Option("--whiten", help="eigenfaces: give all components one variance.")
    ] = False,
    drop_first: Annotated[
        int, Option(metavar="N", help="eigenfaces: leave out the first components.")
    ] = 0,
    neighbours: Annotated[
        int, Option("--neighbours", "--neighbors", metavar="N", help="How many references vote.")
    ] = 1,
    lighting: Annotated[
        Literal["none", "equalize", "tan-triggs"], Option(help="Even out the lighting first.")
    ] = "none",
    deskew: Annotated[
        bool, Option("--deskew", help="strokes: stand slanted digits upright.")
    ] = False,
) -> dict[str, Any]:
    return {name: value for name, value in locals().items() if value != getattr(Recipe, name)}


def parse_counts(given: list[str] | None) -> list[int] | None:
    """`10,50` or `10:100:10`, whose end is included."""
    if not given:
        return None
    text = ",".join(given)
    counts: list[int] = []
    for part in text.replace(" ", "").split(","):
        match = re.fullmatch(r"([0-9]{1,9})|([0-9]{1,4}):([0-9]{1,4})(?::([1-9][0-9]{0,3}))?", part)
        found = match and range(
            int(match[1] or match[2]), int(match[1] or match[3]) + 1, int(match[4] or 1)
        )
        if not found:
            raise typer.BadParameter(
                f"{text!r} is not like 10,50 or 10:100:10.", param_hint="--components"
            )
        counts += found
    return sorted(set(counts))


def recipes(methods: str, counts: list[int] | None, settings: dict[str, Any]) -> list[Recipe]:
    """Each method at each count, with those of the settings that it has."""
    names = list(dict.fromkeys(Recipe(name.strip()).method for name in methods.split(",")))
    if counts and not set(names) & set(METHODS_OF_SETTING["components"]):
        warn(f"--components has no effect on {', '.join(names)}. Try --method eigenfaces.")
    # A setting that none of the methods has stays in, for Recipe to refuse.
    orphans = [key for key in settings if not set(names) & set(METHODS_OF_SETTING[key])]
    found = []
    each_count: list[int | None] = [*counts] if counts else [None]
    for name, count in product(names, each_count):
        wanted = {**settings, "components": count}
        own = [key for key in wanted if name in METHODS_OF_SETTING[key] or key in orphans]
        found.append(Recipe(name, **{key: wanted[key] for key in own}))
    return list(dict.fromkeys(found))
