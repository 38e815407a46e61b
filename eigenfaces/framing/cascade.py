"""Running the face cascade that scikit-image ships (Liao and others, 2007) on many windows at once.

A *feature* is a grid of 3x3 equal blocks in a window of 24x24 pixels. Its *code*, a multi-block
local binary pattern, has a bit for each outer block that is no darker than the middle one. A
*stump* looks up a score for one feature's code. A window passes a *stage* if the scores of its
stumps add up to the stage's threshold, and *fires* if it passes all 20 stages.

scikit-image's own detector tries every pixel at every scale. Here a window is tried at each second
pixel of a pyramid, and its neighbours only if it looks promising.
"""

from collections.abc import Sequence
from functools import cache
from itertools import pairwise
from typing import NamedTuple
from xml.etree import ElementTree

import numpy as np

from eigenfaces.support.arrays import Array, Indices, Matrix, spans

WINDOW = 24
# A window that passes this many stages is often a pixel beside a face.
_PROMISING_STAGES = 8
# Once few windows are left, NumPy's calls cost more than their work, so stages run in groups.
_GROUP_BOUNDS = (0, 1, 2, 3, 5, _PROMISING_STAGES, 12, 20)
_PROMISING_GROUPS = _GROUP_BOUNDS.index(_PROMISING_STAGES)
# Each threshold is a score that windows can get exactly, so rounding would decide their fate.
# OpenCV and scikit-image lower the thresholds by this much too.
_THRESHOLD_TOLERANCE = 1e-5
_WINDOWS_IN_CACHE = 8000
# For so many windows, a call for each corner costs less than making an index for each lookup.
_WINDOWS_WORTH_A_CALL = 1500
_CODE_COUNT = 256
# What each block adds to a code: the bits fall clockwise from the top left.
_BLOCK_BITS = np.array([[128, 64, 32], [1, 0, 16], [2, 4, 8]], np.uint8)


class _StageGroup(NamedTuple):
    """Consecutive stages, s in number, that have f stumps in all.

    Attributes:
        corner_rows, corner_columns: (4, 4, f), the corners of each stump's blocks in the window.
        scores: (f, 256), each stump's score for each code. They add up exactly in float64.
        membership: (s, f), 1 where a stump belongs to a stage.
        thresholds: (s, 1), the least sum of scores that passes each stage.
    """

    corner_rows: Indices
    corner_columns: Indices
    scores: Matrix
    membership: Matrix
    thresholds: Matrix


Cascade = list[_StageGroup]


@cache
def load_cascade() -> Cascade:
    """The stages, read from OpenCV's XML format."""
    from skimage.data import lbp_frontal_face_cascade_filename

    root = ElementTree.parse(lbp_frontal_face_cascade_filename()).getroot()
    stages = root.findall("cascade/stages/_")
    features = _numbers([root], "rect").astype(np.intp)
    return [_read_group(stages[start:stop], features) for start, stop in pairwise(_GROUP_BOUNDS)]


def _numbers(parents: Sequence[ElementTree.Element], tag: str) -> Matrix:
    """A row of numbers for each element with that tag under the parents."""
    elements = (element for parent in parents for element in parent.iter(tag))
    return np.array([str(element.text).split() for element in elements], float)


def _read_group(stages: Sequence[ElementTree.Element], features: Indices) -> _StageGroup:
    """Each row of `features` is the left, top, width and height of a feature's top left block."""
    # A stump's row holds two unused links, its feature's number, and a set of codes in 256 bits.
    stumps = _numbers(stages, "internalNodes")
    feature_numbers = stumps[:, 2].astype(np.intp)
    code_sets = stumps[:, 3:].astype("<i4")

    left, top, block_width, block_height = features[feature_numbers].T
    blocks_down, blocks_across = np.indices((4, 4))[..., None]

    is_in_set = np.unpackbits(code_sets.view(np.uint8), axis=1, bitorder="little")
    score_in_set, score_otherwise = np.hsplit(_numbers(stages, "leafValues"), 2)

    stumps_per_stage = _numbers(stages, "maxWeakCount").ravel().astype(np.intp)
    return _StageGroup(
        corner_rows=top + blocks_down * block_height,
        corner_columns=left + blocks_across * block_width,
        scores=np.where(is_in_set, score_in_set, score_otherwise),
        membership=np.eye(len(stages)).repeat(stumps_per_stage, axis=1),
        thresholds=_numbers(stages, "stageThreshold") - _THRESHOLD_TOLERANCE,
    )


