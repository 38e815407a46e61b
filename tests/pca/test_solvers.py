import numpy as np
import pytest
from scipy.sparse.linalg import svds
from sklearn.decomposition import PCA

from eigenfaces import EigenfacesWarning, RunningPCA, fit_pca
from eigenfaces.pca import eigenpairs
from eigenfaces.support.arrays import DiskMatrix


def decaying(n, d, rank=None, seed=0, decay=0.9):
    random, rank = np.random.default_rng(seed), rank or min(n, d)
    return random.normal(size=(n, rank)) * decay ** np.arange(rank) @ random.normal(size=(rank, d))


def pixels(n, d):
    return (128 + 12 * decaying(n, d, decay=0.97)).clip(0, 255).astype(np.uint8)


DATA = {
    "wide": decaying(30, 200),
    "tall": decaying(300, 25),
    "rank-deficient": decaying(60, 40, rank=8),
    "offset": decaying(80, 20, rank=8) + 1e6,
    "wide pixels": pixels(40, 2500),
    "tall pixels": pixels(2500, 40),
}


def assert_like_lapack(space, rows, tolerance=1e-9):
    oracle = PCA(space.n_components, svd_solver="full").fit(np.asarray(rows, float))
    assert space.variances == pytest.approx(oracle.explained_variance_, rel=tolerance)
    assert space.variance_ratios == pytest.approx(oracle.explained_variance_ratio_, rel=tolerance)
    assert np.allclose(space.mean, oracle.mean_, rtol=1e-12, atol=1e-12)
    assert np.abs(space.components - oracle.components_).max() < 1e3 * tolerance


@pytest.mark.parametrize("kind", DATA)
@pytest.mark.parametrize("solver", ["auto", "svd", "eigh", "randomized", "power"])
def test_every_solver_agrees_with_scikit_learns_full_svd(kind, solver):
    rows = DATA[kind].copy()
    space = fit_pca(rows, 8, solver=solver)
    assert_like_lapack(space, rows, 1e-7 if solver == "randomized" else 1e-9)
    assert space.converged
    assert np.array_equal(rows, DATA[kind])
    assert space.components.tobytes() == fit_pca(rows, 8, solver=solver).components.tobytes()


@pytest.mark.parametrize("kind", ["rank-deficient", "offset"])
@pytest.mark.parametrize("solver", ["auto", "svd", "eigh", "randomized", "power"])
def test_every_solver_stops_at_the_rank(kind, solver):
    assert fit_pca(DATA[kind], solver=solver).n_components == 8


@pytest.mark.parametrize("shape", [(700, 3100), (3100, 700), (200, 2049)])
def test_the_8_bit_path_is_exact(shape):
    rows = pixels(*shape)
    space = fit_pca(rows, 40)
    assert space.solver == "eigh"
    assert_like_lapack(space, rows, 1e-11)


@pytest.mark.parametrize("shape", [(30, 9000), (9000, 30)])
def test_nearly_black_pixels_lose_nothing_to_their_offset(shape):
    rows = (np.random.default_rng(0).random(shape) < 0.01).astype(np.uint8)
    assert_like_lapack(fit_pca(rows, 10, solver="eigh"), rows, 1e-11)


def test_auto_is_exact_on_all_of_orl(orl):
    assert_like_lapack(fit_pca(orl.matrix), orl.matrix)


def test_auto_turns_to_svd_for_the_small_end_of_a_steep_spectrum():
    rows = decaying(3000, 100, decay=0.85)
    assert fit_pca(rows, 5).solver == "eigh"
    space = fit_pca(rows)
    assert (space.solver, space.n_components) == ("svd", 100)
    assert space.variances == pytest.approx(
        PCA(svd_solver="full").fit(rows).explained_variance_, rel=1e-6
    )


def test_power_iteration_says_when_it_has_not_converged():
    rows = np.array([[1, 0], [-1, 0], [0, 1.000001], [0, -1.000001]])
    with pytest.warns(EigenfacesWarning, match="did not converge"):
        assert not fit_pca(rows, 1, solver="power").converged


@pytest.mark.parametrize(
    "values",
    [
        [5.0] * 30 + list(np.linspace(1, 0, 670)),
        [3.0, 2.0] + [0.0] * 698,
        list(np.linspace(2, 1, 700)),
    ],
)
def test_leading_eigenvalues_may_be_repeated_null_or_close(values):
    turn = np.linalg.qr(np.random.default_rng(0).normal(size=(700, 700))).Q
    pairs = eigenpairs.leading(turn * values @ turn.T, 40)
    assert pairs.values == pytest.approx(values[:40], abs=1e-11)
    assert np.allclose(pairs.vectors @ pairs.vectors.T, np.eye(40), atol=1e-10)


@pytest.mark.parametrize("seed", range(25))
def test_properties_of_a_random_fit(seed):
    random = np.random.default_rng(seed)
    n, d = random.integers(3, 60, 2)
    rows = (
        random.integers(0, 256, (n, d), np.uint8)
        if seed % 2
        else decaying(n, d, seed=seed, decay=0.97)
    )
    k = int(random.integers(1, min(n - 1, d)))
    space = fit_pca(rows, k, solver=["svd", "eigh", "randomized"][seed % 3])
    scores, centred = space.project(rows), rows - rows.mean(axis=0)
    error = np.sum((rows - space.reconstruct(scores)) ** 2)

    assert np.allclose(space.components @ space.components.T, np.eye(k), atol=1e-9)
    assert scores.var(axis=0, ddof=1) == pytest.approx(space.variances)
    assert space.variances.sum() + error / (n - 1) == pytest.approx(rows.var(axis=0, ddof=1).sum())
    for nudge in (1e-3, 0.1, 100):
        other = np.linalg.qr((space.components + nudge * random.normal(size=(k, d))).T).Q
        assert np.sum((centred - centred @ other @ other.T) ** 2) > error


@pytest.mark.parametrize("kind", ["tall", "offset", "tall pixels", "wide"])
@pytest.mark.parametrize("batch", [1, 7, 2049])
def test_batches_of_any_size_give_the_whole_fit(kind, batch):
    rows, running = DATA[kind], RunningPCA()
    if kind != "wide":
        rows = np.resize(rows, (4099, rows.shape[1]))
    for start in range(0, len(rows), batch):
        running.add(rows[start : start + batch])
    assert_like_lapack(running.subspace(8), rows, 1e-8)


@pytest.mark.parametrize("shape", [(2049, 50), (50, 2049)])
@pytest.mark.parametrize("dtype", [np.uint8, np.float32])
def test_a_matrix_on_disk_with_a_last_block_of_one(tmp_path, shape, dtype):
    rows = pixels(*shape).astype(dtype)
    rows.tofile(tmp_path / "rows")
    on_disk = DiskMatrix.whole(tmp_path / "rows", 0, rows.dtype, *shape)
    assert_like_lapack(fit_pca(on_disk, 8, solver="eigh"), rows)


def test_block_iteration_takes_over_when_no_square_fits_the_budget():
    rows = (128 + 20 * decaying(2300, 2400, rank=40)).clip(0, 255).astype(np.uint8)
    space = fit_pca(rows, 6, memory="20MB")
    assert space.solver == "block-iteration"
    assert space.solver_residual <= 1e-9
    singular = svds(rows - rows.mean(axis=0), 6, v0=np.ones(2300) + rows[:, 0])[1]
    assert space.variances == pytest.approx(np.sort(singular)[::-1] ** 2 / 2299, rel=1e-9)
