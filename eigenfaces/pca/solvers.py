"""Ways to find the principal components. Each takes a `Problem` and gives a `Decomposition`."""

import itertools
import operator
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from numbers import Integral
from typing import Any

import numpy as np

from eigenfaces.errors import EigenfacesError, NoVariationError
from eigenfaces.pca import blocks, eigenpairs
from eigenfaces.pca.blocks import COLUMNS, ROWS, Blocks, Centring, Moments
from eigenfaces.pca.eigenpairs import EPSILON, Eigenpairs, noise_floor
from eigenfaces.pca.products import SHIFT, centred_products, exact_products, mirror_lower_triangle
from eigenfaces.support.arrays import Matrix, Vector
from eigenfaces.support.memory import megabytes
from eigenfaces.support.progress import Progress

RANDOMIZED_TOLERANCE = 1e-6
BLOCK_TOLERANCE = 1e-9
MOST_PASSES = 200

# Squaring leaves an error of about 1e-16 of the largest variance in every other.
SMALLEST_EXACT_SHARE = 2e-7
# Below this, a variance that is small beside the largest would lose digits to underflow.
_LEAST_SQUARES = 1e-275
_CHEAP_OPERATIONS = 2e7
# Small fits run in the allowance that a budget leaves for the process itself.
_ALWAYS_AFFORDABLE = 40_000_000
NO_VARIATION = "there is no variation to learn from: {}. Give at least two that differ."


@dataclass(frozen=True)
class ComponentCount:
    """Keep a `count` of components, or a `share` of the variance, or else all up to `limit`."""

    count: int | None = None
    share: float | None = None
    limit: int | None = None

    @classmethod
    def of(cls, count: Any, share: float | None, limit: int | None) -> "ComponentCount":
        """From a user's arguments. A `count` between 0 and 1 is a share."""
        if 0 < (count or 0) < 1 and share is None:
            count, share = None, float(count)
        if count is not None and share is not None:
            raise EigenfacesError("give a number of components or a share of variance, not both.")
        for number in (count, limit):
            if number is not None and not (number >= 1 and isinstance(number, Integral)):
                raise EigenfacesError(f"components must be a whole number from 1; got {number!r}.")
        if share is not None and not 0 < share <= 1:
            raise EigenfacesError(
                f"variance must be above 0 and at most 1, such as 0.95; got {share!r}."
            )
        return cls(count, share, limit)

    @property
    def most(self) -> int | None:
        return self.count or (self.limit if self.share is None else None)

    def is_met_by(self, values: Vector, total: float) -> bool:
        if self.share is None:
            return self.most is not None and len(values) >= self.most
        return self.share < 1 and bool(values.sum() >= self._needed(total))

    def among(self, pairs: Eigenpairs, floor: float, total: float) -> Eigenpairs:
        """The pairs to keep. Values up to `floor` are rounding error, and all sum to `total`."""
        values = pairs.values[pairs.values > floor][: self.most]
        if self.share is not None and self.share < 1:
            values = values[: np.searchsorted(values.cumsum(), self._needed(total)) + 1]
        return replace(pairs, values=values, vectors=pairs.vectors[: len(values)])

    def _needed(self, total: float) -> float:
        # The tolerance lets every solver agree on a share that is met exactly.
        return (self.share or 1) * total * (1 - 1e-12)


@dataclass(frozen=True)
class Problem:
    """The (n, d) `samples`, how many components are `wanted`, and the `budget` in bytes."""

    samples: Blocks
    wanted: ComponentCount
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
        return min(n - 1, d, self.wanted.most or d)

    @cached_property
    def moments(self) -> Moments:
        found = self.samples.fold(blocks.moments, Moments.merge, ROWS)
        require_squares_in_range(found, self.standardize)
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


def require_squares_in_range(moments: Moments, standardize: bool) -> None:
    """Refuse samples that do not vary, or whose variances would overflow or underflow."""
    squares = moments.squares
    if not squares.max() < np.finfo(np.float64).max / len(squares):
        raise EigenfacesError("the values are too large to square. Scale them below 1e150.")
    require_variation(float(squares.sum()), moments.count)
    # Unless it is standardised, a tiny column beside a larger one does no harm.
    if (squares[squares > 0].min() if standardize else squares.max()) < _LEAST_SQUARES:
        raise EigenfacesError("the values are too small to square. Scale them above 1e-130.")


def _svd_values(problem: Problem) -> int:
    """How many floats `svd` holds at once."""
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
    pairs = problem.wanted.among(pairs, floor, problem.total_squares)
    pairs = replace(pairs, vectors=pairs.vectors.copy())
    return Decomposition("svd", pairs, problem.total_squares, centring)


