"""The way from one face to another."""

from numbers import Integral

import numpy as np

from eigenfaces.data.imageset import Loadable
from eigenfaces.data.options import LoadOptions
from eigenfaces.errors import EigenfacesError
from eigenfaces.stimuli.bending import Outline, moved, unfolded
from eigenfaces.stimuli.flaws import folds, warn_of_folds, warn_of_poor_photos
from eigenfaces.stimuli.matched import load_faces, matched, members_named
from eigenfaces.stimuli.result import Stimuli, collected, finished
from eigenfaces.support.arrays import Array
from eigenfaces.support.processes import map_on_cores
from eigenfaces.support.progress import Progress, silent

DEFAULT_STEPS = 11


def morph(
    source: Loadable,
    first: int | str,
    second: int | str,
    steps: int = DEFAULT_STEPS,
    *,
    options: LoadOptions | None = None,
    progress: Progress = silent,
) -> Stimuli:
    """`steps` frames in equal steps of shape and texture, of which the two ends are the faces.

    An end is a label, which stands for its class's average, or an image's name or index.
    """
    if not isinstance(steps, Integral) or steps < 2:
        raise EigenfacesError(f"`steps=` counts both ends, so it is 2 or more; got {steps!r}.")
    images = load_faces(source, options, progress)
    members = [members_named(images, end) for end in (first, second)]
    faces = matched(images, progress)
    warn_of_poor_photos(faces, members[0] + members[1])
    start, end = map(faces.average, members)
    shares = np.linspace(0, 1, steps).tolist()
    names = [f"{at:0{max(2, len(str(steps - 1)))}}" for at in range(steps)]

    def moves_at(share: float) -> list[Array]:
        outline = Outline((1 - share) * start.flow + share * end.flow, faces.image_shape)
        return [unfolded(outline.moves_for(one.flow), faces.image_shape) for one in (start, end)]

    def frame(index: int) -> Array:
        share = shares[index]
        from_start, from_end = moves_at(share)
        blend = (1 - share) * moved(start.planes, from_start) + share * moved(end.planes, from_end)
        return finished(blend, images)

    frames = collected(map_on_cores(frame, steps), names, images, progress)
    if any(folds(moves, faces.image_shape) for moves in moves_at(0.5)):
        warn_of_folds([f"the frames between {first} and {second}"], "Check how they are placed.")
    return Stimuli(
        frames,
        tuple({"from": first, "to": second, "share": share} for share in shares),
        tuple(f"{100 * share:.3g}%" for share in shares),
        is_sequence=True,
    )
