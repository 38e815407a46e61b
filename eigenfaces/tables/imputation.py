"""Filling a table's gaps from its other columns."""

import numpy as np

from eigenfaces.errors import counted
from eigenfaces.pca.fit import fit_pca
from eigenfaces.pca.subspace import Subspace
from eigenfaces.support.arrays import Array, Matrix, Vector
from eigenfaces.support.parallel import blas_threads
from eigenfaces.tables.covariance import ROUNDING, components_of, spreads_of

_COUNTS_TO_TRY = (1, 2, 3, 4, 5, 6, 8, 10, 13, 16, 20, 25, 32, 40, 50)
# The search ends after so many counts in a row that cut the squared error by less than this share.
_PATIENCE, _LEAST_GAIN = 4, 0.005
_HIDDEN_SHARE, _CELLS_TO_HIDE, _MOST_TRIALS = 0.1, 1000, 10
_MOST_CELLS_TO_CHOOSE_ON = 100_000
# Filling ends once the cells move by less than this many standard deviations a round.
_TOLERANCE, _MOST_ROUNDS = 3e-4, 200


def impute(values: Matrix, method: str, is_active: Array, seed: int) -> tuple[Matrix, str]:
    """(n, d) values with their NaNs filled by `mean` or `pca`, and a few words on how.

    Only the active rows are learned from.
    """
    active = values[is_active]
    counts = _best_counts(active, seed) if method == "pca" else [0]
    if counts == [0]:
        why = ", since the other columns tell no more" if method == "pca" else ""
        filled = np.where(np.isnan(values), np.nanmean(active, axis=0), values)
        return filled, f"with the column's mean{why}"
    gaps, filled = np.isnan(active), values.copy()
    active[gaps] = np.mean([_filled(active, count)[gaps] for count in counts], axis=0)
    filled[is_active] = active
    if np.isnan(filled).any():
        space = fit_pca(active, max_components=counts[len(counts) // 2], standardize=True)
        filled = filled_from(space, filled)
    fewest = f"{counts[0]} to " if len(counts) > 1 else ""
    return filled, f"from {fewest}{counted(counts[-1], 'component')} of the columns"


def impute_from(values: Matrix, method: str, space: Subspace) -> tuple[Matrix, str]:
    """As `impute`, but from an earlier fit."""
    if method == "pca":
        return filled_from(space, values), "from the model's components"
    return np.where(np.isnan(values), space.mean, values), "with the model's mean"


def _filled(values: Matrix, count: int) -> Matrix:
    """(n, d) values whose NaNs are filled from `count` components of the standardised columns.

    This is regularised iterative PCA (Josse and Husson, 2012). Starting from the means, it finds
    the components and redraws the gaps from them, until those settle. A component of variance v is
    shrunk by (v - noise) / v, where the noise is the mean variance of the components left out.
    """
    gaps = np.isnan(values)
    filled = np.where(gaps, np.nanmean(values, axis=0), values)
    has_gaps = gaps.any(axis=1)
    gaps_in_rows = gaps[has_gaps]
    for _ in range(_MOST_ROUNDS if count and gaps.any() else 0):
        mean, spread = filled.mean(axis=0), spreads_of(filled)
        standard = (filled - mean) / np.where(spread > 0, spread, np.inf)
        variances, components = components_of(standard)
        kept, left_out = variances[:count], variances[count : len(values) - 1]
        shrinkage = 1 - left_out.mean() / np.maximum(kept, ROUNDING)

        before = standard[has_gaps]
        redrawn = (before @ components[:count].T * shrinkage) @ components[:count]
        filled[gaps] = (mean + spread * redrawn)[gaps_in_rows]
        if np.sqrt(np.mean((redrawn - before)[gaps_in_rows] ** 2)) < _TOLERANCE:
            break
    return filled


def _best_counts(values: Matrix, seed: int) -> list[int]:
    """The run of numbers of components that best brings back known cells that were hidden.

    One number often errs by chance, and its neighbours make up for that. Zero stands for the means.
    """
    random = np.random.default_rng(seed)
    rows = max(200, _MOST_CELLS_TO_CHOOSE_ON // values.shape[1])
    sample = values[random.permutation(len(values))[:rows]]
    sample = sample[:, np.fmax.reduce(sample) > np.fmin.reduce(sample)]
    counts = [count for count in _COUNTS_TO_TRY if count < min(len(sample) - 1, sample.shape[1])]
    if not counts:
        return [0]
    sample = sample / np.nanstd(sample, axis=0)
    trials = int(np.clip(_CELLS_TO_HIDE / (_HIDDEN_SHARE * sample.size), 1, _MOST_TRIALS))
    masks = [_cells_to_hide(sample, random) for _ in range(trials)]

    def misses(count: int) -> Vector:
        trials = ((_filled(np.where(mask, np.nan, sample), count) - sample)[mask] for mask in masks)
        return np.concatenate(list(trials))

    tried, counts = [misses(0)], [0, *counts]
    best_run, least_error = slice(0, 1), np.sum(tried[0] ** 2)
    with blas_threads(1):
        while len(tried) < min(len(counts), best_run.stop + _PATIENCE):
            tried.append(misses(counts[len(tried)]))
            for start in reversed(range(len(tried))):
                error = np.sum(np.mean(tried[start:], axis=0) ** 2)
                if error < (1 - _LEAST_GAIN) * least_error:
                    best_run, least_error = slice(start, len(tried)), error
    return counts[best_run]


def _cells_to_hide(values: Matrix, random: np.random.Generator) -> Matrix:
    is_known = ~np.isnan(values)
    is_hidden = is_known & (random.random(values.shape) < _HIDDEN_SHARE)
    keeps_a_cell = (is_known & ~is_hidden).any(axis=0)
    return np.asarray(is_hidden & keeps_a_cell)


def filled_from(space: Subspace, values: Matrix) -> Matrix:
    """(n, d) values whose NaNs are what a fit expects, given the rest of their row.

    The fit is read as probabilistic PCA (Tipping and Bishop, 1999): a row is W z plus even noise.
    """
    left_out = space.n_features - space.n_components
    rest = space.total_variance - space.variances.sum()
    noise = max(rest / left_out if left_out else space.variances[-1], ROUNDING * space.variances[0])
    weights = space.components.T * np.sqrt(np.maximum(space.variances - noise, 0))
    centred = space.centre(values)
    for row in centred:
        gaps = np.isnan(row)
        if gaps.any():
            known = weights[~gaps]
            precision = known.T @ known + noise * np.eye(space.n_components)
            row[gaps] = weights[gaps] @ np.linalg.solve(precision, known.T @ row[~gaps])
    expected = space.mean + (centred if space.scale is None else centred * space.scale)
    return np.where(np.isnan(values), expected, values)
