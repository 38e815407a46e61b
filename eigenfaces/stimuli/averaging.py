"""The average of a set and of each class, and how far each image lies from its own."""

from itertools import chain

import numpy as np

from eigenfaces.data.imageset import Loadable
from eigenfaces.data.options import LoadOptions
from eigenfaces.stimuli.registration import (
    RegisteredFaces,
    load_faces,
    members_named,
    registered,
    warn_of_poor_photos,
)
from eigenfaces.stimuli.result import Record, Stimuli, as_8_bit, collected
from eigenfaces.support.arguments import checked
from eigenfaces.support.arrays import Array, Vector
from eigenfaces.support.progress import Progress, silent

_WHOLE_SET = "average"


@checked
def average(
    source: Loadable, *, options: LoadOptions | None = None, progress: Progress = silent
) -> Stimuli:
    """Average all the images, and then each class. Each is drawn in its members' mean shape.

    Args:
        source: two or more faces, as any source that `load` takes. Without landmarks, it takes
            OpenCV to match them.
        options: how to read the source, as `LoadOptions`.
        progress: called with the stage, the steps done and the steps in all.

    Returns:
        `Stimuli`, whose `images` are the whole set's average and then each class's. Its `distances`
        are from the average of an image's class, or of the set if the class has no other image.

    >>> average(eigenfaces.load("lfw-subset")[:4])
    Stimuli(1 of 25x25 grey: average)
    """
    faces = registered(load_faces(source, options, progress), progress)
    warn_of_poor_photos(faces)
    everyone = list(range(len(faces.images)))
    classes = {label: members_named(faces.images, label) for label in faces.images.classes}
    whole = faces.average(everyone)
    averages = (whole if some == everyone else faces.average(some) for some in classes.values())

    names = [_WHOLE_SET, *(f"classes/{label.replace('/', '_')}" for label in classes)]
    sizes = [(None, len(everyone)), *faces.images.classes.items()]
    pictures = (as_8_bit(face.planes, faces.images) for face in chain([whole], averages))
    return Stimuli(
        collected(pictures, names, faces.images, progress),
        tuple({"class": label, "images": size} for label, size in sizes),
        tuple(f"{label or 'all'} ({size:,})" for label, size in sizes),
        _distances(
            faces, {label: members for label, members in classes.items() if len(members) > 1}
        ),
    )


def _distances(faces: RegisteredFaces, classes: dict[str, list[int]]) -> tuple[Record, ...]:
    """`distance` weighs the two parts alike, each over its root mean square: 1 is usual."""
    black, white = faces.images.value_range
    # The mean over both x and y is half the squared length of a move.
    shape = np.sqrt(2 * _mean_squares(faces.flows, classes))
    texture = np.sqrt(_mean_squares(faces.small_textures, classes)) * 255 / (white - black)
    both = np.sqrt(np.mean([part**2 / (np.mean(part**2) or 1) for part in (shape, texture)], 0))
    labels = faces.images.labels or [None] * len(both)
    return tuple(
        {
            "name": name,
            "class": labels[at] if labels[at] in classes else None,
            "distance": float(both[at]),
            "shape_distance": float(shape[at]),
            "texture_distance": float(texture[at]),
        }
        for at, name in enumerate(faces.images.names)
    )


def _mean_squares(values: Array, classes: dict[str, list[int]]) -> Vector:
    """Of each row's difference from the mean of its class, or else of all."""
    squares = np.empty(len(values))
    for members in (range(len(values)), *classes.values()):
        mean = sum(values[at].astype(float) for at in members) / len(members)
        squares[members] = [np.mean((values[at] - mean) ** 2) for at in members]
    return squares
