"""Warnings of what may spoil a picture."""

from collections.abc import Iterable, Sequence

import numpy as np

from eigenfaces.appearance.fields import Shape
from eigenfaces.errors import some_of, warn
from eigenfaces.framing.placement import Placement
from eigenfaces.imaging.filters import blurred
from eigenfaces.imaging.geometry import widening
from eigenfaces.stimuli.bending import areas
from eigenfaces.stimuli.matched import MatchedFaces
from eigenfaces.support.arrays import Array, Vector, flattened, unit_rows

# The shares of its area that may fold: in a finished picture, and in the match of a photo, of
# which a picture takes only a part.
_MOST_FOLDED, _MOST_FOLDED_IN_A_MATCH = 0.002, 0.02
# How far a crop may reach beyond its photo, as a share of its width.
_MOST_OVERHANG = 0.02
_LEAST_TO_COMPARE = 5
# A face fits badly if its detail agrees with the others' less than this share of the usual.
_LEAST_AGREEMENT = 0.5


def folds(flow: Array, image: Shape, allowed: float = _MOST_FOLDED) -> bool:
    return bool(np.mean(areas(flow, image) < 0) > allowed)


def warn_of_folds(names: Sequence[str], way_out: str) -> None:
    if names:
        warn(f"the warp folds over itself in {some_of(names, 10)}, which may show. {way_out}")


def warn_of_poor_photos(faces: MatchedFaces, used: Iterable[int] | None = None) -> None:
    """Of all the photos, or of those at `used`."""
    names, placements = faces.images.names, faces.images.placements
    places = range(len(names)) if used is None else sorted(set(used))
    if cut_short := [names[at] for at in places if placements and _overhangs(placements[at])]:
        warn(
            f"the crops of {some_of(cut_short)} reach beyond their photos, whose edges are "
            "repeated there. If that shows, give a smaller `margin=`."
        )
    fits_badly = _fit_badly(faces)
    if misfits := [names[at] for at in places if fits_badly[at]]:
        warn(
            "these fit the other images badly, and may give doubled or bent features: "
            f"{some_of(misfits, 10)}. Check how they are placed, or leave them out with `exclude=`."
        )


def _overhangs(placement: Placement) -> bool:
    (left, top), (right, bottom) = np.min(placement.corners, 0), np.max(placement.corners, 0)
    overhang = max(-left, -top, right - placement.photo[0], bottom - placement.photo[1])
    return bool(overhang > _MOST_OVERHANG * placement.width)


def _fit_badly(faces: MatchedFaces) -> Array:
    is_poor = np.array(
        [folds(flow, faces.image_shape, _MOST_FOLDED_IN_A_MATCH) for flow in faces.flows]
    )
    if len(is_poor) >= _LEAST_TO_COMPARE:
        agreement = _agreement(faces.small_textures, faces.images.preparation.margin)
        is_poor |= agreement < _LEAST_AGREEMENT * np.median(agreement)
    return is_poor


def _agreement(textures: Array, margin: float) -> Vector:
    """The cosine of each texture's detail with that of all the others.

    Only the middle counts, since hair differs from person to person with no harm.
    """
    grey = textures.mean(axis=1)
    face_side = max(grey.shape[1:]) / widening(margin)
    detail = blurred(grey, 0.01 * face_side) - blurred(grey, 0.04 * face_side)
    middle_share = 0.6 / widening(margin) ** 0.5
    down, across = (int(length * (1 - middle_share) / 2) for length in grey.shape[1:])
    rows = unit_rows(flattened(detail[:, down:-down, across:-across]))
    return np.asarray((rows * unit_rows(rows.sum(axis=0) - rows)).sum(axis=1))
