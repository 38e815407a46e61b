"""Timing rivals in turn, and measuring a process's memory."""

import subprocess
import sys
import tarfile
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from io import BytesIO
from statistics import median
from typing import Any

import numpy as np

from eigenfaces.evaluation.export.typesetting import markdown

# Each library's BLAS threads spin for a while after a call, and would slow the next library.
_SETTLE_SECONDS = 0.3
PEAK_REPORT = """
import atexit, re, sys
peak = lambda: int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]) * 1024
atexit.register(lambda: print(peak(), file=sys.stderr))
"""


MAIN = "from eigenfaces.__main__ import main; main()"


@dataclass
class Timing:
    seconds: float
    value: Any


def race(
    rivals: Mapping[str, Callable[[], Any]], rounds: int, patience: float = 15
) -> dict[str, Timing]:
    """Median times over interleaved rounds. A rival sits out after `patience` seconds."""
    times, values = {name: [] for name in rivals}, {}
    for _ in range(rounds):
        for name, run in rivals.items():
            if sum(times[name]) < patience:
                values.pop(name, None)
                time.sleep(_SETTLE_SECONDS)
                start = time.perf_counter()
                values[name] = run()
                times[name].append(time.perf_counter() - start)
    return {name: Timing(median(times[name]), values[name]) for name in rivals}


def product_rate() -> float:
    """This machine's best float32 matrix-product rate, in operations a second."""
    left, right, out = np.ones((3, 2048, 2048), np.float32)
    times = []
    for _ in range(15):
        start = time.perf_counter()
        np.matmul(left, right, out=out)
        times.append(time.perf_counter() - start)
    return 2 * len(out) ** 3 / min(times)


def python(code: str, *arguments: object) -> str:
    command = [sys.executable, "-c", code, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        raise RuntimeError(done.stderr)
    return done.stdout + done.stderr


def command(*arguments: object) -> str:
    return python(MAIN, *arguments)


def released(commit: str, folder: object) -> str:
    """Unpack a release, and give the code that runs its command line."""
    old = subprocess.run(["git", "archive", commit, "eigenfaces"], capture_output=True, check=True)
    with tarfile.open(fileobj=BytesIO(old.stdout)) as archive:
        archive.extractall(str(folder), filter="data")
    return f"import sys; sys.path.insert(0, {str(folder)!r}); {MAIN}"


def peak_of(code: str, *arguments: object) -> float:
    """The most memory, in MB, of a fresh Python process that runs `code`. Linux only."""
    return int(python(PEAK_REPORT + code, *arguments).split()[-1]) / 1e6


def peak_of_command(*arguments: object) -> float:
    return peak_of(MAIN, *arguments)


def show(title: str, header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    print(f"\n### {title}\n\n{markdown(header, rows)}", end="", flush=True)


def show_race(title: str, timings: Mapping[str, Timing], **columns: Mapping[str, str]) -> None:
    """The first rival is the product, and the others' times are also given as multiples of its."""
    own = next(iter(timings.values())).seconds
    rows = [
        [
            name,
            f"{timing.seconds:.3g}",
            f"{timing.seconds / own:.2f}",
            *(cells.get(name, "") for cells in columns.values()),
        ]
        for name, timing in timings.items()
    ]
    show(title, ["", "seconds", "ratio", *(name.replace("_", " ") for name in columns)], rows)
