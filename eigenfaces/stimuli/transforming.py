"""Changing faces' shape and texture: by a difference, as a caricature, or along a component."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from eigenfaces.appearance.fields import Shape
from eigenfaces.appearance.learning import LEAST_IMAGES, learn_appearance
from eigenfaces.data.imageset import ImageSet, Loadable
from eigenfaces.data.loading import load
from eigenfaces.data.options import LoadOptions
from eigenfaces.data.preparation import LONGEST_WORKING_SIDE
from eigenfaces.errors import EigenfacesError, counted, require_choice
from eigenfaces.imaging.filters import blurred
from eigenfaces.imaging.geometry import within
from eigenfaces.pca.checks import as_numbers
from eigenfaces.pca.fit import fit_pca
from eigenfaces.stimuli.deformation import TargetShape, unfolded, warped, warped_linearly
from eigenfaces.stimuli.registration import (
    Face,
    RegisteredFaces,
    folds,
    load_faces,
    members_named,
    registered,
    warn_of_folds,
    warn_of_poor_photos,
)
from eigenfaces.stimuli.result import Stimuli, as_8_bit, collected
from eigenfaces.support.arguments import checked
from eigenfaces.support.arrays import Array
from eigenfaces.support.processes import map_on_cores
from eigenfaces.support.progress import Progress, silent
from eigenfaces.text.names import IMAGE_SUFFIX, matches

PARTS = ("shape", "texture", "both")
_LARGEST_AMOUNT = 100
_AMOUNT_DECIMALS = 12

# Sigmas, of the longer side. Finer detail of one face is noise as often as not, and exaggerating
# it gives wrinkles in the shape, and a negative of pores and hairs in the texture.
_BROAD_SHAPE, _BROAD_TEXTURE = 0.025, 0.02
# A caricature's texture grows at this share of the rate of its shape. At the full rate, pale and
# dark skin would soon be clipped to white and black.
_TEXTURE_GROWTH = 1 / 3


class Change(NamedTuple):
    """What to add to a face's flow, and to its texture.

    Each of the `textures` lies in a shape of its own, so that it has to be moved only once.
    """

    flow: Array
    textures: list[Face]


Changer = Callable[[Face, float], Change]


@checked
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
    """Change each face by each amount. Give one of `between`, `caricature` and `component`.

    Args:
        source: two or more faces, as any source that `load` takes.
        amounts: a number or several, from -100 to 100. An amount of 0 gives the image itself.
        between: two labels, or images' names or indices. An amount of 1 adds the whole difference
            from the first to the second.
        caricature: move away from the set's average. At -1 a face is the average, and at -2 its
            anti-face.
        component: move along this component, counted from 1, in standard deviations.
        part: what to change: `shape`, `texture` or `both`, which is the default.
        only: a glob, or several, of the images to change. By default all. The change is still
            learned from all of them.
        options: how to read the source, as `LoadOptions`.
        progress: called with the stage, the steps done and the steps in all.

    Returns:
        `Stimuli`, whose `images` hold each face at each amount in turn.

    >>> faces = eigenfaces.load("lfw-subset")[:4]
    >>> transform(faces, [-0.5, 0.5], caricature=True).images.pixels.shape
    (8, 25, 25)
    """
    require_choice("part", part, PARTS)
    steps = _checked_amounts(amounts)
    _require_one_change(between, caricature, component)
    images = load_faces(source, options, progress)
    chosen = _chosen(images, only)
    description, make_changer = _change_asked(images, between, component, progress)
    faces = registered(images, progress)
    warn_of_poor_photos(faces)
    changer = make_changer(faces)

    jobs = [(index, amount) for index in chosen for amount in steps]
    stems = [IMAGE_SUFFIX.sub("", name) for name in images.names]
    names = [f"{stems[at]}_{100 * amount:g}" for at, amount in jobs]
    folded = []

    def draw(job: int) -> tuple[Array, bool]:
        face = faces.face(jobs[job][0])
        planes, is_folded = _changed(face, changer(face, jobs[job][1]), part, faces.image_shape)
        return as_8_bit(planes, images), is_folded

    def drawings() -> Iterator[Array]:
        drawn = map_on_cores(draw, len(jobs))
        for (index, amount), (picture, is_folded) in zip(jobs, drawn, strict=True):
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


def _require_one_change(
    between: Sequence[int | str] | None, caricature: bool, component: int | None
) -> None:
    if (between is not None) + bool(caricature) + (component is not None) != 1:
        raise EigenfacesError("give just one of `between=`, `caricature=True` and `component=`.")
    if between is not None and len(between) != 2:
        raise EigenfacesError(f"`between=` is a pair of labels or images; got {between!r}.")
    if component is not None and component < 1:
        raise EigenfacesError(f"`component=` is a whole number from 1; got {component!r}.")


def _chosen(images: ImageSet, only: str | Sequence[str]) -> list[int]:
    globs = [only] if isinstance(only, str) else list(only)
    for glob in globs:
        if not any(matches(name, [str(glob)]) for name in images.names):
            raise EigenfacesError(
                f"`only=` {glob} matches no image. The names are like {images.names[0]}."
            )
    return [at for at, name in enumerate(images.names) if not globs or matches(name, globs)]


def _change_asked(
    images: ImageSet,
    between: tuple[int | str, int | str] | None,
    component: int | None,
    progress: Progress,
) -> tuple[str, Callable[[RegisteredFaces], Changer]]:
    """In words, and as a function of the faces. A wrong name is refused before any work."""
    if between is not None:
        start, end = (members_named(images, which) for which in between)
        words = f"from {between[0]} to {between[1]}"
        return words, partial(_by_difference, start=start, end=end)
    if component is not None:
        if len(images) < LEAST_IMAGES:
            raise EigenfacesError(
                f"`component=` takes {LEAST_IMAGES} images or more; got {len(images)}. Give more, "
                "and pick those to change with `only=`."
            )
        words = f"component {component}"
        return words, partial(_along_component, number=component, progress=progress)
    return "caricature", _caricature


def _changed(face: Face, change: Change, part: str, image: Shape) -> tuple[Array, bool]:
    """The new planes, and whether they fold. The photo is moved only once, so it stays sharp."""
    target = TargetShape(face.flow if part == "texture" else face.flow + change.flow, image)
    moves = unfolded(target.moves_for(face.flow), image)
    planes = warped(face.planes, moves)
    for texture in change.textures if part != "shape" else ():
        planes = planes + warped(texture.planes, unfolded(target.moves_for(texture.flow), image))
    return planes, folds(moves, image)


def _along(flow: Array, texture: Face) -> Changer:
    return lambda _, amount: Change(amount * flow, [Face(amount * texture.planes, texture.flow)])


def _broad(values: Array, sigma: float) -> Array:
    return blurred(values, sigma * max(values.shape[1:]))


def _by_difference(faces: RegisteredFaces, start: list[int], end: list[int]) -> Changer:
    """From the average of some images to that of others (Rowland and Perrett, 1995)."""
    first, second = faces.average(start), faces.average(end)
    halfway = (first.flow + second.flow) / 2
    target = TargetShape(halfway, faces.image_shape)
    before, after = (warped(one.planes, target.moves_for(one.flow)) for one in (first, second))
    return _along(second.flow - first.flow, Face(after - before, halfway))


def _caricature(faces: RegisteredFaces) -> Changer:
    """All of a face's difference shrinks towards the average, and its broad part alone grows."""
    mean = faces.average(range(len(faces.images)))

    def change(face: Face, amount: float) -> Change:
        towards = min(1, max(0, -amount))
        beyond = amount + towards
        shape_difference = face.flow - mean.flow
        flow = beyond * _broad(shape_difference, _BROAD_SHAPE) - towards * shape_difference

        to_face = TargetShape(face.flow, faces.image_shape).moves_for(mean.flow)
        texture_difference = face.planes - warped_linearly(mean.planes, to_face)
        grown = _TEXTURE_GROWTH * beyond * _broad(texture_difference, _BROAD_TEXTURE)
        textures = [Face(grown - towards * face.planes, face.flow)]
        if towards:
            textures.append(Face(towards * mean.planes, mean.flow))
        return Change(flow, textures)

    return change


def _along_component(faces: RegisteredFaces, number: int, progress: Progress) -> Changer:
    """One standard deviation of the component that `fit(warp=True)` finds, counted from 1.

    A component is a weighted sum of the images, with their scores as the weights. So the same sum
    of the photos themselves gives it at their full size.
    """
    preparation = faces.images.preparation
    width, height = within(preparation.size, LONGEST_WORKING_SIDE)
    small = load(faces.images, None, replace(preparation, width=width, height=height))
    appearance = learn_appearance(small, partial(fit_pca, max_components=number), progress)
    if appearance.space.n_components < number:
        raise EigenfacesError(
            f"there is no component {number}: these images have "
            f"{counted(appearance.space.n_components, 'component')}."
        )
    with appearance.correspondence.working():
        rows = list(map_on_cores(partial(appearance.rough_scores, small), len(small)))
    scores = np.array(rows)[:, -1] - np.mean(rows, axis=0)[-1]
    weights = scores / scores.std(ddof=1) / (len(scores) - 1)

    everyone = range(len(scores))
    flow = np.tensordot(weights.astype(np.float32), faces.flows, 1)
    return _along(flow, faces.weighted_sum(everyone, weights, everyone))
