"""Leading eigenpairs of a symmetric, positive semi-definite matrix."""

from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass

import numpy as np

from eigenfaces.support.arrays import Matrix, Vector
from eigenfaces.support.parallel import blas_threads

EPSILON = float(np.finfo(np.float64).eps)
POWER_TOLERANCE = 1e-9
POWER_STEPS = 20_000

_DENSE_TOLERANCE = 1e-10
_SIZE_WORTH_THREADS = 600


@dataclass(frozen=True)
class Eigenpairs:
    """Falling (k,) values and their (k, m) vectors; `residual` is the worst |Av - λv| / λ."""

    values: Vector
    vectors: Matrix
    residual: float | None = None
    converged: bool = True


def noise_floor(largest: float, size: int) -> float:
    """The size below which a computed eigenvalue or residual is only rounding error."""
    return largest * max(size, 16) * EPSILON


def few_of_many(count: int, size: int) -> bool:
    """Whether Lanczos finds `count` pairs sooner, and in less memory, than LAPACK finds all."""
    return size >= _SIZE_WORTH_THREADS and count <= size // 8


def leading(matrix: Matrix, count: int) -> Eigenpairs:
    """The `count` leading pairs, to rounding error."""
    size = len(matrix)
    if few_of_many(count, size):
        # Narrow blocks converge in a smaller basis; wide ones read a large matrix less often.
        block = min(32, max(6, size // 100))
        pairs = lanczos(
            lambda rows: rows @ matrix,
            size,
            count,
            block=block,
            basis_size=4 * count + 16 * block,
            tolerance=_DENSE_TOLERANCE,
            most_products=2 * size // block,
        )
        # A block finds at most its own width of a repeated eigenvalue's copies.
        later, earlier = pairs.values[block - 1 :], pairs.values[: 1 - block]
        repeated = (later > earlier * (1 - 1e-6)) & (later > noise_floor(pairs.values[0], size))
        if pairs.converged and not repeated.any():
            return Eigenpairs(pairs.values, pairs.vectors)
    with blas_threads(1) if size < _SIZE_WORTH_THREADS else nullcontext():
        values, vectors = np.linalg.eigh(matrix)
    return Eigenpairs(values[::-1][:count], np.ascontiguousarray(vectors.T[::-1][:count]))


def lanczos(
    multiply: Callable[[Matrix], Matrix],
    size: int,
    count: int,
    *,
    block: int,
    basis_size: int,
    tolerance: float,
    most_products: int,
    seed: int = 0,
) -> Eigenpairs:
    """Block Lanczos iteration from a random start, with thick restarts.

    `multiply` gives (b, size) rows times the matrix. The iteration ends once every pair has
    |Av - λv| <= tolerance * λ, which puts each λ within that share of a true eigenvalue.
    """
    random = np.random.default_rng(seed)
    basis_size = min(basis_size, size)
    basis, projected = np.empty((basis_size, size)), np.zeros((basis_size, basis_size))
    start = random.standard_normal((min(block, size), size))
    # Where the matrix has run out of directions, this trace of the start supplies new ones.
    remainder, trace, used, next_check = start, start * EPSILON / size, 0, 3 * count
    for product in range(1, most_products + 1):
        fresh = _orthonormal(remainder[: size - used], basis[:used])
        last, used = slice(used, used + len(fresh)), used + len(fresh)
        basis[last] = fresh
        remainder = multiply(fresh)
        projected[last, :used] = remainder @ basis[:used].T
        remainder -= projected[last, :used] @ basis[:used]

        full = used + min(block, size - used) > basis_size or used == size
        if used >= next_check or full or product == most_products:
            values, mixing = np.linalg.eigh(projected[:used, :used])
            values, mixing = values[::-1], np.ascontiguousarray(mixing.T[::-1])
            worst = _worst_residual(values[:count], mixing[:count, last] @ remainder)
            if worst <= tolerance or used == size or product == most_products:
                break
            # A check costs several products, so wait about as long as the residual needs.
            next_check = used + int(block < count) * int(
                (count / 20 + block / 3) * min(12, np.log10(worst / tolerance))
            )
            if full:
                kept = (count + basis_size - block) // 2
                basis[:kept] = mixing[:kept] @ basis[:used]
                projected[:kept, :kept] = np.diag(values[:kept])
                next_check, used = next_check - used + kept, kept
        remainder += np.roll(trace[: len(remainder)], product, axis=1) * (projected[0, 0] or 1.0)
    return Eigenpairs(values[:count], mixing[:count] @ basis[:used], worst, worst <= tolerance)


def _worst_residual(values: Vector, residuals: Matrix) -> float:
    """The largest |Av - λv| / λ that is more than rounding error, from (k, m) rows Av - λv."""
    # In units of the largest eigenvalue, so that the norm's squares neither overflow nor underflow.
    unit = values[0] or 1.0
    lengths = np.linalg.norm(residuals / unit, axis=1)
    shares = np.maximum(values / unit, noise_floor(1, residuals.shape[1]))
    return float(np.max(lengths / shares, where=lengths > 8 * EPSILON, initial=0))


def _orthonormal(rows: Matrix, basis: Matrix) -> Matrix:
    """Orthonormal rows that span `rows`, which are nearly at right angles to `basis` already."""
    rows = np.linalg.qr(rows.T).Q.T
    # Scaling up a tiny row scales up what it has left of the basis, so remove that again.
    for _ in range(2):
        overlap = rows @ basis.T
        rows = rows - overlap @ basis
        rows = np.linalg.inv(np.linalg.cholesky(rows @ rows.T)) @ rows
        if np.abs(overlap).max(initial=0) < 1e-3:
            break
    return rows


def power_iteration(matrix: Matrix, enough: Callable[[Vector], bool], seed: int) -> Eigenpairs:
    """One pair after another, until `enough` is true of the eigenvalues so far.

    Each repeats v <- Av / |Av|, with v kept at right angles to the vectors before it.
    """
    random, size = np.random.default_rng(seed), len(matrix)
    # In units of the trace, so that the norms' squares neither overflow nor underflow.
    unit, floor = float(np.trace(matrix)), noise_floor(1, size)
    values, vectors, worst = np.empty(0), np.empty((0, size)), 0.0
    while len(values) < size and not enough(values * unit):
        image = random.standard_normal(size)
        image -= (vectors @ image) @ vectors
        for step in range(POWER_STEPS):
            vector = image / np.linalg.norm(image)
            image = matrix @ vector / unit
            for _ in range(2):
                image -= (vectors @ image) @ vectors
            value = float(vector @ image)
            residual = float(np.linalg.norm(image - value * vector))
            if residual <= max(POWER_TOLERANCE * value, floor / size) or (step and value <= floor):
                residual = min(residual, POWER_TOLERANCE * value)
                break
        if value <= floor:
            break
        values, vectors = np.append(values, value), np.vstack([vectors, vector])
        worst = max(worst, residual / value)
    order = np.argsort(-values, kind="stable")
    return Eigenpairs(values[order] * unit, vectors[order], worst, worst <= POWER_TOLERANCE * 1.001)
