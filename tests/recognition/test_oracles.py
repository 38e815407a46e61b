"""Each method against a calculation that shares no code with it."""

import numpy as np
import pytest
from scipy.linalg import eigh
from scipy.ndimage import gaussian_filter
from scipy.spatial.distance import cdist, pdist
from skimage.feature import local_binary_pattern
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import Ridge
from sklearn.svm import SVC

import eigenfaces
from eigenfaces import Recipe, Recognizer
from eigenfaces.recognition.descriptors import face_maps
from eigenfaces.recognition.descriptors.binary_patterns import binary_patterns
from eigenfaces.recognition.descriptors.lighting import tan_triggs


@pytest.fixture(scope="module")
def sets(digits):
    training, probes = digits[:200], digits[200:260]
    X, T = (images.matrix.astype(float) for images in (training, probes))
    return training, probes, X, np.array(training.labels, int), T


def distances(sets, *recipe):
    recognizer = Recognizer.fit(sets[0], Recipe(*recipe))
    return recognizer.match(recognizer.embed(sets[1])).distances


def by_class(to_images, y):
    return np.column_stack([to_images[:, y == own].min(axis=1) for own in range(10)])


def scores(X, T, count):
    pca = PCA(count, svd_solver="full").fit(X)
    return pca.transform(X), pca.transform(T)


def test_fisherfaces(sets):
    *_, X, y, T = sets
    known, asked = scores(X, T, 30)

    class Ridged:
        def fit(self, rows):
            ridge = 0.1 * known.var(axis=0, ddof=1).mean()
            self.covariance_ = np.cov(rows.T, bias=True) + ridge * np.eye(30)

    lda = LinearDiscriminantAnalysis("eigen", covariance_estimator=Ridged()).fit(known, y)
    expected = by_class(cdist(lda.transform(asked), lda.transform(known)), y)
    assert distances(sets, "fisherfaces", 30) == pytest.approx(expected, rel=1e-6)


def test_2dpca(sets):
    *_, X, y, T = sets
    known, asked = X.reshape(-1, 8, 8), T.reshape(-1, 8, 8)
    axes = np.linalg.svd((known - known.mean(axis=0)).reshape(-1, 8), full_matrices=False)[2][:3]
    expected = by_class(sum(cdist(asked @ axis, known @ axis) for axis in axes), y)
    assert distances(sets, "2dpca", 3) == pytest.approx(expected, rel=1e-6)


def test_2dpca_on_orl_gives_the_paper_s_distance(orl):
    results = eigenfaces.evaluate(orl, [Recipe("2dpca", k) for k in (3, 5, 8)], "first:5").results
    assert [result.correct for result in results] == [180, 184, 185]


def test_laplacianfaces(make_people):
    training, probes = make_people(10, 4), make_people(10, 4, seed=1)
    y, (known, asked) = np.arange(40) // 4, scores(1.0 * training.matrix, 1.0 * probes.matrix, 39)
    is_linked, squares = (y[:, None] == y) & ~np.eye(40, dtype=bool), cdist(known, known) ** 2
    graph = is_linked * np.exp(-squares / squares[is_linked].mean())
    spread = known.T @ np.diag(graph.sum(axis=1)) @ known
    rough = spread - known.T @ graph @ known + 0.1 * np.trace(spread) / 39 * np.eye(39)
    axes = eigh(rough, spread)[1][:, :5]
    axes /= np.linalg.norm(axes, axis=0)
    expected = by_class(cdist(asked @ axes, known @ axes), y)
    assert distances((training, probes), "laplacianfaces", 5) == pytest.approx(expected, rel=1e-6)


def test_crc(sets):
    *_, X, y, T = sets
    known, asked = (own / np.linalg.norm(own, axis=1, keepdims=True) for own in scores(X, T, 20))
    codes = Ridge(0.001 * 200 / 700, fit_intercept=False).fit(known.T, asked.T).coef_
    expected = [
        np.linalg.norm(asked - codes[:, y == own] @ known[y == own], axis=1)
        / np.linalg.norm(codes[:, y == own], axis=1)
        for own in range(10)
    ]
    assert distances(sets, "crc", 20) == pytest.approx(np.transpose(expected), rel=1e-5)


def test_kernel_pca(sets):
    *_, X, y, T = sets
    gamma, centring = 1 / pdist(X, "sqeuclidean").mean(), np.eye(200) - 1 / 200
    kernel, across = (np.exp(-gamma * cdist(rows, X, "sqeuclidean")) for rows in (X, T))
    values, vectors = eigh(centring @ kernel @ centring, subset_by_index=(185, 199))
    known, asked = (
        (own - kernel.mean(axis=0)) @ centring @ vectors / values**0.5 for own in (kernel, across)
    )
    assert distances(sets, "kernel-pca", 15) == pytest.approx(
        by_class(cdist(asked, known), y), rel=1e-6
    )


