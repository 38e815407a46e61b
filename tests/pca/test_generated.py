"""Every solver against NumPy's SVD, on generated matrices."""

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from eigenfaces import EigenfacesError, RunningPCA, fit_pca, robust_pca
from eigenfaces.pca.solvers import SOLVERS

pytestmark = pytest.mark.filterwarnings(
    "ignore:the power solver did not converge", "ignore:the last .* may be off"
)
seeded = settings(derandomize=True, database=None, deadline=None, max_examples=25)
every_solver = pytest.mark.parametrize("solver", SOLVERS)
# From two rows or one column up. Some are over four times as tall as wide, which `svd` factorises.
shapes = st.tuples(st.integers(2, 40), st.integers(1, 40))


def with_singular_values(singular, shape, seed=0):
    """Centred rows with these singular values, and no others."""
    random, rank = np.random.default_rng(seed), len(singular)
    left = random.normal(size=(shape[0], rank))
    left = np.linalg.qr(left - left.mean(axis=0)).Q
    right = np.linalg.qr(random.normal(size=(shape[1], rank))).Q
    return left * singular @ right.T


@st.composite
def planted(draw):
    """Rows and their rank. They may have tied variances, an offset and constant columns."""
    n, d = draw(shapes)
    rank = draw(st.integers(1, min(n - 1, d, 8)))
    halvings = draw(arrays(int, rank, elements=st.integers(0, 8)))
    rows = with_singular_values(0.5**halvings, (n, d), draw(st.integers(0, 99)))
    rows = np.hstack([rows, np.full((n, draw(st.integers(0, 3))), 0.1)])
    return rows + draw(st.sampled_from([0, 1, -1000])), rank


def assert_like_the_svd(space, rows, count, unit=1.0):
    """Tied variances leave their components open, so each is held to C v = λ v instead."""
    rows = rows.astype(float) / unit
    centred = rows - rows.mean(axis=0)
    if space.scale is not None:
        centred /= np.where(np.ptp(rows, axis=0) > 0, rows.std(axis=0, ddof=1), np.inf)
    _, singular, axes = np.linalg.svd(centred, full_matrices=False)
    expected = singular**2 / (len(rows) - 1)
    variance_unit = unit**2 if space.scale is None else 1
    variances, components = space.variances / variance_unit, space.components
    # A solver that squares the rows errs by a few roundings of the largest variance.
    rounding = 0 if space.solver == "svd" else 1e-14 * expected[0]

    # Power iteration may stop short among close variances, and then says so.
    if space.solver == "power":
        assume(space.converged)
    assert space.converged
    assert space.mean / unit == pytest.approx(rows.mean(axis=0), rel=1e-12, abs=1e-12)
    assert variances == pytest.approx(expected[:count], rel=1e-6, abs=rounding)
    assert space.total_variance / variance_unit == pytest.approx(expected.sum(), rel=1e-8, abs=0)
    # Through the Gram matrix, power iteration's 1e-9 grows by the root of the variances' ratio.
    overlap = 1e-8 * np.sqrt(expected[0] / variances[-1]) + rounding / variances[-1]
    assert components @ components.T == pytest.approx(np.eye(count), abs=overlap)
    times_covariance = components @ axes.T * expected @ axes
    assert times_covariance == pytest.approx(
        variances[:, None] * components, abs=2e-6 * expected[0]
    )


@every_solver
@seeded
@given(planted(), st.sampled_from([1, 1e-130, 1e-90, 1e-20, 1e20, 1e90, 1e145]), st.data())
def test_a_planted_matrix_of_any_magnitude(solver, rows_and_rank, unit, data):
    rows, rank = rows_and_rank
    count = data.draw(st.none() | st.integers(1, rank))
    space = fit_pca(rows * unit, count, solver=solver)
    assert_like_the_svd(space, rows * unit, count or rank, unit)


