"""The learned, linear step from features to the space in which images are matched."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from eigenfaces.data.classes import members_of, sample_of_classes
from eigenfaces.errors import EigenfacesError, warn
from eigenfaces.pca.fit import fit_pca, fix_signs
from eigenfaces.pca.solvers import require_variation
from eigenfaces.pca.subspace import Subspace
from eigenfaces.recognition.features import Features, uses_raw_pixels
from eigenfaces.recognition.recipe import Recipe
from eigenfaces.support.arrays import Array, Indices, Matrix, Vector

DEFAULT_COMPONENTS = 150
_RIDGE = 0.1
_LOCAL_FIT_IMAGES = 1200
_LOCAL_FULL_LENGTH_IMAGES = 2500
_LOCAL_SHORT_LENGTH = 512
_MOST_FLOAT_FEATURES = 100_000_000


@dataclass(frozen=True, eq=False)
class Embedding:
    """Subtract `mean`, multiply by `weights`, damp along `nuisance`, project on `axes`.

    Each step may be None. Damping takes x to x - (x @ nuisance.T) @ nuisance.
    """

    mean: Vector | None = None
    weights: Vector | None = None
    nuisance: Matrix | None = None
    axes: Matrix | None = None

    def apply(self, features: Array) -> Matrix:
        points: Matrix = (
            features.astype(np.result_type(features, np.float32))
            if self.mean is None
            else features - self.mean
        )
        if self.weights is not None:
            points *= self.weights
        if self.nuisance is not None:
            points -= (points @ self.nuisance.T) @ self.nuisance
        return points if self.axes is None else points @ self.axes.T


def learn_embedding(training: Features, recipe: Recipe, space: Subspace | None = None) -> Embedding:
    """`space` is a subspace of these images' pixels, to use in place of fitting one again."""
    if recipe.method in ("pixels", "lbph"):
        return Embedding()
    if recipe.method == "local":
        return _local(training, recipe)
    if space is None or not uses_raw_pixels(recipe):
        length = training.select(slice(1)).matrix(recipe).shape[1]
        most = len(training) if uses_raw_pixels(recipe) else _MOST_FLOAT_FEATURES // length
        rows = training.select(sample_of_classes(training.classes, most)).matrix(recipe)
        space = fit_pca(rows, recipe.components, max_components=DEFAULT_COMPONENTS)
    space = space.truncate(min(space.n_components, recipe.components or DEFAULT_COMPONENTS))
    scores = Embedding(
        space.mean, None if space.scale is None else 1 / space.scale, None, space.components
    )
    return _FROM_SCORES.get(recipe.method, lambda *_: scores)(scores, space, training, recipe)


def _eigenfaces(
    scores: Embedding, space: Subspace, training: Features, recipe: Recipe
) -> Embedding:
    if recipe.drop_first >= space.n_components:
        raise EigenfacesError(
            f"dropping the first {recipe.drop_first} of {space.n_components} components leaves "
            "none. Drop fewer, or ask for more."
        )
    axes = space.components
    if recipe.whiten or recipe.metric == "mahalanobis-cosine":
        axes = axes / np.sqrt(space.variances)[:, None]
    return replace(scores, axes=axes[recipe.drop_first :])


def _fisherfaces(
    scores: Embedding, space: Subspace, training: Features, recipe: Recipe
) -> Embedding:
    """Discriminant analysis with a ridge, without which it fits the noise of small classes."""
    classes = training.classes
    if classes.max() < 1:
        raise EigenfacesError("fisherfaces needs at least two classes. `method='auto'` takes one.")
    is_cut_short = recipe.components is not None and space.variance_ratios.sum() < 1 - 1e-9
    if is_cut_short and space.n_components <= classes.max():
        warn(
            "for fisherfaces, `n_components=` counts the principal components from which the "
            "discriminants are drawn. With fewer of them than classes, it does poorly."
        )
    points = np.vstack(
        [scores.apply(batch.matrix(recipe)) for batch in training.batches("Learning")]
    )
    means = _group_means(points, classes)[classes]
    within = (points - means).T @ (points - means) / len(points)
    values, vectors = np.linalg.eigh(within)
    whitening = vectors.T / np.sqrt(values + _RIDGE * space.variances.mean())[:, None]
    between = means @ whitening.T
    directions = np.linalg.eigh(between.T @ between).eigenvectors.T[::-1][: classes.max()]
    axes = directions @ whitening @ space.components
    fix_signs(axes)
    return replace(scores, axes=axes)


_FROM_SCORES: dict[str, Callable[[Embedding, Subspace, Features, Recipe], Embedding]] = {
    "eigenfaces": _eigenfaces,
    "fisherfaces": _fisherfaces,
}


def _group_means(points: Array, groups: Indices) -> Array:
    return np.array([points[rows].mean(axis=0) for rows in members_of(groups)])


def _local(training: Features, recipe: Recipe) -> Embedding:
    """Damp the directions in which one person varies, and keep all the others.

    A Fisher projection would keep only those that tell the training people apart, which fails
    for small groups and for people enrolled later.
    """
    sample = training.select(sample_of_classes(training.classes, _LOCAL_FIT_IMAGES))
    within = sample.matrix(recipe, views=2)
    # A mirror image is a class of its own, or left and right would be damped as noise. Only for
    # someone with a single image is it the best evidence of how a face varies.
    classes = np.repeat(sample.classes, 2)
    is_apart = (np.arange(len(classes)) % 2 == 1) & (np.bincount(sample.classes)[classes] > 1)
    groups = np.unique(2 * classes + is_apart, return_inverse=True)[1]
    sizes, means = np.bincount(groups), _group_means(within, groups)
    mean = (sizes @ means / len(groups)).astype(np.float32)
    for row, group in zip(within, groups, strict=True):
        row -= means[group]
    inside = np.einsum("ij,ij->j", within, within)
    between = sizes @ (means - mean) ** 2

    weights = np.empty_like(mean)
    for block in training.local_blocks:
        weights[block] = _block_weight(
            float(inside[block].sum()), float(between[block].sum()), sizes
        )
    total = float((inside + between) @ weights**2)
    require_variation(total, len(sample))
    within *= weights
    values, vectors = np.linalg.eigh(within @ within.T)
    ridge = _RIDGE * total / len(groups)
    real = values > 1e-3 * ridge
    lost = 1 - np.sqrt(ridge / (values[real] + ridge))
    nuisance = (vectors[:, real] * np.sqrt(lost / values[real])).T @ within
    embedding = Embedding(mean, weights, nuisance)
    if len(training) <= _LOCAL_FULL_LENGTH_IMAGES:
        return embedding
    del within
    points = embedding.apply(sample.matrix(recipe, views=2))
    axes = fit_pca(points, max_components=_LOCAL_SHORT_LENGTH, solver="eigh").components
    return replace(embedding, axes=axes.astype(np.float32))


def _block_weight(inside: float, between: float, sizes: Array) -> float:
    """Scale a block so that its total variance is its intraclass correlation.

    That favours pixel detail where faces are aligned, and pooled codes where pose varies.
    """
    count, groups = int(sizes.sum()), len(sizes)
    if inside + between < 1e-9:
        return 0.0
    noise, signal = inside / max(1, count - groups), between / max(1, groups - 1)
    correlation = (signal - noise) / (signal + (count / groups - 1) * noise)
    return float(np.sqrt(max(correlation, 0.02) / (inside + between)))
