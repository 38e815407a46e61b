"""Images from a subspace, with missing pixels filled in or without noise."""

from dataclasses import replace

import numpy as np

from eigenfaces.data.imageset import ImageSet
from eigenfaces.errors import EigenfacesError, some_of
from eigenfaces.pca.subspace import Subspace
from eigenfaces.support.arrays import Array, Matrix, flattened
from eigenfaces.support.parallel import map_threads
from eigenfaces.text.names import IMAGE_SUFFIX, NameLookup

_RIDGES = np.logspace(-9, -1, 17)
_TRIAL_FOLDS = 4
_NEARLY_BEST = 1.05
_SEAM_PIXELS = 2.5


def inpaint(space: Subspace, images: ImageSet, mask: Array) -> ImageSet:
    """Replace the pixels where the (h, w) mask is true. Their old values are never read.

        minimise |visible pixels - those that the whitened scores z draw|² + ridge |z|²

    Each image's ridge is chosen by cross-validation: visible patches are hidden and predicted.
    """
    from scipy.ndimage import gaussian_filter

    shape = images.pixels.shape[1:]
    if mask.shape != shape[:2]:
        raise EigenfacesError(
            f"the mask must have the images' shape {shape[:2]}; got {mask.shape}."
        )
    mask = mask.astype(bool)
    if mask.all() or not mask.any():
        raise EigenfacesError(
            f"the mask hides {'every' if mask.any() else 'no'} pixel. White marks the missing "
            "pixels, and black the ones to keep."
        )

    def per_value(pixels: Array) -> Array:
        return np.repeat(pixels.ravel(), space.n_features // mask.size)

    hidden, folds = per_value(mask), per_value(_trial_folds(mask))
    loadings = space.components * np.sqrt(space.variances)[:, None]
    centred = np.where(hidden, 0, space.centre(images.matrix))
    ridges = _RIDGES * space.total_variance
    errors = np.zeros((len(ridges), len(images)))
    for fold in range(_TRIAL_FOLDS):
        trial = (folds == fold) & ~hidden
        scores = _ridge_scores(loadings, centred, ~hidden & ~trial, ridges)
        for row, at_ridge in enumerate(scores):
            errors[row] += np.square(at_ridge @ loadings[:, trial] - centred[:, trial]).sum(axis=1)
    # The trials are noisy, and too small a ridge costs more than too large a one.
    chosen = len(ridges) - 1 - np.argmax(errors[::-1] <= _NEARLY_BEST * errors.min(axis=0), axis=0)
    scores = _ridge_scores(loadings, centred, ~hidden, ridges)[chosen, np.arange(len(images))]
    fitted = space.reconstruct(scores, whiten=True).reshape(images.pixels.shape)

    # What the fit misses along the mask's edge fades inwards, which leaves no seam.
    visible = ~hidden.reshape(shape)
    missed = gaussian_filter(
        np.where(visible, images.pixels - fitted, 0), _SEAM_PIXELS, axes=(1, 2)
    )
    fitted += missed / (gaussian_filter(visible * 1.0, _SEAM_PIXELS, axes=(0, 1)) + 0.05)
    return replace(
        images, pixels=np.where(visible, images.pixels, fitted.clip(*images.value_range))
    )


def inpaint_each(space: Subspace, images: ImageSet, masks: Array) -> ImageSet:
    """As `inpaint`, with an (h, w) mask for each image. One that hides nothing changes nothing."""
    if masks.shape != images.pixels.shape[:3]:
        raise EigenfacesError(
            f"the masks must have the images' shape {images.pixels.shape[:3]}; got {masks.shape}."
        )

    def restored(at: int) -> Array:
        image = inpaint(space, images[at], masks[at]) if masks[at].any() else images[at]
        return np.asarray(image.pixels[0], np.float64)

    return replace(images, pixels=np.array(map_threads(restored, range(len(images)))))


def masks_for(images: ImageSet, masks: ImageSet) -> Array:
    """Where 8-bit masks are white: (h, w) of a single one, or else (n, h, w), matched by name."""
    is_white = masks.pixels > 127
    if len(masks) == 1:
        return np.asarray(is_white[0])
    lookup = NameLookup((IMAGE_SUFFIX.sub("", name), at) for at, name in enumerate(masks.names))
    found = [lookup.find(IMAGE_SUFFIX.sub("", name)) for name in images.names]
    if unmatched := [name for name, at in zip(images.names, found, strict=True) if len(at) != 1]:
        raise EigenfacesError(
            f"there is no mask, or more than one, for {some_of(unmatched)}. Name each mask as its "
            "image."
        )
    return np.asarray(is_white[[at[0] for at in found]])


def _trial_folds(mask: Array) -> Array:
    """Squares about as thick as the mask, dealt into folds, so that a trial is about as hard."""
    from scipy.ndimage import distance_transform_edt

    side = int(np.clip(2 * distance_transform_edt(mask).max() - 1, 1, max(1, min(mask.shape) // 3)))
    rows, columns = np.indices(mask.shape) // side
    return np.asarray(rows % 2 * 2 + columns % 2)


def _ridge_scores(loadings: Matrix, centred: Matrix, visible: Array, ridges: Array) -> Array:
    """Whitened scores as (ridges, n, k), fitted to the visible values."""
    shown = loadings[:, visible]
    values, vectors = np.linalg.eigh(shown @ shown.T)
    along = centred[:, visible] @ shown.T @ vectors
    return np.asarray(along / (np.maximum(values, 0) + ridges[:, None, None]) @ vectors.T)


def denoise(space: Subspace, images: ImageSet) -> ImageSet:
    """Wiener-filter each image: along the components, and by frequency in what they leave.

    The noise level is read from the finest detail that the components leave.
    """
    from scipy.fft import dctn, idctn
    from scipy.ndimage import gaussian_filter

    scores = space.project(images.matrix)
    rest = images.pixels - space.reconstruct(scores).reshape(images.pixels.shape)
    spectrum = dctn(rest, axes=(1, 2), norm="ortho")
    height, width = rest.shape[1:3]
    # The rest holds only the noise that lies outside the subspace.
    outside = 1 - space.n_components / space.n_features
    if outside < 0.1:
        raise EigenfacesError(
            f"with {space.n_components} components of {space.n_features} values, the model "
            "rebuilds noise too. Fit one with fewer `n_components=`."
        )
    noise = flattened(spectrum[:, height * 3 // 4 :, width * 3 // 4 :] ** 2).mean(axis=1)
    power = gaussian_filter(spectrum**2, 3, axes=(1, 2))
    gains = 1 - noise.reshape(-1, *[1] * (rest.ndim - 1)) / np.maximum(power, 1e-300)
    detail = idctn(spectrum * np.maximum(gains, 0), axes=(1, 2), norm="ortho")
    units = 1.0 if space.scale is None else np.mean(space.scale**2)
    scores *= space.variances / (space.variances + noise[:, None] / outside / units)
    restored = space.reconstruct(scores).reshape(rest.shape) + detail
    return replace(images, pixels=restored.clip(*images.value_range))
