import numpy as np
import pytest
from sklearn.datasets import load_wine

from eigenfaces import EigenfacesWarning, fit_pca, load_table
from eigenfaces.tables.imputation import filled_from

pytestmark = pytest.mark.filterwarnings("ignore:filled")


def with_gaps(values, seed=0):
    gaps = np.random.default_rng(seed).random(values.shape) < 0.1
    return np.where(gaps, np.nan, values), gaps


@pytest.mark.parametrize("seed", range(3))
def test_hidden_cells_of_the_wine_come_back(seed):
    wine = load_wine().data
    given, gaps = with_gaps(wine, seed)
    table = load_table(given, missing="pca")
    assert np.sqrt(np.mean(((table.values - wine) / wine.std(axis=0))[gaps] ** 2)) <= 0.82
    assert np.array_equal(table.values[~gaps], wine[~gaps])
    assert table.filled == tuple(
        (str(row + 1), f"column {column + 1}", table.values[row, column])
        for row, column in np.argwhere(gaps)
    )


def test_unrelated_columns_are_filled_with_their_means():
    given, gaps = with_gaps(np.random.default_rng(1).normal(size=(60, 6)))
    with pytest.warns(EigenfacesWarning, match="mean, since the other columns tell no more"):
        values = load_table(given, missing="pca").values
    assert values[gaps] == pytest.approx(np.nanmean(given, axis=0)[np.nonzero(gaps)[1]])


@pytest.mark.parametrize("missing", ["mean", "pca"])
def test_supplementary_rows_have_no_say_in_the_filling(missing):
    given, _ = with_gaps(load_wine().data[:60, 5:10])
    table = load_table(
        np.vstack([given, given[:9] * 50]), missing=missing, supplementary_rows="6[1-9]"
    )
    assert table.values == pytest.approx(load_table(given, missing=missing).values)
    assert np.isfinite(table.supplementary_rows.values).all()


@pytest.mark.parametrize("shape", [(3, 2), (3, 9), (8, 40), (30, 1)])
def test_small_and_wide_tables_with_a_constant_column_are_filled(shape):
    values = np.column_stack([np.random.default_rng(0).normal(size=shape), np.full(shape[0], 0.1)])
    values[0, 0] = values[1, -1] = np.nan
    filled = load_table(values, missing="pca").values
    assert np.isfinite(filled).all() and filled[1, -1] == pytest.approx(0.1)


def test_a_whole_fit_fills_a_new_row_as_a_regression_does():
    wine = load_wine().data
    row = np.array([[np.nan, *wine[0, 1:] * 1.1]])
    slopes = np.linalg.lstsq(np.c_[wine[:, 1:], np.ones(178)], wine[:, 0])[0]
    filled = filled_from(fit_pca(wine, standardize=True), row)
    assert filled[0, 0] == pytest.approx(np.r_[row[0, 1:], 1] @ slopes)