def firing_windows(levels: Sequence[Array], groups: Cascade) -> Matrix:
    """(m, 3): the level, centre x and centre y of each window of uint8 pictures that shows a face.

    A window comes twice if its mirror image shows one too.
    """
    level_tops = np.cumsum([0, *map(len, levels)])
    integral, window_fits = _stacked_integral(levels, level_tops)

    # From here on, a window is the flat index of its top left corner in the integral image.
    is_on_grid = np.zeros_like(window_fits)
    is_on_grid[::2, ::2] = window_fits[::2, ::2]
    promising = _passing_windows(integral, np.flatnonzero(is_on_grid), groups[:_PROMISING_GROUPS])

    candidates = _with_neighbours(promising, window_fits)
    fired = _passing_windows(integral, candidates, groups)
    fired_mirrored = _passing_windows(integral, candidates, groups, mirror=True)

    rows, lefts = np.divmod(np.concatenate([fired, fired_mirrored]), integral.shape[1])
    level_numbers = np.searchsorted(level_tops, rows, side="right") - 1
    tops = rows - level_tops[level_numbers]
    return np.column_stack([level_numbers, lefts + WINDOW / 2, tops + WINDOW / 2])


def _stacked_integral(levels: Sequence[Array], level_tops: Indices) -> tuple[Array, Array]:
    """The integral image of the levels, one below another, and where in it a window can start."""
    widest = max(level.shape[1] for level in levels)
    # An integral image begins with a row and a column of zeros.
    stacked = np.zeros((level_tops[-1] + 1, widest + 1), np.uint16)
    window_fits = np.zeros(stacked.shape, bool)
    for top, level in zip(level_tops[:-1], levels, strict=True):
        height, width = level.shape
        stacked[top + 1 : top + height + 1, 1 : width + 1] = level
        if min(height, width) >= WINDOW:
            window_fits[top : top + height - WINDOW + 1, : width - WINDOW + 1] = True
    # Sums wrap round in 16 bits, but no block is large enough for its own sum to.
    integral = stacked.cumsum(axis=0, dtype=np.uint16).cumsum(axis=1, dtype=np.uint16)
    return integral, window_fits


def _with_neighbours(windows: Indices, window_fits: Array) -> Indices:
    """The windows and the eight around each, in order, as far as they fit in a level."""
    row_length = window_fits.shape[1]
    steps = np.add.outer([-row_length, 0, row_length], [-1, 0, 1]).ravel()
    is_near = np.zeros(window_fits.size, bool)
    is_near[np.add.outer(windows, steps).clip(min=0)] = True
    return np.flatnonzero(is_near & window_fits.ravel())


def _passing_windows(
    integral: Array, windows: Indices, groups: Sequence[_StageGroup], mirror: bool = False
) -> Indices:
    """Those of the windows that pass every stage, or with `mirror` whose mirror images do."""
    for group in groups:
        if not len(windows):
            break
        columns = WINDOW - group.corner_columns if mirror else group.corner_columns
        corner_offsets = group.corner_rows * integral.shape[1] + columns
        # Where each stump's row begins in the flattened scores.
        score_offsets = _CODE_COUNT * np.arange(len(group.scores))[:, None]
        passes = np.empty(len(windows), bool)
        for span in spans(len(windows), _WINDOWS_IN_CACHE):
            corners = _looked_up(integral.ravel(), corner_offsets, windows[span])
            stump_scores = group.scores.take(score_offsets + _codes(corners, mirror))
            stage_scores = group.membership @ stump_scores
            passes[span] = (stage_scores >= group.thresholds).all(axis=0)
        windows = windows[passes]
    return windows


def _looked_up(values: Array, offsets: Indices, windows: Indices) -> Array:
    """values[offsets[..., None] + windows]. No index is out of range, and "clip" is quickest."""
    if len(windows) < _WINDOWS_WORTH_A_CALL:
        return np.asarray(values.take(offsets[..., None] + windows, mode="clip"))
    found = np.empty((offsets.size, len(windows)), values.dtype)
    for offset, row in zip(offsets.ravel().tolist(), found, strict=True):
        values[offset:].take(windows, out=row, mode="clip")
    return found.reshape(*offsets.shape, -1)


def _codes(corners: Array, mirror: bool) -> Array:
    """(f, n): the code of f features in n windows, from the integral at their (4, 4, f, n) corners.

    A block's sum is (bottom right - top right) - (bottom left - top left).
    """
    strips = corners[1:] - corners[:-1]
    # Mirrored corners run from right to left.
    block_sums = strips[:, :-1] - strips[:, 1:] if mirror else strips[:, 1:] - strips[:, :-1]
    is_no_darker = block_sums >= block_sums[1, 1]
    bits = is_no_darker.view(np.uint8) * _BLOCK_BITS[:, :, None, None]
    codes: Array = bits.sum(axis=(0, 1), dtype=np.uint8)
    return codes
