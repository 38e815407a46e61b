"""`fisher-vectors` against scikit-image's encoding and its formulas, and what it learns from."""

import numpy as np
import pytest
from skimage.feature import fisher_vector
from sklearn.mixture import GaussianMixture

from eigenfaces.recognition.descriptors.fisher_vectors import PatchVocabulary, fisher_vectors
from eigenfaces.recognition.descriptors.mixture import Mixture
from eigenfaces.recognition.descriptors.patches import half_patches, patch_places


@pytest.fixture(scope="module")
def photos(bent_faces):
    return bent_faces(6).pixels.astype(np.float32) / 255


@pytest.fixture(scope="module")
def vocabulary(photos):
    return PatchVocabulary.learn(photos.__getitem__, 4)


def by_scikit_image(points, mixture, **options):
    """(k, 2, d). It also has a term for each weight, and the opposite sign for the variances."""
    parts = len(mixture.weights)
    theirs = GaussianMixture(parts, covariance_type="diag")
    theirs.weights_, theirs.means_, theirs.covariances_ = (
        own.astype(float) for own in (mixture.weights, mixture.means, mixture.variances)
    )
    theirs.precisions_cholesky_ = theirs.covariances_**-0.5
    of_means, of_variances = fisher_vector(points, theirs, **options)[parts:].reshape(2, parts, -1)
    return np.stack([of_means, -of_variances], axis=1)


def test_the_encoding_is_scikit_image_s():
    random = np.random.default_rng(0)
    mixture = Mixture.fit(random.normal(size=(2000, 5)) * [1, 2, 3, 0.5, 0.1], 7)
    # The last is so far out that its density under every part underflows.
    points = np.vstack([random.normal(0.3, 1, (300, 5)) * [1, 1, 1, 1, 0.1], [40, 0, 0, 0, 0]])
    expected = by_scikit_image(points, mixture)
    assert mixture.fisher_vector(points.T) == pytest.approx(expected, rel=1e-3, abs=1e-4)


def test_a_description_is_the_evened_out_fisher_vector_of_each_half(photos, vocabulary):
    halves = fisher_vectors(photos[5:], vocabulary).reshape(2, 64, 2, 62)
    for half, patches in zip(halves, half_patches(photos[5]), strict=True):
        scores = (patches.T - vocabulary.mean) @ vocabulary.axes.T
        points = np.hstack([scores, patch_places().T * [0.1, 1]]).astype(float)
        roots = by_scikit_image(points, vocabulary.mixture, improved=True)
        evened = roots / np.sqrt(np.linalg.norm(roots, axis=(1, 2), keepdims=True))
        expected = 128 + 32 * evened / np.sqrt(np.mean(evened**2))
        assert np.quantile(np.abs(half - expected.clip(0, 255)), 0.999) < 1


def test_a_mirror_swaps_the_halves(photos, vocabulary):
    plain, mirrored = fisher_vectors(np.stack([photos[5], photos[5, :, ::-1]]), vocabulary)
    swapped = np.roll(plain, len(plain) // 2).astype(float)
    assert np.abs(swapped - mirrored).mean() < 0.1 < 10 < np.abs(swapped - plain).mean()


def test_only_the_patches_on_an_edge_hold_anything_and_only_across_it():
    with_an_edge = np.full((128, 128), 0.2, np.float32)
    with_an_edge[:, 32:] = 0.8
    left, right = np.square(half_patches(with_an_edge)).reshape(2, 8, 16, -1).sum(axis=2)
    x = patch_places()[0]
    # The shares of a strong patch sum to nearly 1, in the two directions along x.
    assert left[[0, 4]].sum(axis=0)[np.abs(x + 0.25) < 0.03] == pytest.approx(1, abs=0.1)
    assert left[[2, 6]].max() < 0.01
    assert left.sum(axis=0)[x > 0.15].max() < 0.01
    assert right.sum(axis=0)[x < -0.15].max() < 0.01
