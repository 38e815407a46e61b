"""How large the default model is, and how much memory making and using it takes."""

import tempfile
import time
from pathlib import Path

import numpy as np

import eigenfaces
from benchmarks.data import public
from benchmarks.measure import (
    peak_of_command,
    show,
)


def write_faces(folder, count):
    """Made-up people of ten images, each a blend of three of ORL's, as NPY with labels beside."""
    orl, random = (
        eigenfaces.load(public("orl")).pixels.reshape(40, 10, 112, 92),
        np.random.default_rng(0),
    )
    path = Path(folder) / f"{count}-images.npy"
    faces = np.lib.format.open_memmap(path, "w+", np.uint8, (count, 112, 92))
    for person in range(count // 10):
        blend = np.tensordot(random.dirichlet([2] * 3), orl[random.choice(40, 3, replace=False)], 1)
        moved = np.roll(blend, random.integers(-3, 4, 2), (1, 2))
        faces[10 * person :][:10] = (moved + random.integers(-2, 3, moved.shape)).clip(0, 255)
    faces.flush()
    np.save(Path(folder) / f"{count}-labels.npy", np.arange(count) // 10)
    return path


def _measured(*arguments):
    start = time.perf_counter()
    peak = peak_of_command(*arguments)
    return f"{time.perf_counter() - start:.0f} s, {peak:,.0f} MB"


def _rows(counts, with_evaluate):
    with tempfile.TemporaryDirectory() as folder:
        model, probes = Path(folder) / "model", write_faces(folder, 200)
        for count in counts:
            source = write_faces(folder, count) if count else public("orl")
            cells = [
                f"{count:,} faces" if count else "ORL",
                _measured("train", source, "--out", model),
            ]
            cells += [f"{model.stat().st_size / 1e6:,.0f}", _measured("identify", model, probes)]
            yield [*cells, _measured("evaluate", source) if count == with_evaluate else ""]


_HEADER = ["", "train", "model, MB", "identify 200", "evaluate"]


def run():
    show("The default model, at 92x112", _HEADER, list(_rows((None, 2400, 4000), 4000)))