def scatter_of_pixels(products: Matrix, count: int) -> tuple[Vector, Matrix]:
    """Mean and scatter matrix from the `exact_products` of `count` rows, which are overwritten.

    With the products P and the column sums s, the scatter matrix is P - ss' / count.
    """
    scatter, sums = mirror_lower_triangle(products[:-1]), products[-1]
    # Moving to the nearest whole mean is exact, and leaves nothing large to cancel.
    whole = np.round(sums / count)
    rest = sums - count * whole
    for row, line in enumerate(scatter):
        line -= whole[row] * sums + rest[row] * whole
        line -= rest[row] / count * rest
    return SHIFT + sums / count, scatter


def _gram_of_pixels(products: Matrix) -> Matrix:
    """The centred rows' Gram matrix: the products, less their row means and column means."""
    gram = mirror_lower_triangle(products[:-1])
    # Measuring from the first image is exact, and leaves nothing large to cancel.
    gram -= gram[0].copy()
    gram -= gram[:, :1].copy()
    gram -= gram.mean(axis=0)
    gram -= gram.mean(axis=1, keepdims=True)
    return gram


def _square_values(problem: Problem) -> int:
    """How many floats `_through_square` holds at once."""
    size, count = min(problem.samples.shape), problem.count
    few = eigenpairs.few_of_many(count, size)
    solving = size * size + 8 * count * size if few else 5 * size * size
    return max(solving + 512 * size, (count + 1) * problem.samples.shape[1])


def _through_square(
    problem: Problem, solver: str, solve: Callable[[Matrix, float], Eigenpairs]
) -> Decomposition:
    """Solve the scatter matrix X'X or the Gram matrix XX' of the centred rows X, the smaller one.

    They have the same eigenvalues λ, and an eigenvector u of XX' gives the component X'u / √λ.
    """
    samples = problem.samples
    n, d = samples.shape
    axis, size = (ROWS, d) if d <= n else (COLUMNS, n)
    problem.require_room(_square_values(problem), f"the {solver} solver", "Use `solver='auto'`")
    room = 8 * size * (size + 512)
    centring = None
    if problem.is_8_bit:
        square = samples.fold(partial(exact_products, axis=axis), operator.iadd, axis, room)
        if axis == ROWS:
            mean, square = scatter_of_pixels(square, n)
            centring = Centring(mean)
        else:
            square = _gram_of_pixels(square)
    else:
        centring = problem.centring
        products = partial(centred_products, axis=axis, centring=centring)
        square = mirror_lower_triangle(samples.fold(products, operator.iadd, axis, room))
    total = float(np.trace(square))
    require_variation(total, n)
    pairs = solve(square, total)
    del square
    pairs = problem.wanted.among(pairs, noise_floor(pairs.values[0], size), total)
    if axis == ROWS and centring is not None:
        return Decomposition(solver, pairs, total, centring)

    # With weights that sum to zero the pixels need no centring. A row of ones yields their sum.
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
        enough = partial(problem.wanted.is_met_by, total=total)
        return eigenpairs.power_iteration(square, enough, problem.seed)

    return _through_square(problem, "power", solve)


def _iterate(problem: Problem, solver: str, tolerance: float) -> Decomposition:
    """Block Lanczos with one pass over the samples for each product."""
    d = problem.samples.shape[1]
    centring, total, passes = problem.centring, problem.total_squares, itertools.count(1)

    def multiply(vectors: Matrix) -> Matrix:
        problem.progress("Passes over the data", next(passes), 0)
        product = partial(blocks.scatter_times, vectors=vectors, centring=centring)
        return problem.samples.fold(product, operator.iadd, ROWS, 5 * vectors.nbytes)

    count = problem.count if problem.wanted.share is None else min(16, problem.count)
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
        met = problem.wanted.is_met_by(pairs.values, total)
        if met or count == problem.count or pairs.values[-1] <= floor:
            pairs = problem.wanted.among(pairs, floor, total)
            return Decomposition(solver, pairs, total, centring)
        count = min(2 * count, problem.count)


def randomized(problem: Problem) -> Decomposition:
    """Seeded block iteration, until each variance is within `RANDOMIZED_TOLERANCE`."""
    return _iterate(problem, "randomized", RANDOMIZED_TOLERANCE)


def auto(problem: Problem) -> Decomposition:
    """The quickest solver that is exact on this problem and fits the budget."""
    n, d = problem.samples.shape
    svd_fits = problem.affords(_svd_values(problem))
    if svd_fits and n * d * min(n, d) <= _CHEAP_OPERATIONS:
        return svd(problem)
    if problem.affords(_square_values(problem)):
        found = eigh(problem)
    else:
        found = _iterate(problem, "block-iteration", BLOCK_TOLERANCE)
    values = found.pairs.values
    # Whole pixels have no variances as small as rounding error, but floats may.
    ran_out = len(values) < problem.count and not problem.is_8_bit
    lost = ran_out and not problem.wanted.is_met_by(values, found.total_squares)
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
