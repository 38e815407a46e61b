"""A set of images as what they share, plus each one's shadows, highlights and blemishes."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from eigenfaces.data.imageset import ImageSet
from eigenfaces.data.inmemory import Loadable
from eigenfaces.data.limits import require_memory
from eigenfaces.data.loading import load_with
from eigenfaces.data.options import LoadOptions
from eigenfaces.errors import counted
from eigenfaces.pca.robust import robust_pca
from eigenfaces.support.arrays import Array
from eigenfaces.support.progress import Progress, silent

_WORKING_BYTES_PER_VALUE = 64
# Of the range from black to white.
_VISIBLE = 0.05


@dataclass(frozen=True, eq=False, repr=False)
class Separation:
    """What `separate` returns. `low_rank.pixels + sparse` is the `images`' pixels."""

    images: ImageSet
    low_rank: ImageSet
    sparse: Array
    rank: int

    def records(self) -> list[dict[str, Any]]:
        """Each image's `name`, and the `sparse_share` of its pixels that visibly changed."""
        black, white = self.images.value_range
        changed = (np.abs(own) > _VISIBLE * (white - black) for own in self.sparse)
        pairs = zip(self.images.names, changed, strict=True)
        return [{"name": name, "sparse_share": float(own.mean())} for name, own in pairs]

    def summary(self) -> dict[str, Any]:
        """What `separate --json` prints."""
        return {"images": len(self.images), "rank": self.rank, "results": self.records()}

    def __repr__(self) -> str:
        return f"Separation({counted(len(self.images), 'image')}, rank {self.rank})"


def separate(
    source: Loadable,
    sparsity: float | None = None,
    *,
    options: LoadOptions | None = None,
    progress: Progress = silent,
) -> Separation:
    """`robust_pca` of images of one thing from one place, such as a face under many lights."""
    images = load_with(source, options, progress=progress)
    size = _WORKING_BYTES_PER_VALUE * images.pixels.size
    require_memory("robust PCA", size, "Give a smaller `size=`, or fewer images.")
    low_rank, sparse, rank = robust_pca(images.matrix, sparsity, progress)
    shape = images.pixels.shape
    return Separation(
        images, replace(images, pixels=low_rank.reshape(shape)), sparse.reshape(shape), rank
    )
