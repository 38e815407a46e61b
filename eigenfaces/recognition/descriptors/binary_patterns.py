"""The descriptor of `lbph`."""

import numpy as np

from eigenfaces.recognition.descriptors.face_filters import cell_histograms
from eigenfaces.support.arrays import Array, Matrix, flattened, unit_rows

_RADIUS = 2
# The steps (down, across) to a pixel's neighbours, clockwise from above. The first is the top bit.
_NEIGHBOURS = ((-2, 0), (-1, 1), (0, 2), (1, 1), (2, 0), (1, -1), (0, -2), (-1, -1))
_GRID = 8
_LEAST_CELL_SIDE = 4


def binary_patterns(images: Array) -> Matrix:
    """Local binary pattern histograms on a grid (Ahonen and others, 2006).

    A pixel's code has a bit for each neighbour, set if that is at least as bright. From (n, h, w)
    images come (n, cells * 256) square roots of the codes' counts, scaled to unit length. The
    Euclidean distance between such roots is Hellinger's, a close relative of chi-squared.
    """
    _, height, width = images.shape
    padded = np.pad(images, ((0, 0), (_RADIUS, _RADIUS), (_RADIUS, _RADIUS)), mode="edge")
    codes = np.zeros(images.shape, np.intp)
    for down, across in _NEIGHBOURS:
        top = _RADIUS + down
        left = _RADIUS + across
        neighbours = padded[:, top : top + height, left : left + width]
        codes = 2 * codes + (neighbours >= images)
    cells_that_fit = min(height, width) // _LEAST_CELL_SIDE
    grid = max(1, min(_GRID, cells_that_fit))
    roots = np.sqrt(cell_histograms(codes, grid))
    return unit_rows(flattened(roots))
