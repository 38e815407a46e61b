"""Making a model of shape and texture."""

from functools import partial

from eigenfaces.appearance.learning import learn_appearance
from eigenfaces.data.imageset import ImageSet
from eigenfaces.errors import EigenfacesError, counted, warn
from eigenfaces.imaging.fingerprints import Seen, fingerprints
from eigenfaces.model.model import Model, codec_of
from eigenfaces.pca.fit import fit_pca
from eigenfaces.pca.solvers import require_variation
from eigenfaces.reconstruction.codecs import PlainCodec
from eigenfaces.reconstruction.metrics import mse
from eigenfaces.support.opencv import opencv
from eigenfaces.support.progress import Progress

MOST_WARPED = 100
_FEW_IMAGES = 20
_IMAGES_TO_CHECK_BY, _COMPONENTS_TO_CHECK_AT = 8, 10
# On its training images plain PCA is often a little ahead, even where it loses on new ones.
_CLEARLY_MORE_ERROR = 1.25
# For each argument of `fit` that it cannot follow, why.
_NOT_WITH_WARP = {
    "standardize": "a texture has to keep its contrast to be drawn",
    "memory": "it holds all the images and their textures in memory. Give a smaller `size=`",
    "scheduler": "correspondences are found on this machine alone",
}


def require_fit_for_warp(has_landmarks: bool, **arguments: object) -> None:
    """Refuse before any image is read."""
    for name, value in arguments.items():
        if value:
            raise EigenfacesError(f"`warp=True` takes no `{name}=`: {_NOT_WITH_WARP[name]}.")
    if not has_landmarks:
        opencv()


def fit_warped(
    images: ImageSet,
    n_components: int | float | None,
    variance: float | None,
    most: int,
    solver: str,
    seed: int,
    progress: Progress,
) -> Model:
    """With a plain PCA of as many components, to compare with and to restore by."""
    fit = partial(fit_pca, solver=solver, seed=seed, progress=progress)
    require_variation(float((images.pixels != images.pixels[:1]).any()), len(images))
    joint_fit = partial(fit, n_components=n_components, variance=variance, max_components=most)
    appearance = learn_appearance(images, joint_fit, progress)
    space = fit(images.matrix, max_components=appearance.space.n_components)
    seen = Seen.of(fingerprints(images.matrix), images.labels or ())
    model = Model(
        images.preparation, space, seen, appearance=appearance.truncate(space.n_components)
    )
    _warn_unless_it_helps(model, images)
    return model


def _warn_unless_it_helps(model: Model, images: ImageSet) -> None:
    if len(images) < _FEW_IMAGES:
        warn(
            f"{counted(len(images), 'image')} are few to learn shapes from, so `warp=True` may "
            f"rebuild no better than plain PCA. It wants {_FEW_IMAGES} or more."
        )
        return
    # With many components plain PCA knows its training images by heart, so few are compared.
    count = min(model.space.n_components, len(images) // 4, _COMPONENTS_TO_CHECK_AT)
    sample = images[images.spread(_IMAGES_TO_CHECK_BY)]
    plain, warped = PlainCodec(model.space, images.preparation.shape), codec_of(model)
    errors = [
        mse(sample.pixels, next(codec.drawings(sample, [count])).clip(*images.value_range)).mean()
        for codec in (plain, warped)
    ]
    if errors[1] > _CLEARLY_MORE_ERROR * errors[0]:
        warn(
            f"these images have too little shape in common: with {counted(count, 'component')}, "
            "plain PCA rebuilds them better than `warp=True` does."
        )
