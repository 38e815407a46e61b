"""Ways to find the principal components. Each takes a `Problem` and gives a `Decomposition`."""

import itertools
import operator
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from eigenfaces.errors import EigenfacesError, NoVariationError
from eigenfaces.pca import blocks, eigenpairs
from eigenfaces.pca.blocks import COLUMNS, ROWS, Blocks, Centring, Moments
from eigenfaces.pca.eigenpairs import EPSILON, Eigenpairs, noise_floor
from eigenfaces.pca.products import SHIFT, centred_products, exact_products, mirror_lower_triangle
from eigenfaces.pca.selection import Selection
from eigenfaces.support.arrays import Matrix, Vector
from eigenfaces.support.memory import megabytes
from eigenfaces.support.progress import Progress

RANDOMIZED_TOLERANCE = 1e-6
BLOCK_TOLERANCE = 1e-9
MOST_PASSES = 200

# Squaring leaves an error of about 1e-16 of the largest variance in every other.
SMALLEST_EXACT_SHARE = 2e-7
_CHEAP_OPERATIONS = 2e7
# Small fits run in the allowance that a budget leaves for the process itself.
_ALWAYS_AFFORDABLE = 40_000_000
NO_VARIATION = "there is no variation to learn from: {}. Give at least two that differ."


@dataclass(frozen=True)
class Problem:
    samples: Blocks
    selection: Selection
    standardize: bool
    budget: int
    seed: int
    progress: Progress

    @property
    def is_8_bit(self) -> bool:
        return self.samples.dtype == np.uint8 and not self.standardize

    @property
    def count(self) -> int:
        """The most components that the solver has to find."""
        n, d = self.samples.shape
        return min(n - 1, d, self.selection.most or d)

    @cached_property
    def moments(self) -> Moments:
        found = self.samples.fold(blocks.moments, Moments.merge, ROWS)
        if not np.isfinite(found.squares.sum()):
            raise EigenfacesError("the values are too large to square. Scale them below 1e150.")
        require_variation(float(found.squares.sum()), found.count)
        return found

    @property
    def centring(self) -> Centring:
        return Centring(self.moments.mean, self.moments.scale if self.standardize else None)

    @property
    def total_squares(self) -> float:
        scale = self.moments.scale if self.standardize else 1.0
        return float(np.sum(self.moments.squares / scale**2))

    def affords(self, values: int) -> bool:
        return 8 * values <= max(self.budget, _ALWAYS_AFFORDABLE)

    def require_room(self, values: int, work: str, way_out: str) -> None:
        if not self.affords(values):
            raise EigenfacesError(
                f"{work} needs about {megabytes(8 * values)}, and the memory budget leaves "
                f"{megabytes(self.budget)}. {way_out}, or allow more with `memory=`."
            )


@dataclass(frozen=True)
class Decomposition:
    """Eigenpairs of the scatter matrix, which is n - 1 times the covariance matrix.

    Values that the solver cannot tell from zero are left out.
    """

    solver: str
    pairs: Eigenpairs
    total_squares: float
    centring: Centring


def require_variation(total_squares: float, count: int) -> None:
    if total_squares <= 0:
        raise NoVariationError(NO_VARIATION.format(f"all {count:,} samples are equal"))


def wanted_pairs(pairs: Eigenpairs, floor: float, total: float, selection: Selection) -> Eigenpairs:
    count = selection.count_among(pairs.values[pairs.values > floor], total)
    return replace(pairs, values=pairs.values[:count], vectors=pairs.vectors[:count])


def _svd_values(problem: Problem) -> int:
    n, d = problem.samples.shape
    return 20 * d * d if n > 4 * d else 4 * n * d + 5 * min(n, d) ** 2


def svd(problem: Problem) -> Decomposition:
    """LAPACK's SVD of the centred samples, or of their R factor where they are many."""
    samples, centring = problem.samples, problem.centring
    n, d = samples.shape
    problem.require_room(_svd_values(problem), "the svd solver", "Use `solver='auto'`")
    if n > 4 * d:
        factor = partial(blocks.triangle, centring=centring)
        matrix = samples.fold(factor, blocks.stack_triangles, ROWS, 8 * _svd_values(problem))
    else:
        copy = partial(blocks.centred_copy, centring=centring)
        matrix = np.vstack(samples.fold(copy, operator.add, ROWS))
    if len(matrix) < d:
        # LAPACK is about twice as fast on the tall side.
        left, singular, _ = np.linalg.svd(matrix.T, full_matrices=False)
        vectors = left.T
    else:
        _, singular, vectors = np.linalg.svd(matrix, full_matrices=False)
    pairs = Eigenpairs(singular[: problem.count] ** 2, vectors)
    floor = (singular[0] * max(n, d) * EPSILON) ** 2
    pairs = wanted_pairs(pairs, floor, problem.total_squares, problem.selection)
    pairs = replace(pairs, vectors=pairs.vectors.copy())
    return Decomposition("svd", pairs, problem.total_squares, centring)


def scatter_of_pixels(products: Matrix, count: int) -> tuple[Vector, Matrix]:
    """Mean and scatter matrix from the `exact_products` of `count` rows, which are overwritten."""
    scatter, sums = mirror_lower_triangle(products[:-1]), products[-1]
    # Moving to the nearest whole mean is exact, and leaves nothing large to cancel.
    whole = np.round(sums / count)
    rest = sums - count * whole
    for row, line in enumerate(scatter):
        line -= whole[row] * sums + rest[row] * whole
        line -= rest[row] / count * rest
    return SHIFT + sums / count, scatter


def _gram_of_pixels(products: Matrix) -> Matrix:
    gram = mirror_lower_triangle(products[:-1])
    # Measuring from the first image is exact, and leaves nothing large to cancel.
    gram -= gram[0].copy()
    gram -= gram[:, :1].copy()
    gram -= gram.mean(axis=0)
    gram -= gram.mean(axis=1, keepdims=True)
    return gram


