"""The embedding of `local`."""

from dataclasses import replace

import numpy as np

from eigenfaces.data.labels.classes import group_means, sample_of_classes
from eigenfaces.pca.fit import fit_pca
from eigenfaces.pca.solvers import require_variation
from eigenfaces.recognition.descriptors.local import LOCAL_BLOCKS
from eigenfaces.recognition.embeddings.embedding import Embedding, Learned, Training
from eigenfaces.support.arrays import Indices, Matrix

# Of the rows' mean squared distance from their mean.
_RIDGE = 0.1
# Of the ridge. Damping along so little variance would change nothing.
_NEGLIGIBLE = 1e-3
_LEAST_CORRELATION = 0.02
_FIT_IMAGES = 1200
# With more images than this, a PCA shortens the points, so that the references stay small.
_FULL_LENGTH_IMAGES = 2500
_SHORT_LENGTH = 512


def damped_variation(training: Training) -> Learned:
    """Damp the directions in which one person varies, and keep all the others.

        point = (I + S / ridge)^(-1/2) (weights * (features - mean))

    S is the within-class scatter of the weighted features. A Fisher projection would keep only the
    directions that tell the training people apart, which fails for small groups and for people
    enrolled later.
    """
    images = training.images
    sample = images.select(sample_of_classes(images.classes, _FIT_IMAGES))
    embedding = _damping(sample.features(training.descriptor, views=2), sample.classes)
    if len(images) <= _FULL_LENGTH_IMAGES:
        return Learned(embedding)
    points = embedding.apply(sample.features(training.descriptor, views=2))
    axes = fit_pca(points, max_components=_SHORT_LENGTH, solver="eigh").components
    return Learned(replace(embedding, axes=axes.astype(np.float32)))


def _damping(features: Matrix, classes: Indices) -> Embedding:
    """From n images' classes and (2n, m) features, in which each image is followed by its mirror.

    To save memory, it overwrites the features.
    """
    groups = _groups_of_views(classes)
    sizes = np.bincount(groups)
    means = group_means(features, groups)
    mean = (sizes @ means / len(features)).astype(np.float32)
    deviations = features
    # Row by row, because `means[groups]` would be as large as the features.
    for row, group in zip(deviations, groups, strict=True):
        row -= means[group]
    within_squares = np.einsum("ij,ij->j", deviations, deviations)
    between_squares = sizes @ (means - mean) ** 2

    weights = np.empty_like(mean)
    for block in LOCAL_BLOCKS:
        within = float(within_squares[block].sum())
        between = float(between_squares[block].sum())
        weights[block] = _block_weight(within, between, sizes)
    total_squares = float((within_squares + between_squares) @ weights**2)
    require_variation(total_squares, len(classes))

    deviations *= weights
    ridge = _RIDGE * total_squares / len(features)
    return Embedding(mean, weights, nuisance=_nuisance(deviations, ridge))


def _groups_of_views(classes: Indices) -> Indices:
    """For n images, each followed by its mirror: (2n,) groups from 0, within which to damp.

    A class's mirror images are a group apart, or left and right would be damped as noise. Only for
    someone with a single image is the mirror the best evidence of how a face varies.
    """
    view_classes = np.repeat(classes, 2)
    is_mirror = np.arange(len(view_classes)) % 2 == 1
    has_several_images = np.bincount(classes)[view_classes] > 1
    is_apart = is_mirror & has_several_images
    _, groups = np.unique(2 * view_classes + is_apart, return_inverse=True)
    return groups


def _block_weight(within_squares: float, between_squares: float, sizes: Indices) -> float:
    """The scale that makes a block's sum of squares equal to its intraclass correlation.

        correlation = (between - within) / (between + (mean group size - 1) * within)

    Here `between` and `within` are the mean squares of a one-way analysis of variance. This favours
    pixel detail where faces are aligned, and pooled codes where pose varies.
    """
    total_squares = within_squares + between_squares
    if total_squares < 1e-9:
        return 0.0
    row_count = int(sizes.sum())
    group_count = len(sizes)
    within = within_squares / max(1, row_count - group_count)
    between = between_squares / max(1, group_count - 1)
    mean_size = row_count / group_count
    correlation = (between - within) / (between + (mean_size - 1) * within)
    # The estimate is negative where the groups do not differ.
    correlation = max(correlation, _LEAST_CORRELATION)
    return float(np.sqrt(correlation / total_squares))


def _nuisance(deviations: Matrix, ridge: float) -> Matrix:
    """For (n, m) deviations D, the (k, m) matrix N with I - N'N = (I + D'D / ridge)^(-1/2).

    Along an eigenvector of D'D with eigenvalue v, that keeps sqrt(ridge / (v + ridge)) of a point.
    So N's rows are those eigenvectors, each times the root of the share that is removed.
    """
    # DD' is the smaller matrix. It has the same v, and its eigenvector u gives D'u / sqrt(v).
    eigenvalues, eigenvectors = np.linalg.eigh(deviations @ deviations.T)
    matters = eigenvalues > _NEGLIGIBLE * ridge
    eigenvalues = eigenvalues[matters]
    removed_share = 1 - np.sqrt(ridge / (eigenvalues + ridge))
    coefficients = eigenvectors[:, matters] * np.sqrt(removed_share / eigenvalues)
    return np.asarray(coefficients.T @ deviations)