def test_svm(sets):
    *_, X, y, T = sets
    known, asked = scores(X, T, 20)
    expected = -SVC(C=100).fit(known, y).decision_function(asked)
    found = distances(sets, "svm", 20)
    assert np.array_equal(found.argsort(axis=1), expected.argsort(axis=1))
    assert np.array_equal(np.floor(found), len(set(y)) - 1 + np.rint(expected))


@pytest.mark.parametrize("method", ["nmf", "ica"])
def test_nmf_and_ica_find_planted_parts(method):
    random = np.random.default_rng(0)
    parts = np.eye(4).repeat(9, axis=1) @ np.eye(36, 144) * (1 + random.random(144))
    weights = random.random((80, 4)) * (random.random((80, 4)) < 0.6)
    found = eigenfaces.train((weights @ parts, np.arange(80) % 2), method, 4).basis_images
    assert np.abs(1 - cdist(parts, found.reshape(4, -1), "cosine")).max(axis=1).min() > 0.97


def test_local_subspaces(digits):
    training, probes = digits[:600], digits[600:610]
    recognizer = Recognizer.fit(training, Recipe("local-subspace", 30))
    known, asked, y = recognizer.references[:, 0], recognizer.embed(probes), training.targets
    ridge, expected = 0.3 * np.square(known).sum(axis=1).mean(), np.empty((10, 10))
    for (row, own), _ in np.ndenumerate(expected):
        members = known[y == str(own)]
        near = members[cdist(asked[row : row + 1], members)[0].argsort()[:40]]
        spans, wanted = (near - near.mean(axis=0)).T, asked[row] - near.mean(axis=0)
        steps = Ridge(ridge, fit_intercept=False).fit(spans, wanted).coef_
        expected[row, own] = np.sum((wanted - spans @ steps) ** 2) + ridge * steps @ steps
    assert recognizer.match(asked).distances ** 2 == pytest.approx(expected, rel=1e-3)


@pytest.mark.parametrize(
    "method", ["2dpca", "laplacianfaces", "crc", "kernel-pca", "nmf", "ica", "svm"]
)
def test_the_classics_have_sound_defaults(orl, method):
    assert eigenfaces.evaluate(orl, method, "first:5").best.accuracy >= 0.8


@pytest.mark.filterwarnings("ignore:Applying `local_binary_pattern`")
def test_binary_patterns():
    image = np.random.default_rng(0).random((16, 16))
    padded = np.pad(image, 2, "edge")
    # scikit-image goes round from the right. Its radius of root 2 has the diagonal neighbours.
    straight = local_binary_pattern(padded, 4, 2)[2:-2, 2:-2].astype(int)
    diagonal = local_binary_pattern(padded, 8, 2**0.5)[2:-2, 2:-2].astype(int)
    bits = [
        (straight, 1),
        (diagonal, 1),
        (straight, 0),
        (diagonal, 7),
        (straight, 3),
        (diagonal, 5),
        (straight, 2),
        (diagonal, 3),
    ]
    codes = sum((own >> bit & 1) << 7 - place for place, (own, bit) in enumerate(bits))
    found = binary_patterns(image[None])[0].reshape(4, 4, 256) ** 2 * 256
    for row, column in np.ndindex(2, 2):
        cell = codes[4 * row + 4 :][:4, 4 * column + 4 :][:, :4]
        assert found[row + 1, column + 1] == pytest.approx(
            np.bincount(cell.ravel(), minlength=256), abs=1e-4
        )


def test_tan_triggs():
    image = np.random.default_rng(0).random((20, 24))
    edges = gaussian_filter(image**0.2, 1, truncate=3) - gaussian_filter(image**0.2, 2, truncate=3)
    edges /= np.mean(np.abs(edges) ** 0.1) ** 10
    edges /= np.mean(np.minimum(10, np.abs(edges)) ** 0.1) ** 10
    assert 10 * tan_triggs(image[None])[0] == pytest.approx(10 * np.tanh(edges / 10), abs=1e-3)


def test_a_mirror_swaps_the_halves_of_a_face_s_description():
    faces = eigenfaces.load("lfw-subset").pixels[:4].astype(np.float32)
    plain, mirrored = (
        face_maps.describe_faces(own).astype(int) for own in (faces, faces[:, :, ::-1])
    )
    assert (
        np.abs(np.hstack(np.hsplit(plain, 2)[::-1]) - mirrored).mean()
        < 0.1
        < np.abs(plain - mirrored).mean() / 50
    )
