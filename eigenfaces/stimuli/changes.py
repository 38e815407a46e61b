"""The kinds of change that `transform` makes. Each gives the change for a face and an amount."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from eigenfaces.appearance.learning import learn_appearance
from eigenfaces.data.loading import load
from eigenfaces.data.preparation import LONGEST_WORKING_SIDE
from eigenfaces.errors import EigenfacesError, counted
from eigenfaces.imaging.filters import blurred
from eigenfaces.imaging.geometry import within
from eigenfaces.pca.fit import fit_pca
from eigenfaces.stimuli.bending import Outline, moved, moved_quickly
from eigenfaces.stimuli.matched import Face, MatchedFaces
from eigenfaces.support.arrays import Array
from eigenfaces.support.processes import map_on_cores
from eigenfaces.support.progress import Progress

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


def _along(flow: Array, texture: Face) -> Changer:
    return lambda _, amount: Change(amount * flow, [Face(amount * texture.planes, texture.flow)])


def _broad(values: Array, sigma: float) -> Array:
    return blurred(values, sigma * max(values.shape[1:]))


def by_difference(faces: MatchedFaces, start: list[int], end: list[int]) -> Changer:
    """From the average of some images to that of others (Rowland and Perrett, 1995)."""
    first, second = faces.average(start), faces.average(end)
    halfway = (first.flow + second.flow) / 2
    outline = Outline(halfway, faces.image_shape)
    before, after = (moved(one.planes, outline.moves_for(one.flow)) for one in (first, second))
    return _along(second.flow - first.flow, Face(after - before, halfway))


def from_the_average(faces: MatchedFaces) -> Changer:
    """All of a face's difference shrinks towards the average, and its broad part alone grows."""
    mean = faces.average(range(len(faces.images)))

    def change(face: Face, amount: float) -> Change:
        towards = min(1, max(0, -amount))
        beyond = amount + towards
        own_shape = face.flow - mean.flow
        flow = beyond * _broad(own_shape, _BROAD_SHAPE) - towards * own_shape

        to_face = Outline(face.flow, faces.image_shape).moves_for(mean.flow)
        own_texture = face.planes - moved_quickly(mean.planes, to_face)
        grown = _TEXTURE_GROWTH * beyond * _broad(own_texture, _BROAD_TEXTURE)
        textures = [Face(grown - towards * face.planes, face.flow)]
        if towards:
            textures.append(Face(towards * mean.planes, mean.flow))
        return Change(flow, textures)

    return change


def along_component(faces: MatchedFaces, number: int, progress: Progress) -> Changer:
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
