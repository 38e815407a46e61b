"""Clustering faces by person.

1. Near copies, such as the frames of a burst, become one *shot*.
2. A shot that is like no other is set aside.
3. A shot's nearest neighbours mostly show the same person, so the ways they differ are damped.
4. Groups are joined while their mean cosine is high enough, beside that of such neighbours.
5. A shot that was set aside joins a group after all, if it fits that well.
"""

import math

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.sparse.csgraph import connected_components

from eigenfaces.data.labels.classes import group_means
from eigenfaces.pca.fit import fit_pca
from eigenfaces.recognition.descriptors.descriptor import Descriptor
from eigenfaces.recognition.descriptors.face_maps import BANDS, MAP_OF_BAND, MAPS, describe_faces
from eigenfaces.recognition.descriptors.fisher_vectors import LEAST_USEFUL_SIDE
from eigenfaces.recognition.neighbours import nearest
from eigenfaces.recognition.recipe import Recipe, descriptor_of
from eigenfaces.recognition.selection import Selection
from eigenfaces.support.arrays import Array, Indices, Matrix, Vector, unit_rows

# Of a cosine. The rest is that of the face maps.
_SHARE_OF_FISHER_VECTORS = 0.7

# Cosines of face vectors.
_NEAR_COPY = 0.9
_CHANCE_SIMILARITY = 0.23
# Of the upper quartile of the shots' best similarities. In a studio, strangers are alike too.
_SHARE_OF_USUAL_SIMILARITY = 0.4

# With more components than a share of the shots, the damping would fit their noise.
_LEAST_COMPONENTS, _MOST_COMPONENTS, _SHOTS_PER_COMPONENT = 12, 60, 4
_MOST_TO_FIT = 2000
_ROUNDS, _NEIGHBOURS, _RIDGE = 4, 3, 0.3
# Of a shot's best similarity. A neighbour below it is taken for someone else.
_TRUSTED_SHARE = 0.5

# Of the neighbours' median cosine.
_SHARE_TO_JOIN_GROUPS = 0.3
# Of the mean cosine among a group's own members, if it has so many.
_SHARE_TO_JOIN_LATE, _LEAST_SIZE_TO_JOIN = 0.6, 5


def face_vectors(images: Selection) -> Matrix:
    """(n, m) rows of about length 1. Their products are the faces' cosines about the mean face."""
    maps = unit_rows(_weighted_bands(_symmetric_part(images.features(Descriptor(describe_faces)))))
    if min(images.images.preparation.size) < LEAST_USEFUL_SIDE:
        return maps
    recipe = Recipe("fisher-vectors")
    assert recipe.steps.vocabulary is not None
    vocabulary = images.vocabulary(recipe.steps.vocabulary, descriptor_of(recipe))
    patches = unit_rows(_symmetric_part(images.features(descriptor_of(recipe, vocabulary))))
    patches *= math.sqrt(_SHARE_OF_FISHER_VECTORS)
    maps *= math.sqrt(1 - _SHARE_OF_FISHER_VECTORS)
    return np.hstack([patches, maps])


def _symmetric_part(descriptions: Array) -> Matrix:
    """(n, m): what (n, 2m) descriptions share with those of their mirror images, less its mean."""
    left, right = np.hsplit(descriptions, 2)
    symmetric: Matrix = np.add(left, right, dtype=np.float32)
    symmetric -= symmetric.mean(axis=0)
    return symmetric


def _weighted_bands(maps: Matrix) -> Matrix:
    """Each band scaled, in place, so that its variance is its share of its map's weight."""
    for band, map_index in zip(BANDS, MAP_OF_BAND, strict=True):
        face_map = MAPS[map_index]
        # The 1 keeps a band that never varies from dividing by zero.
        variance = maps[:, band].var(axis=0).sum() + 1
        maps[:, band] *= np.sqrt(face_map.grouping_weight / face_map.bands / variance)
    return maps


