"""`fisher-vectors` against scikit-image's encoding and its formulas, and what it learns from."""

import numpy as np
import pytest
from skimage.feature import fisher_vector
from sklearn.mixture import GaussianMixture

import eigenfaces
from eigenfaces import Recognizer, evaluate
from eigenfaces.recognition.descriptors.fisher_vectors import (
    Mixture,
    PatchVocabulary,
    fisher_vectors,
    half_patches,
    patch_places,
)
from eigenfaces.recognition.matchers.fisher import FisherCosines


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
        nuisance = vocabulary.nuisance.reshape(-1, *evened.shape)
        evened -= np.tensordot(np.tensordot(nuisance, evened, 3), nuisance, 1)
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


def formula(references, classes, faces, between_weight, rest):
    """The cosines among the faces, and those of their mirror images with them."""

    def parts(descriptions):
        left, right = np.hsplit(descriptions.astype(float), 2)
        return [left + right - mean, left - right]

    mean = np.add(*np.hsplit(references.astype(float), 2)).mean(axis=0)
    mean_square = np.square(parts(references)).sum() / len(references) + 1
    identity, terms = np.eye(len(mean)), []
    for learned, asked, weight in zip(parts(references), parts(faces), (1, 0.4), strict=True):
        means = np.array([learned[classes == one].mean(axis=0) for one in np.unique(classes)])
        deviations = learned - means[classes]
        scatter = deviations.T @ deviations + between_weight * means.T @ means
        total = learned.T @ learned
        span = np.linalg.solve(total + 0.5 * mean_square * identity, total)
        kept = rest * identity + (1 - rest) * span
        precision = np.linalg.inv(np.linalg.inv(kept) + scatter / (0.05 * mean_square))
        terms.append(weight * asked @ precision @ asked.T)
    lengths = np.sqrt(np.diag(terms[0] + terms[1]))
    return np.array([terms[0] + terms[1], terms[0] - terms[1]]) / np.outer(lengths, lengths)


@pytest.mark.parametrize("sizes", [(3, 6, 1, 4), (2, 1, 3) * 100], ids=["few", "many"])
def test_the_distances_are_those_of_the_formulas(sizes):
    random, count = np.random.default_rng(0), sum(sizes)
    classes = random.permutation(np.repeat(np.arange(len(sizes)), sizes))
    people = random.normal(128, 15, (len(sizes), 400))
    faces = people[np.r_[classes, 0:4]] + random.normal(0, 15, (count + 4, 400))
    faces = faces.clip(0, 255).astype(np.uint8)
    references, probes = faces[:count], faces[count:]
    matcher = FisherCosines(references[:, None], classes)

    between_weight, rest = 10 / (10 + count - len(sizes)), 1 / (1 + (len(sizes) / 300) ** 2)
    cosines = formula(references, classes, faces, between_weight, rest).max(axis=0)
    assert matcher.between(probes, faces) == pytest.approx(1 - cosines[count:], abs=1e-3)

    cosines = formula(references, classes, faces, 1, 1)
    for label, found in enumerate(matcher.match(probes).distances.T):
        members = np.flatnonzero(classes == label)
        length = np.sqrt(cosines[0][np.ix_(members, members)].sum())
        with_members = cosines[:, count:, members]
        to_mean = 1 - with_members.sum(axis=2).max(axis=0) / length
        nearest = with_members.max(axis=(0, 2))
        to_copy = np.where(nearest > 0, 1 - nearest**2, np.inf)
        assert found == pytest.approx(np.minimum(to_mean, to_copy), abs=1e-3)


@pytest.fixture
def lessons(monkeypatch):
    """For each vocabulary that is learned, the set of the images on offer, by their sums."""
    offered, learn = [], PatchVocabulary.learn

    def recorded(image_at, count):
        offered.append({round(255 * float(image_at(at).sum(dtype=float))) for at in range(count)})
        return learn(image_at, 2)

    monkeypatch.setattr(PatchVocabulary, "learn", recorded)
    return offered


def test_each_split_learns_its_own_vocabulary_from_its_training_images(make_people, lessons):
    people = make_people()
    sums = people.pixels.sum(axis=(1, 2))
    experiment = evaluate(people, "fisher-vectors", "kfold:2")
    splits = experiment.plans[0].splits
    assert lessons == [set(sums[split.train].tolist()) for split in splits]

    last, trials = splits[-1], experiment.best.trials
    alone = Recognizer.fit(people[last.train], "fisher-vectors")
    distances = alone.match(alone.embed(people[last.test])).distances.min(axis=1)
    assert trials.distance[-len(distances) :] == pytest.approx(distances, abs=1e-3)


def test_pairs_learn_one_vocabulary_from_the_training_pairs(
    make_people, write_images, lessons, tmp_path
):
    people = make_people(8, 2)
    folder = write_images(tmp_path / "faces", {f"{n}.png": x for n, x in enumerate(people.pixels)})
    for name, starts in (("train", range(0, 10, 2)), ("test", range(10, 16, 2))):
        rows = [
            f"{n}.png,{n + 1}.png,same\n{n}.png,{starts[at - 1]}.png,different\n"
            for at, n in enumerate(starts)
        ]
        (tmp_path / name).write_text("".join(rows))
    experiment = eigenfaces.evaluate_pairs(
        folder, tmp_path / "test", "fisher-vectors", train_pairs=tmp_path / "train"
    )
    assert lessons == [set(people.pixels[:10].sum(axis=(1, 2)).tolist())]
    assert experiment.best.auc == 1
