"""PCA and nearest neighbours on arrays in memory: on this machine, and as on an AVX2 laptop."""

import tempfile
from contextlib import ExitStack
from functools import cache
from pathlib import Path

import numpy as np

import eigenfaces
from benchmarks.data import fashion, public
from benchmarks.measure import product_rate, race, show_race
from benchmarks.rivals import FITS, SEARCHES
from benchmarks.workers import PORTABLE, fastest_environment, kernels_and_peak, run_rival, worker

_AS_A_LAPTOP = (
    "eigenfaces",
    "NumPy eigh",
    "NumPy eigh on float32",
    "scikit-learn",
    "scikit-learn on float32",
)
# These take minutes on a Gram matrix of over this side.
_SLOW, _SIDE_FOR_THE_SLOW = ("OpenCV", "IncrementalPCA", "faiss"), 1000


def _saved(folder, *arrays):
    paths = tuple(str(Path(folder) / f"{array.shape}.npy") for array in arrays)
    for path, array in zip(paths, arrays, strict=True):
        np.save(path, array)
    return paths


def _race(title, environments, paths, k, rounds, operations, **judges):
    """`operations` over the float32 rate is the floor of any way that multiplies in float32."""
    with ExitStack() as stack:
        pools = {name: stack.enter_context(worker(own)) for name, own in environments.items()}
        with worker(next(iter(environments.values()))) as pool:
            floor = operations / pool.submit(product_rate).result()
        for name, pool in pools.items():
            pool.submit(run_rival, name, paths, None).result()
        rivals = {
            name: lambda name=name: pools[name].submit(run_rival, name, paths, k).result()
            for name in pools
        }
        timings = race(rivals, rounds, patience=12)
        facts = {name: pool.submit(kernels_and_peak).result() for name, pool in pools.items()}
    show_race(
        f"{title} (float32 floor {floor:.2g} s)",
        timings,
        BLAS_kernel={name: kernels for name, (kernels, _) in facts.items()},
        peak_MB={name: peak for name, (_, peak) in facts.items()},
        **{
            key: {name: judge(own.value) for name, own in timings.items()}
            for key, judge in judges.items()
        },
    )


def _columns(names, portable_names, sample, k):
    """The product gets the kernel that the machine gives it, and a peer its fastest."""
    own = {name: _tuned(name, sample, k) if at else {} for at, name in enumerate(names)}
    return {"this machine": own, "AVX2 only": dict.fromkeys(portable_names, PORTABLE)}


_tuned = cache(fastest_environment)


def fits():
    sets = (
        ("ORL", public("orl"), 100, 41),
        ("Yale B", public("yale-b.zip"), 150, 3),
        ("Fashion-MNIST", fashion(), 50, 9),
    )
    with tempfile.TemporaryDirectory() as folder:
        sample = _saved(folder, eigenfaces.load(public("orl")).matrix[:200])
        for title, source, k, rounds in sets:
            rows = eigenfaces.load(source).matrix
            centred = rows - rows.mean(axis=0)
            square = centred.T @ centred if len(rows) > rows.shape[1] else centred @ centred.T
            exact = np.linalg.eigvalsh(square)[::-1][:k] / (len(rows) - 1)
            names = [n for n in FITS if n not in _SLOW or min(rows.shape) <= _SIDE_FOR_THE_SLOW]
            for column, environments in _columns(names, _AS_A_LAPTOP, sample, 20).items():
                _race(
                    f"{title}, {len(rows):,} x {rows.shape[1]:,}, k={k}, {column}",
                    environments,
                    _saved(folder, rows),
                    k,
                    rounds,
                    min(rows.shape) ** 2 * max(rows.shape),
                    error=lambda found, exact=exact: f"{np.abs(found / exact - 1).max():.0e}",
                )


def neighbours():
    training, test = (eigenfaces.load(fashion(part)).matrix for part in ("train", "t10k"))
    space = eigenfaces.fit_pca(training, 50)
    references, probes = space.project(training), space.project(test)
    truth = SEARCHES["scikit-learn's search"][0](references, probes, 1)
    with tempfile.TemporaryDirectory() as folder:
        sample, paths = (_saved(folder, references, own) for own in (probes[:2000], probes))
        for column, environments in _columns(SEARCHES, SEARCHES, sample, 1).items():
            _race(
                f"Nearest neighbour, {len(probes):,} x {len(references):,} x 50, {column}",
                environments,
                paths,
                1,
                7,
                2 * probes.size * len(references),
                unlike_float64=lambda found: str(np.sum(found != truth)),
            )