def cluster_numbers(vectors: Matrix, count: int | None) -> Indices:
    """A number for each of (n, m) face vectors: of `count` groups, or of all that show."""
    are_near_copies = vectors @ vectors.T > _NEAR_COPY
    shot_of_image: Indices = connected_components(are_near_copies, directed=False)[1]
    if shot_of_image.max() + 1 < max(count or 0, 2):
        shot_of_image = np.arange(len(vectors))
    shots = group_means(vectors, shot_of_image)
    shots -= shots.mean(axis=0)
    scores = _principal_scores(shots)

    shots = unit_rows(shots)
    similarity = shots @ shots.T
    np.fill_diagonal(similarity, -1)
    best = similarity.max(axis=1)
    least = max(_CHANCE_SIMILARITY, _SHARE_OF_USUAL_SIMILARITY * np.quantile(best, 0.75))
    is_joined = best >= least if count is None else np.ones(len(shots), bool)
    joined, numbers = np.flatnonzero(is_joined), np.arange(len(shots))
    if len(joined) < 2:
        return numbers[shot_of_image]

    points, usual_cosine = _without_variation(scores, joined, similarity)
    if count is not None:
        return np.asarray(fcluster(linkage(points, "ward"), count, "maxclust")[shot_of_image])
    # Between points of length 1, the squared distance is twice 1 - cosine.
    tree = linkage(points[joined], "average", "sqeuclidean")
    cut = 2 * (1 - _SHARE_TO_JOIN_GROUPS * usual_cosine)
    numbers[joined] = len(shots) + fcluster(tree, cut, "distance")
    return _with_late_joins(numbers, points, np.flatnonzero(~is_joined))[shot_of_image]


def _principal_scores(shots: Matrix) -> Matrix:
    wanted = max(_LEAST_COMPONENTS, min(_MOST_COMPONENTS, len(shots) // _SHOTS_PER_COMPONENT))
    sample = shots[:: math.ceil(len(shots) / _MOST_TO_FIT)]
    components = fit_pca(sample, max_components=wanted, solver="eigh").components
    return unit_rows((shots @ components.T.astype(np.float32)).astype(np.float64))


def _without_variation(scores: Matrix, joined: Indices, similarity: Matrix) -> tuple[Matrix, float]:
    """The points, and the median cosine among them of the `joined` shots and their neighbours."""
    points, count = scores, min(_NEIGHBOURS, len(joined) - 1)
    shot = np.repeat(joined, count)
    least_similarity = _TRUSTED_SHARE * similarity.max(axis=1)[shot]
    for _ in range(_ROUNDS):
        neighbour = joined[nearest(points[joined], points[joined], count + 1)[1][:, 1:]].ravel()
        is_trusted = similarity[shot, neighbour] >= least_similarity
        pairs = (shot[is_trusted], neighbour[is_trusted]) if is_trusted.any() else (shot, neighbour)
        differences = scores[pairs[0]] - scores[pairs[1]]
        variances, axes = np.linalg.eigh(differences.T @ differences)
        points = unit_rows(scores @ axes / np.sqrt(variances + _RIDGE * variances.mean() + 1e-12))
    cosines: Vector = np.einsum("ij,ij->i", points[pairs[0]], points[pairs[1]])
    return points, float(np.median(cosines))


def _with_late_joins(numbers: Indices, points: Matrix, set_aside: Indices) -> Array:
    groups, places, sizes = np.unique(numbers, return_inverse=True, return_counts=True)
    is_large = sizes >= _LEAST_SIZE_TO_JOIN
    if is_large.any():
        means = group_means(points, places)[is_large]
        fits = points[set_aside] @ means.T / np.einsum("ij,ij->i", means, means)
        does_fit = fits.max(axis=1) > _SHARE_TO_JOIN_LATE
        numbers[set_aside[does_fit]] = groups[is_large][fits.argmax(axis=1)[does_fit]]
    return numbers
