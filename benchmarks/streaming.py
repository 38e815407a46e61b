"""Fits that are larger than their memory budget."""

import json
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from numpy.lib.format import open_memmap

import eigenfaces
from benchmarks import rivals
from benchmarks.data import fashion
from benchmarks.measure import command, peak_of_command, race, show_race
from eigenfaces.imaging.filters import stretched


def _shifted_copies(path, images, copies):
    rows = open_memmap(path, "w+", np.uint8, (copies * len(images), images[0].size))
    for copy in range(copies):
        moved = np.roll(images, (copy // 3, copy % 3), axis=(1, 2))
        rows[copy * len(images) : (copy + 1) * len(images)] = moved.reshape(len(images), -1)
    rows.flush()
    return path


def _variances(*arguments):
    return np.array(json.loads(command(*arguments, "--json"))["variances"])


def run():
    images = eigenfaces.load(fashion()).pixels
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        _many_rows(images, folder)
        _both_sides_large(images[:50_000], folder)


def _many_rows(images, folder):
    large, small = (_shifted_copies(folder / f"{copies}.npy", images, copies) for copies in (10, 1))
    options = ["--components=50", "--memory=256MB", "--out", folder / "model"]
    fits = {
        "fit --memory 256MB, 600,000 rows": ["fit", large, *options],
        "fit --memory 256MB, 60,000 rows": ["fit", small, *options],
    }
    runs = {name: partial(_variances, *arguments) for name, arguments in fits.items()}
    runs["IncrementalPCA, 600,000 rows"] = lambda: rivals.incremental(
        np.load(large, mmap_mode="r"), 50
    )
    timings = race(runs, rounds=3)
    exact = np.linalg.eigvalsh(np.cov(np.load(large).T))[::-1][:50]
    show_race(
        "Streaming 600,000 x 784 from an NPY file, k=50",
        timings,
        peak_MB={name: f"{peak_of_command(*arguments):.0f}" for name, arguments in fits.items()},
        error={
            name: f"{np.abs(timing.value / exact - 1).max():.0e}"
            for name, timing in timings.items()
            if "600" in name
        },
    )


def _both_sides_large(images, folder):
    path = folder / "wide.npy"
    rows = open_memmap(path, "w+", np.uint8, (len(images), 128, 128))
    for start in range(0, len(images), 1000):
        rows[start : start + 1000] = np.rint(
            stretched(images[start : start + 1000].astype(np.float32), 128)
        )
    rows.flush()
    model, name = folder / "model", "fit --memory 256MB"
    arguments = ["fit", path, "--components=50", "--memory=256MB", "--out", model]
    timings = race({name: partial(peak_of_command, *arguments)}, rounds=1)
    space = eigenfaces.load_model(model).space
    show_race(
        "Both sides large: 50,000 images of 128x128, k=50",
        timings,
        peak_MB={name: f"{timings[name].value:.0f}"},
        solver={name: space.solver},
        residual={name: f"{space.solver_residual:.0e}"},
    )
