"""Each rival in a process of its own, since a BLAS picks its kernel once, as it loads."""

import multiprocessing
import os
import re
import time
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from pathlib import Path
from unittest.mock import patch

import numpy as np
from threadpoolctl import threadpool_info

from benchmarks.rivals import RIVALS

# What an AVX2 laptop has: no byte products, and no AVX-512 in any library.
PORTABLE = {
    "OPENBLAS_CORETYPE": "Haswell",
    "FAISS_OPT_LEVEL": "avx2",
    "NPY_DISABLE_CPU_FEATURES": "X86_V4 AVX512_ICL AVX512_SPR",
    "BENCHMARK_PORTABLE": "1",
}
_KERNELS = {"Haswell": "avx2", "SkylakeX": "avx512f"}


def worker(environment):
    """A started process. An empty value unsets its variable."""
    with patch.dict(os.environ, environment):
        for name in [name for name, value in environment.items() if not value]:
            del os.environ[name]
        pool = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))
        pool.submit(int).result()
    return pool


@cache
def _loaded(path, dtype):
    return np.load(path).astype(dtype, copy=False)


def run_rival(name, paths, k):
    """Files are read on the first call only, which `race` is not given."""
    function, dtype = RIVALS[name]
    arrays = [_loaded(path, dtype) for path in paths]
    if k is None:
        return None
    if "BENCHMARK_PORTABLE" not in os.environ:
        return function(*arrays, k)
    with patch("eigenfaces.pca.products.multiplies_bytes", lambda: False):
        return function(*arrays, k)


def kernels_and_peak():
    kernels = {library.get("architecture") for library in threadpool_info()} - {None}
    peak = int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]) * 1024
    return ", ".join(sorted(kernels)), f"{peak / 1e6:,.0f}"


def fastest_environment(name, paths, k):
    """The kernel that runs a peer's sample fastest, among those that give the same answer."""
    flags, trials = Path("/proc/cpuinfo").read_text().split(), []
    for kernel in ("", *(own for own, needs in _KERNELS.items() if needs in flags)):
        with worker({"OPENBLAS_CORETYPE": kernel}) as pool:
            times = []
            for _ in range(3):
                start = time.perf_counter()
                value = pool.submit(run_rival, name, paths, k).result()
                times.append(time.perf_counter() - start)
        trials.append((min(times), kernel, value))
    # The randomised peers differ by a few percent from run to run.
    right = [t for t in trials if np.isclose(t[2][:5], trials[0][2][:5], rtol=0.1).mean() > 0.7]
    return {"OPENBLAS_CORETYPE": min(right or trials[:1], key=lambda trial: trial[0])[1]}