def _square_values(problem: Problem) -> int:
    size, count = min(problem.samples.shape), problem.count
    few = eigenpairs.few_of_many(count, size)
    solving = size * size + 8 * count * size if few else 5 * size * size
    return max(solving + 512 * size, (count + 1) * problem.samples.shape[1])


def _through_square(
    problem: Problem, solver: str, solve: Callable[[Matrix, float], Eigenpairs]
) -> Decomposition:
    """Solve the covariance or the Gram matrix, whichever is smaller."""
    samples = problem.samples
    n, d = samples.shape
    axis, size = (ROWS, d) if d <= n else (COLUMNS, n)
    problem.require_room(_square_values(problem), f"the {solver} solver", "Use `solver='auto'`")
    room = 8 * size * (size + 512)
    centring = None
    if problem.is_8_bit:
        square = samples.fold(partial(exact_products, axis=axis), blocks.add, axis, room)
        if axis == ROWS:
            mean, square = scatter_of_pixels(square, n)
            centring = Centring(mean)
        else:
            square = _gram_of_pixels(square)
    else:
        centring = problem.centring
        products = partial(centred_products, axis=axis, centring=centring)
        square = mirror_lower_triangle(samples.fold(products, blocks.add, axis, room))
    total = float(np.trace(square))
    require_variation(total, n)
    pairs = solve(square, total)
    del square
    pairs = wanted_pairs(pairs, noise_floor(pairs.values[0], size), total, problem.selection)
    if axis == ROWS and centring is not None:
        return Decomposition(solver, pairs, total, centring)

    # The Gram matrix's eigenvectors say how to combine the samples into components. With weights
    # that sum to zero the pixels need no centring, and a last row of ones yields their mean.
    weights = pairs.vectors - pairs.vectors.mean(axis=1, keepdims=True)
    weights = np.vstack([weights / np.sqrt(pairs.values)[:, None], np.ones(n)])
    combined = samples.combine(weights, centring)
    centring = centring or Centring(combined[-1] / n)
    return Decomposition(solver, replace(pairs, vectors=combined[:-1]), total, centring)


def eigh(problem: Problem) -> Decomposition:
    """Eigenvectors of the covariance or Gram matrix, whose sums are exact for uint8 samples."""
    return _through_square(
        problem, "eigh", lambda square, _: eigenpairs.leading(square, problem.count)
    )


def power(problem: Problem) -> Decomposition:
    """Power iteration on the covariance or Gram matrix: slow, and easy to follow."""

    def solve(square: Matrix, total: float) -> Eigenpairs:
        enough = partial(problem.selection.is_met_by, total=total)
        return eigenpairs.power_iteration(square, enough, problem.seed)

    return _through_square(problem, "power", solve)


def _iterate(problem: Problem, solver: str, tolerance: float) -> Decomposition:
    """Block Lanczos with one pass over the samples for each product."""
    d = problem.samples.shape[1]
    centring, total, passes = problem.centring, problem.total_squares, itertools.count(1)

    def multiply(vectors: Matrix) -> Matrix:
        problem.progress("Passes over the data", next(passes), 0)
        product = partial(blocks.scatter_times, vectors=vectors, centring=centring)
        return problem.samples.fold(product, blocks.add, ROWS, 5 * vectors.nbytes)

    count = problem.count if problem.selection.share is None else min(16, problem.count)
    while True:
        block = count + 8
        work = f"finding {count:,} components by iteration"
        problem.require_room(14 * block * d, work, "Ask for fewer components")
        blocks_kept = max(n for n in range(4, 11) if problem.affords((n + 10) * block * d))
        pairs = eigenpairs.lanczos(
            multiply,
            d,
            count,
            block=block,
            basis_size=blocks_kept * block,
            tolerance=tolerance,
            most_products=MOST_PASSES,
            seed=problem.seed,
        )
        floor = noise_floor(pairs.values[0], d)
        met = problem.selection.is_met_by(pairs.values, total)
        if met or count == problem.count or pairs.values[-1] <= floor:
            pairs = wanted_pairs(pairs, floor, total, problem.selection)
            return Decomposition(solver, pairs, total, centring)
        count = min(2 * count, problem.count)


def randomized(problem: Problem) -> Decomposition:
    """Seeded block iteration, until each variance is within `RANDOMIZED_TOLERANCE`."""
    return _iterate(problem, "randomized", RANDOMIZED_TOLERANCE)


def block_iteration(problem: Problem) -> Decomposition:
    """For data whose Gram and covariance matrices are both too large to hold."""
    return _iterate(problem, "block-iteration", BLOCK_TOLERANCE)


def auto(problem: Problem) -> Decomposition:
    """The quickest solver that is exact on this problem and fits the budget."""
    n, d = problem.samples.shape
    svd_fits = problem.affords(_svd_values(problem))
    if svd_fits and n * d * min(n, d) <= _CHEAP_OPERATIONS:
        return svd(problem)
    found = eigh(problem) if problem.affords(_square_values(problem)) else block_iteration(problem)
    values = found.pairs.values
    # Whole pixels have no variances as small as rounding error, but floats may.
    ran_out = len(values) < problem.count and not problem.is_8_bit
    lost = ran_out and not problem.selection.is_met_by(values, found.total_squares)
    if svd_fits and (lost or values[-1] < SMALLEST_EXACT_SHARE * values[0]):
        del found
        return svd(problem)
    return found


SOLVERS: dict[str, Callable[[Problem], Decomposition]] = {
    "auto": auto,
    "svd": svd,
    "eigh": eigh,
    "randomized": randomized,
    "power": power,
}
