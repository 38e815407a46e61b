"""A set of images as what they share, plus each one's shadows, highlights and blemishes."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from eigenfaces.data.imageset import ImageSet, Loadable, self_aligned
from eigenfaces.data.loading import open_images
from eigenfaces.data.options import LoadOptions
from eigenfaces.errors import NoVariationError, counted
from eigenfaces.imaging.filters import blurred
from eigenfaces.pca.fit import fit_pca
from eigenfaces.pca.robust import robust_pca
from eigenfaces.support.arguments import checked
from eigenfaces.support.arrays import Array, Matrix
from eigenfaces.support.limits import require_memory
from eigenfaces.support.progress import Progress, silent

_WORKING_BYTES_PER_VALUE = 64
# Of the range from black to white.
_VISIBLE = 0.05
# In a clip: the change that counts as movement, and that for which the background gets a component.
_MOVED, _LEAST_DRIFT = 0.03, 0.005
_MOST_DRIFTS, _ROUNDS = 5, 10
# In pixels. A moving thing has a faint rim, and patches that happen to match the background.
_MOVEMENT_BLUR = 1.5


@dataclass(frozen=True, eq=False, repr=False)
class Separation:
    """What `separate` returns. `low_rank.pixels + sparse` is the `images`' pixels.

    Attributes:
        low_rank: what the images share, or a clip's background.
        sparse: floats in the shape of the pixels: each image's gross departures from that.
        rank: of the low-rank part.
        times: for a video or an animation, that of each frame, in seconds.
    """

    images: ImageSet
    low_rank: ImageSet
    sparse: Array
    rank: int
    times: tuple[float, ...] | None = None

    def records(self) -> list[dict[str, Any]]:
        """List the images in the source's order.

        Returns:
            For each one, its `name`, and the `sparse_share` of its pixels that visibly changed.
        """
        black, white = self.images.value_range
        changed = (np.abs(part) > _VISIBLE * (white - black) for part in self.sparse)
        pairs = zip(self.images.names, changed, strict=True)
        return [{"name": name, "sparse_share": float(mask.mean())} for name, mask in pairs]

    def summary(self) -> dict[str, Any]:
        """Describe the result in plain values.

        Returns:
            The dictionary that `separate --json` prints.
        """
        return {"images": len(self.images), "rank": self.rank, "results": self.records()}

    def __repr__(self) -> str:
        return f"Separation({counted(len(self.images), 'image')}, rank {self.rank})"


@checked
def separate(
    source: Loadable,
    sparsity: float | None = None,
    *,
    options: LoadOptions | None = None,
    progress: Progress = silent,
) -> Separation:
    """Split images into what they share, and their shadows and blemishes, by `robust_pca`.

    In a clip from a fixed camera, the parts are the background and what moves before it.

    Args:
        source: images of one thing from one place, such as a face under many lights, or a clip.
        sparsity: the weight of the sparse part, by default 1 / sqrt(max(images, pixels)). More
            leaves less in it.
        options: how to read the source, as `LoadOptions`.
        progress: called with the stage, the steps done and the steps in all.

    Returns:
        A `Separation`, with the `low_rank` images and the `sparse` pixels.

    >>> separate(np.arange(10, 30)[:, None, None] * np.ones((8, 8)))
    Separation(20 images, rank 1)
    """
    with open_images(source, options) as stream:
        images = self_aligned(stream.load(progress), progress)
    seconds = map(stream.source.time_of, images.names)
    times = tuple(time for time in seconds if time is not None) or None
    size = _WORKING_BYTES_PER_VALUE * images.pixels.size
    require_memory("robust PCA", size, "Give a smaller `size=`, or fewer images.")
    low_rank, sparse, rank = robust_pca(images.matrix, sparsity, progress)
    if times is not None:
        low_rank, rank = _background(images, moving_pixels(images, sparse))
        sparse = images.matrix - low_rank
    shape = images.pixels.shape
    shared = replace(images, pixels=low_rank.reshape(shape))
    return Separation(images, shared, sparse.reshape(shape), rank, times)


def moving_pixels(frames: ImageSet, sparse: Array) -> Array:
    """(n, h, w): where the sparse part of each frame shows something."""
    black, white = frames.value_range
    change = np.abs(sparse).reshape(*frames.pixels.shape[:3], -1).max(axis=3)
    return np.asarray(blurred(change, _MOVEMENT_BLUR) > _MOVED * (white - black))


def _background(frames: ImageSet, is_moving: Array) -> tuple[Matrix, int]:
    """Each frame's background as (n, d), and its rank, fitted to the still pixels alone.

    Robust PCA only lessens the pull of what moves, which leaves ghosts. Here those pixels count as
    missing: they start at their median, and take the fit's values in each round.
    """
    rows, (black, white) = frames.matrix, frames.value_range
    is_missing = is_moving.repeat(rows.size // is_moving.size).reshape(rows.shape)
    least_variance = rows.shape[1] * (_LEAST_DRIFT * (white - black)) ** 2
    background, drifts = np.broadcast_to(np.median(rows, axis=0), rows.shape), 0
    for _ in range(_ROUNDS):
        filled = np.where(is_missing, background, rows)
        try:
            space = fit_pca(filled, max_components=_MOST_DRIFTS)
        except NoVariationError:
            return filled, 1
        drifts = int(np.sum(space.variances >= least_variance))
        axes = space.components[:drifts]
        background = space.mean + (filled - space.mean) @ axes.T @ axes
    return background, drifts + 1
