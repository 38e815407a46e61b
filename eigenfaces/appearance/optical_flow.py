"""Optical flow between two small grey pictures, by OpenCV.

Each function takes (h, w) float32 pictures on the 0-255 scale, and gives an (h, w, 2) flow with
target(x) ≈ picture(x + flow(x)).
"""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from eigenfaces.support.arrays import Array
from eigenfaces.support.opencv import opencv

_PATCH_STRIDE = 4
_PATCH_ITERATIONS = 12

_SMOOTH_STEPS = 3
# The smooth flow is found at every so many pixels.
_SMOOTH_SPACING = 4
# Sigmas, as shares of the longer side: of the window that a step is fitted in, and of the blur
# that keeps the flow smooth.
_WINDOW, _SMOOTHING = 0.04, 0.03
# Of the mean squared slope. It holds the step back where the picture is flat.
_RIDGE = 0.05


@contextmanager
def single_threaded() -> Iterator[None]:
    """The pictures are small, so they are shared among our threads. OpenCV's would not fork."""
    cv2 = opencv()
    before = cv2.getNumThreads()
    cv2.setNumThreads(1)
    try:
        yield
    finally:
        cv2.setNumThreads(before)


def scaled(picture: Array, height: int, width: int) -> Array:
    cv2 = opencv()
    way = cv2.INTER_CUBIC if width >= picture.shape[1] else cv2.INTER_AREA
    return np.asarray(cv2.resize(picture, (width, height), interpolation=way))


def warped(picture: Array, flow: Array) -> Array:
    """picture(x + flow(x))."""
    cv2 = opencv()
    height, width = flow.shape[:2]
    across = flow[..., 0] + np.arange(width, dtype=np.float32)
    down = flow[..., 1] + np.arange(height, dtype=np.float32)[:, None]
    return np.asarray(
        cv2.remap(picture, across, down, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    )


def inverse_search(target: Array, picture: Array, start: Array) -> Array:
    """Dense inverse search (Kroeger and others, 2016), which finds far moves and needs no start."""
    cv2 = opencv()
    search = cv2.DISOpticalFlow_create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
    search.setPatchStride(_PATCH_STRIDE)
    search.setGradientDescentIterations(_PATCH_ITERATIONS)
    levels = (np.rint(one.clip(0, 255)).astype(np.uint8) for one in (target, picture))
    return np.asarray(search.calc(*levels, None))


def lucas_kanade(target: Array, picture: Array, start: Array) -> Array:
    """A smooth flow near `start` that lessens the squared error (Lucas and Kanade, 1981).

    With the slopes g and the error e, each step solves (Σ g gᵀ + ridge) step = Σ g e in a window.
    """
    cv2 = opencv()
    height, width = picture.shape
    coarse = height // _SMOOTH_SPACING, width // _SMOOTH_SPACING

    def window_mean(values: Array) -> Array:
        return np.asarray(cv2.GaussianBlur(scaled(values, *coarse), (0, 0), _WINDOW * max(coarse)))

    flow = scaled(start, *coarse)
    for _ in range(_SMOOTH_STEPS):
        moved = warped(picture, cv2.resize(flow, (width, height)))
        error, middle = target - moved, (target + moved) / 2
        across = cv2.Sobel(middle, -1, 1, 0, scale=1 / 8)
        down = cv2.Sobel(middle, -1, 0, 1, scale=1 / 8)
        xx, xy, yy = map(window_mean, (across * across, across * down, down * down))
        x_error, y_error = map(window_mean, (across * error, down * error))
        ridge = _RIDGE * float((xx + yy).mean()) + 1e-3
        xx, yy = xx + ridge, yy + ridge
        step = np.dstack([yy * x_error - xy * y_error, xx * y_error - xy * x_error])
        flow += step / (xx * yy - xy * xy)[..., None]
        flow = cv2.GaussianBlur(flow, (0, 0), _SMOOTHING * max(coarse))
    return np.asarray(cv2.resize(flow, (width, height)))
