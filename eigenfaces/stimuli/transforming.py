"""Changing each face's shape and texture."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from numbers import Integral
from typing import cast

import numpy as np
from numpy.typing import ArrayLike

from eigenfaces.appearance.fields import Shape
from eigenfaces.appearance.learning import LEAST_IMAGES
from eigenfaces.data.imageset import ImageSet, Loadable
from eigenfaces.data.options import LoadOptions
from eigenfaces.errors import EigenfacesError, require_choice
from eigenfaces.pca.checks import as_numbers
from eigenfaces.stimuli import changes
from eigenfaces.stimuli.bending import Outline, moved, unfolded
from eigenfaces.stimuli.changes import Change, Changer
from eigenfaces.stimuli.flaws import folds, warn_of_folds, warn_of_poor_photos
from eigenfaces.stimuli.matched import (
    Face,
    MatchedFaces,
    load_faces,
    matched,
    members_named,
)
from eigenfaces.stimuli.result import Stimuli, collected, finished
from eigenfaces.support.arrays import Array
from eigenfaces.support.processes import map_on_cores
from eigenfaces.support.progress import Progress, silent
from eigenfaces.text.names import IMAGE_SUFFIX, matches

PARTS = ("shape", "texture", "both")
_LARGEST_AMOUNT = 100
_AMOUNT_DECIMALS = 12


def transform(
    source: Loadable,
    amounts: ArrayLike,
    *,
    between: tuple[int | str, int | str] | None = None,
    caricature: bool = False,
    component: int | None = None,
    part: str = "both",
    only: str | Sequence[str] = (),
    options: LoadOptions | None = None,
    progress: Progress = silent,
) -> Stimuli:
    """Each image, changed by each amount. An amount of 0 gives the image itself.

    Give one of `between`, `caricature` and `component`.

    Args:
        between: two labels, or images' names or indices. An amount of 1 adds the whole difference
            from the first to the second.
        caricature: move away from the set's average. At -1 a face is the average, and at -2 its
            anti-face.
        component: move along this component, counted from 1, in standard deviations.
        part: `shape`, `texture` or `both`.
        only: a glob, or several, of the images to change. All of them still teach the change.
    """
    require_choice("part", part, PARTS)
    steps = _checked_amounts(amounts)
    _require_one_change(between, caricature, component)
    images = load_faces(source, options, progress)
    chosen = _chosen(images, only)
    description, make_changer = _change_asked(images, between, component, progress)
    faces = matched(images, progress)
    warn_of_poor_photos(faces)
    changer = make_changer(faces)

    jobs = [(index, amount) for index in chosen for amount in steps]
    stems = [IMAGE_SUFFIX.sub("", name) for name in images.names]
    names = [f"{stems[at]}_{100 * amount:g}" for at, amount in jobs]
    folded = []

    def draw(job: int) -> tuple[Array, bool]:
        face = faces.face(jobs[job][0])
        planes, is_folded = _changed(face, changer(face, jobs[job][1]), part, faces.image_shape)
        return finished(planes, images), is_folded

    def drawings() -> Iterator[Array]:
        for (index, amount), (picture, is_folded) in zip(
            jobs, map_on_cores(draw, len(jobs)), strict=True
        ):
            if is_folded:
                folded.append(f"{images.names[index]} at {amount:g}")
            yield picture

    pictures = collected(drawings(), names, images, progress)
    warn_of_folds(folded, "Give a smaller amount.")
    return Stimuli(
        pictures,
        tuple(
            {"name": images.names[at], "amount": amount, "change": description, "part": part}
            for at, amount in jobs
        ),
        tuple(f"{stems[at]}\n{amount:g}" for at, amount in jobs),
    )


def _checked_amounts(amounts: ArrayLike) -> list[float]:
    values = np.ravel(as_numbers(amounts)).astype(float)
    if not len(values) or not np.all(np.abs(values) <= _LARGEST_AMOUNT):
        raise EigenfacesError(
            f"an amount is a number from -{_LARGEST_AMOUNT} to {_LARGEST_AMOUNT}, such as 0.5; "
            f"got {amounts!r}."
        )
    # A range such as `np.arange(-0.3, 0.4, 0.1)` misses 0 by 6e-17. Adding zero turns -0 into 0.
    return list(dict.fromkeys((values.round(_AMOUNT_DECIMALS) + 0.0).tolist()))


def _require_one_change(between: object, caricature: bool, component: int | None) -> None:
    if (between is not None) + caricature + (component is not None) != 1:
        raise EigenfacesError("give just one of `between=`, `caricature=True` and `component=`.")
    if between is not None and not (isinstance(between, tuple | list) and len(between) == 2):
        raise EigenfacesError(f"`between=` is a pair of labels or images; got {between!r}.")
    if component is not None and not (isinstance(component, Integral) and component >= 1):
        raise EigenfacesError(f"`component=` is a whole number from 1; got {component!r}.")


def _chosen(images: ImageSet, only: str | Sequence[str]) -> list[int]:
    is_several = isinstance(only, Iterable) and not isinstance(only, str)
    globs = list(only) if is_several else [cast(str, only)]
    hint = f"The names are like {images.names[0]}."
    for glob in globs:
        if not isinstance(glob, str):
            raise EigenfacesError(f"`only=` takes names or globs; got {glob!r}. {hint}")
        if not any(matches(name, [glob]) for name in images.names):
            raise EigenfacesError(f"`only=` {glob} matches no image. {hint}")
    return [at for at, name in enumerate(images.names) if not globs or matches(name, globs)]


def _change_asked(
    images: ImageSet,
    between: tuple[int | str, int | str] | None,
    component: int | None,
    progress: Progress,
) -> tuple[str, Callable[[MatchedFaces], Changer]]:
    """In words, and as a function of the faces. A wrong name is refused before any work."""
    if between is not None:
        start, end = (members_named(images, which) for which in between)
        words = f"from {between[0]} to {between[1]}"
        return words, partial(changes.by_difference, start=start, end=end)
    if component is not None:
        if len(images) < LEAST_IMAGES:
            raise EigenfacesError(
                f"`component=` takes {LEAST_IMAGES} images or more; got {len(images)}. Give more, "
                "and pick those to change with `only=`."
            )
        words = f"component {component}"
        return words, partial(changes.along_component, number=component, progress=progress)
    return "caricature", changes.from_the_average


def _changed(face: Face, change: Change, part: str, image: Shape) -> tuple[Array, bool]:
    """The new planes, and whether they fold. The photo is moved only once, so it stays sharp."""
    outline = Outline(face.flow if part == "texture" else face.flow + change.flow, image)
    moves = unfolded(outline.moves_for(face.flow), image)
    planes = moved(face.planes, moves)
    for texture in change.textures if part != "shape" else ():
        planes = planes + moved(texture.planes, unfolded(outline.moves_for(texture.flow), image))
    return planes, folds(moves, image)
