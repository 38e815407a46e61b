"""Finding the damaged part of an image, with no mask to go by."""

import numpy as np

from eigenfaces.data.imageset import ImageSet
from eigenfaces.imaging.filters import blurred
from eigenfaces.pca.subspace import Subspace
from eigenfaces.support.arrays import Array, Matrix
from eigenfaces.support.parallel import map_threads

_MOST_COMPONENTS = 100
_ROUNDS = 8
# Shares of the image's side: the reach of a pixel's neighbourhood, and the thinnest damage sought.
_NEIGHBOURHOOD, _THINNEST = 0.02, 0.07
# In multiples of the usual local error: where trust is halved at first and at last, where damage
# may reach, and what it has to reach somewhere.
_TRUSTED = (3.0, 1.8)
_SUSPECT, _CERTAIN = 2.3, 5.0
# Of the total variance. It keeps a fit from bending to the damage.
_RIDGE = 2e-3
# A face misses the fit smoothly, so grain is the surer sign of damage.
_GRAIN_WEIGHT = 3.0
_MOST_DAMAGED = 0.6


def find_damage(space: Subspace, images: ImageSet) -> Array:
    """(n, h, w) masks. The scores are refitted, each time trusting less what they cannot match."""
    space = space.truncate(min(space.n_components, _MOST_COMPONENTS))
    loadings = (space.components * np.sqrt(space.variances)[:, None]).astype(np.float32)
    # However well an image fits, the training images' own error is no damage.
    unexplained = max(space.total_variance - space.variances.sum(), 0.01 * space.total_variance)
    least_error = (unexplained / space.n_features) ** 0.5
    ridge = _RIDGE * space.total_variance

    def mask(picture: Array) -> Array:
        centred = space.centre(picture.reshape(1, -1)).astype(np.float32).reshape(picture.shape)
        return _damaged(_local_errors(loadings, centred, ridge, least_error))

    return np.array(map_threads(mask, list(images.pixels)))


def _local_errors(loadings: Matrix, centred: Array, ridge: float, least_error: float) -> Array:
    """(h, w): the error around each pixel after a robust fit, in multiples of the usual one."""
    shape, values = centred.shape[:2], centred.ravel()
    reach, scores = max(0.6, _NEIGHBOURHOOD * max(shape)), np.zeros(len(loadings), np.float32)

    def errors() -> Array:
        missed = np.moveaxis((values - scores @ loadings).reshape(*shape, -1), 2, 0)
        grain = missed - blurred(missed, 0.6)
        local = np.sqrt(blurred((missed**2 + _GRAIN_WEIGHT * grain**2).mean(axis=0), reach))
        return np.asarray(local / max(float(np.median(local)), least_error))

    for trusted in np.geomspace(*_TRUSTED, _ROUNDS).tolist():
        weights = (1 / (1 + (errors() / trusted) ** 6)).repeat(values.size // np.prod(shape))
        weighted = loadings * weights
        normal = weighted @ loadings.T + ridge * np.eye(len(loadings))
        scores = np.linalg.solve(normal, weighted @ values).astype(np.float32)
    return errors()


def _damaged(errors: Array) -> Array:
    """The thick regions of large error. Thin ones are edges that lie a little elsewhere."""
    from scipy import ndimage

    side = 2 * int(_THINNEST * max(errors.shape) / 2) + 1
    thick = ndimage.grey_opening(errors, side)
    suspect = ndimage.binary_fill_holes(thick > _SUSPECT)
    mask = ndimage.binary_propagation(thick > _CERTAIN, mask=suspect)
    # What is unlike the model almost everywhere is another picture, not a damaged one.
    return np.asarray(mask & (mask.mean() <= _MOST_DAMAGED))