@every_solver
@seeded
@given(planted(), st.data())
def test_standardised_columns_of_mixed_magnitudes(solver, rows_and_rank, data):
    rows, _ = rows_and_rank
    powers = data.draw(arrays(int, rows.shape[1], elements=st.integers(-100, 100)))
    space = fit_pca(rows * 10.0**powers, standardize=True, max_components=1, solver=solver)
    assert_like_the_svd(space, rows * 10.0**powers, 1, 10.0**powers)


@every_solver
@pytest.mark.parametrize("dtype", [np.uint8, np.float32])
@seeded
@given(arrays(np.uint8, shapes, elements=st.sampled_from([0, 1, 127, 128, 200, 255])))
def test_8_bit_values(solver, dtype, rows):
    rank = np.linalg.matrix_rank(rows - rows[0].astype(float))
    if not rank:
        with pytest.raises(EigenfacesError, match="samples are equal"):
            fit_pca(rows.astype(dtype), solver=solver)
        return
    space = fit_pca(rows.astype(dtype), solver=solver)
    assert_like_the_svd(space, rows, rank)


@every_solver
@seeded
@given(
    st.integers(2, 40), arrays(float, array_shapes(max_dims=1), elements=st.floats(-1e300, 1e300))
)
def test_copies_of_any_row_have_no_components(solver, count, row):
    with pytest.raises(EigenfacesError, match="samples are equal"):
        fit_pca(np.tile(row, (count, 1)), solver=solver)


@every_solver
@pytest.mark.parametrize("standardize", [False, True])
@pytest.mark.parametrize(
    ("unit", "cause"), [(1e-300, "small"), (1e-160, "small"), (1e160, "large"), (1e307, "large")]
)
def test_values_whose_variances_no_float_holds_are_refused(solver, standardize, unit, cause):
    with pytest.raises(EigenfacesError, match=f"too {cause} to square"):
        fit_pca(with_singular_values([2, 1], (6, 4)) * unit, solver=solver, standardize=standardize)


@every_solver
def test_a_huge_constant_column_hides_no_component(solver):
    rows = np.insert(with_singular_values([3, 2, 1], (30, 12)), 1, 2.0**200, axis=1)
    assert fit_pca(rows, solver=solver).variances == pytest.approx(np.array([9, 4, 1]) / 29)


def test_samples_that_differ_only_in_their_last_bit_have_no_components():
    with pytest.raises(EigenfacesError, match="by rounding error only"):
        fit_pca([[1e9], [np.nextafter(1e9, 0)]] * 5)


def test_one_tiny_column_is_refused_only_if_it_is_to_be_standardised():
    rows = with_singular_values([3, 2, 1], (9, 3)) * [1, 1, 1e-200]
    assert_like_the_svd(fit_pca(rows), rows, 2)
    with pytest.raises(EigenfacesError, match="too small to square"):
        fit_pca(rows, standardize=True)


@pytest.mark.parametrize("solver", ["eigh", "randomized"])
@pytest.mark.parametrize("unit", [1e-120, 1e120])
def test_lanczos_on_a_large_matrix_of_any_magnitude(solver, unit):
    rows = with_singular_values(0.99 ** np.arange(300), (601, 600)) * unit
    assert_like_the_svd(fit_pca(rows, 4, solver=solver), rows, 4, unit)


@pytest.mark.parametrize("standardize", [False, True])
@pytest.mark.parametrize(
    ("unit", "cause"), [(1e-200, "small"), (1e-160, "small"), (1e160, "large")]
)
def test_batches_refuse_them_too(standardize, unit, cause):
    rows = with_singular_values([2, 1], (3000, 4)) * unit
    with pytest.raises(EigenfacesError, match=f"too {cause} to square"):
        RunningPCA().add(rows).subspace(standardize=standardize)


@pytest.mark.parametrize("unit", [1e-200, 1e200])
def test_robust_pca_at_any_magnitude(unit):
    rows = np.outer(np.arange(1.0, 21), np.ones(30))
    rows[3, 4] += 50
    found = robust_pca(rows * unit)
    assert (found.rank, found.sparse[3, 4] / unit) == (1, pytest.approx(50, rel=1e-4))
