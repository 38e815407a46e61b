"""Images at a size that a page can hold, and as small captioned pictures."""

from collections.abc import Sequence
from dataclasses import replace

from eigenfaces.data.imageset import ImageSet
from eigenfaces.data.loading import load
from eigenfaces.imaging.geometry import within
from eigenfaces.support.arrays import Array
from eigenfaces.support.display import png_address

_MOST_VALUES_AN_IMAGE = 12_000


def at_page_size(images: ImageSet) -> ImageSet:
    preparation, excess = images.preparation, images.matrix.shape[1] / _MOST_VALUES_AN_IMAGE
    if excess <= 1:
        return images
    width, height = within(preparation.size, int(max(preparation.size) / excess**0.5))
    return load(images, None, replace(preparation, width=width, height=height))


def tiles(images: ImageSet, indices: Sequence[int] | Array) -> list[dict[str, str]]:
    if not len(indices):
        return []
    chosen = at_page_size(images.select(indices))
    pictures, labels = chosen.to_8_bit(), chosen.labels or [""] * len(chosen)
    return [
        {"picture": png_address(picture), "name": name, "label": label}
        for picture, name, label in zip(pictures, chosen.names, labels, strict=True)
    ]
