"""Whether four numbers that no header names can be pupils, or are more likely a box.

One row can seldom tell, since a head may lean any way. A table can: most heads are about level,
and those that are not lean both ways.
"""

from typing import NamedTuple

import numpy as np

from eigenfaces.imaging.geometry import Size
from eigenfaces.support.arrays import Matrix, Vector

_NEARLY_ALL = 0.9
# Degrees from level. A face's box is about square or taller, so its diagonal is at 45 or more.
_LEVEL, _LEANING, _DIAGONAL, _UPRIGHT = 15, 30, 42, 60
_BOX_WIDTH_OVER_HEIGHT = (0.55, 1.15)
# Read as a box, the pupils of a face in mid-photo reach its right edge. A real box ends earlier.
_BOX_RIGHT_EDGE = 0.9
_FEWEST_SQUARES = 3
_BOXES = "boxes of x, y, width and height"
_CORNERS = "opposite corners of boxes"


class Doubt(NamedTuple):
    """What the numbers look like, and whether that rules pupils out."""

    looks_like: str
    is_sure: bool


def doubt_about(table: Matrix, row: Vector, photo: Size) -> Doubt | None:
    """For a table of (n, 4) pixels, given one (4,) row of it and the size of that row's photo."""
    left, top, third, fourth = table.T
    across, down = third - left, fourth - top
    tilts = np.degrees(np.arctan2(np.abs(down), np.abs(across)))
    usual_tilt = np.median(tilts)

    if np.allclose(third, fourth) and len(np.unique(third)) >= _FEWEST_SQUARES:
        return Doubt(_BOXES, True)
    if usual_tilt <= _LEVEL:
        return None

    narrowest, widest = _BOX_WIDTH_OVER_HEIGHT
    is_box_shaped = (narrowest * fourth <= third) & (third <= widest * fourth)
    are_box_shaped = np.mean(is_box_shaped) >= _NEARLY_ALL
    # The other photos may be smaller than this one, so its own row has to fit too.
    far_corners = np.array([row[:2] + row[2:], np.median(table[:, :2] + table[:, 2:], axis=0)])
    if are_box_shaped and np.all(far_corners <= (_BOX_RIGHT_EDGE * photo[0], photo[1])):
        return Doubt(_BOXES, True)

    leans = np.sign(across * down) * (tilts >= _LEANING)
    if max(np.mean(leans > 0), np.mean(leans < 0)) >= _NEARLY_ALL:
        is_too_wide = np.linalg.norm(row[2:] - row[:2]) > min(photo) / 2
        return Doubt(_CORNERS, bool(usual_tilt >= _DIAGONAL or is_too_wide))
    if usual_tilt > _UPRIGHT:
        return Doubt("points one above the other", True)
    return Doubt(_BOXES, False) if are_box_shaped else None
