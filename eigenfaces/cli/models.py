"""Commands that make, describe and change models."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

import eigenfaces
from eigenfaces.cli.options import (
    Json,
    Method,
    ModelPath,
    Source,
    Strangers,
    fitting,
    learning,
    matching,
    reading,
    shares,
)
from eigenfaces.cli.overwriting import require_apart
from eigenfaces.cli.spelling import with_flags
from eigenfaces.cli.terminal import progress, show
from eigenfaces.data.options import LoadOptions
from eigenfaces.errors import counted, some_of
from eigenfaces.recognition.recipe import Recipe

if TYPE_CHECKING:
    from eigenfaces.model.model import Model

ModelOut = Annotated[Path, Option(metavar="MODEL", help="The model file to write.")]


def _description(model: "Model") -> Iterator[str]:
    space, recognizer = model.space, model.recognizer
    residual = (
        "" if space.solver_residual is None else f", to a residual of {space.solver_residual:.1e}"
    )
    yield (
        f"Fitted on {counted(space.n_samples, 'image')}, {model.preparation}, by the "
        f"{space.solver} solver{residual}."
    )
    first = ", ".join(f"{share:.1%}" for share in space.variance_ratios[:3])
    yield (
        f"{counted(space.n_components, 'component')}, with {space.variance_ratios.sum():.1%} of "
        f"the variance (first: {first})."
    )
    if recognizer is not None:
        why = f", chosen by auto ({model.reason})" if model.reason else ""
        yield f"Method: {recognizer.recipe}{why}."
        yield from (_enrolment(model), with_flags(model.rejection_note))


def _summary(model: "Model") -> dict[str, Any]:
    return {**model.summary(), "rejection": model.recognizer and with_flags(model.rejection_note)}


def _enrolment(model: "Model") -> str:
    recognizer = model.require_recognizer()
    images = counted(len(recognizer.labels), "image")
    classes = counted(len(recognizer.classes), "class", "classes")
    return f"Enrolled: {images} of {classes}: {some_of(recognizer.classes, 8)}."


@learning
@shares(settings=fitting)
def fit(
    source: Source,
    out: ModelOut,
    *,
    as_json: Json = False,
    settings: dict[str, Any],
    options: LoadOptions,
) -> None:
    """Learn the eigenimages of a source. Needs no labels.

    Example: eigenfaces fit digits --components 30 --out digits.model
    """
    require_apart(out, source)
    model = eigenfaces.fit(source, **settings, options=options, progress=progress)
    eigenfaces.save_model(model, out)
    show(as_json, _summary(model), _description(model), [out])


@learning
@shares(settings=fitting, recipe=matching)
def train(
    source: Source,
    out: ModelOut,
    *,
    method: Method = "auto",
    false_accept: Annotated[
        float | None,
        Option(metavar="F", help="Say `unknown`, accepting at most this share of strangers."),
    ] = None,
    strangers: Strangers = None,
    as_json: Json = False,
    settings: dict[str, Any],
    recipe: dict[str, Any],
    options: LoadOptions,
) -> None:
    """Learn the eigenimages, and to recognise the classes.

    Example: eigenfaces train faces/ --false-accept 0.05 --out faces.model
    """
    require_apart(out, source)
    model = eigenfaces.train(
        source,
        Recipe(method, **recipe),
        **settings,
        false_accept=false_accept,
        strangers=strangers,
        options=options,
        progress=progress,
    )
    eigenfaces.save_model(model, out)
    show(as_json, _summary(model), _description(model), [out])


def info(model: ModelPath, as_json: Json = False) -> None:
    """Describe a model.

    Example: eigenfaces info faces.model
    """
    loaded = eigenfaces.load_model(model)
    show(as_json, _summary(loaded), _description(loaded))


@shares(options=reading)
def enroll(
    model: ModelPath,
    source: Source,
    *,
    label: Annotated[
        str | None,
        Option(metavar="NAME", help="Who all the images show. By default their own labels."),
    ] = None,
    strangers: Annotated[
        str | None,
        Option(metavar="SOURCE", help="Other people's images, to set the threshold anew."),
    ] = None,
    as_json: Json = False,
    options: LoadOptions,
) -> None:
    """Add people to a model, without its old photos.

    Example: eigenfaces enroll faces.model photos/ada --label Ada
    """
    images = eigenfaces.load_model(model).prepare(source, options, progress)
    changed = eigenfaces.update_model(model, lambda old: old.enroll(images, label, strangers))
    added = f"Added {counted(len(images), 'image')} of {label or some_of(list(images.classes))}."
    # A threshold that enrolling has voided was warned of already.
    is_void = changed.threshold is not None and not changed.threshold.is_valid
    lines = [added, _enrolment(changed), *([] if is_void else [with_flags(changed.rejection_note)])]
    show(as_json, _summary(changed), lines, [model])


def forget(
    model: ModelPath, label: Annotated[str, Argument(help="Whom to remove.")], as_json: Json = False
) -> None:
    """Remove a person's references from a model.

    Example: eigenfaces forget faces.model Ada
    """
    changed = eigenfaces.update_model(model, lambda old: old.forget(label))
    note = (
        f"Forgot {label}. If their images were trained on, they still shape the eigenimages until "
        "you train again."
    )
    show(
        as_json,
        _summary(changed),
        [note, _enrolment(changed), with_flags(changed.rejection_note)],
        [model],
    )
