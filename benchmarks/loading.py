"""Loading image files."""

import tempfile
import zipfile
from pathlib import Path

import numpy as np
from PIL import Image
from scipy.io import loadmat, savemat
from skimage.data import astronaut

import eigenfaces
from benchmarks.data import public
from benchmarks.measure import peak_of, race, show_race


def run():
    archive = public("yale-b.zip")
    with tempfile.TemporaryDirectory() as temporary, zipfile.ZipFile(archive) as files:
        folder = Path(temporary)
        files.extractall(folder / "faces")
        _yale_b(
            "a folder", folder / "faces", lambda: _pillow(sorted((folder / "faces").rglob("*.pgm")))
        )
        _yale_b("its zip", archive, lambda: _pillow_in_zip(archive))
        _photos(folder / "photos")
        _scaling(folder)
        _matlab(folder / "faces.mat")


def _pillow(files):
    return np.stack([np.asarray(Image.open(file).convert("L")) for file in files])


def _pillow_in_zip(path):
    with zipfile.ZipFile(path) as archive:
        return _pillow(
            archive.open(name) for name in sorted(archive.namelist()) if name.endswith(".pgm")
        )


def _yale_b(where, source, loop):
    timings = race(
        {"eigenfaces": lambda: eigenfaces.load(source).pixels, "Pillow loop": loop}, rounds=7
    )
    start = "from eigenfaces import load\n"
    above = peak_of(start + "load(sys.argv[1])", source) - peak_of(start)
    share = above * 1e6 / timings["eigenfaces"].value.nbytes
    show_race(
        f"Yale B's 2,414 files from {where}",
        timings,
        peak_above_start={"eigenfaces": f"{share:.2f} x the pixels"},
    )


def _photos(folder):
    folder.mkdir()
    smooth = np.asarray(Image.fromarray(astronaut()).resize((4000, 3000)))
    grain = np.random.default_rng(0).normal(0, 3, (3000, 4000, 1))
    photo = Image.fromarray((smooth + grain).clip(0, 255).astype(np.uint8))
    paths = [folder / f"{number}.jpg" for number in range(16)]
    for path in paths:
        photo.save(path, quality=90)
    timings = race(
        {
            "eigenfaces": lambda: eigenfaces.load(folder, size="320x240"),
            "full decode and resize": lambda: [
                np.asarray(Image.open(path).convert("L").resize((320, 240))) for path in paths
            ],
        },
        rounds=5,
    )
    show_race(f"16 JPEGs of 12 megapixels, {paths[0].stat().st_size / 1e6:.1f} MB each", timings)


def _scaling(folder):
    pictures = np.random.default_rng(0).integers(0, 256, (20_000, 32, 32), np.uint8)
    for count in (2000, 20_000):
        for number, picture in enumerate(pictures[:count]):
            path = folder / str(count) / str(number // 20) / f"{number}.png"
            path.parent.mkdir(parents=True, exist_ok=True)
            Image.fromarray(picture).save(path)
    runs = {
        f"{count:,} files": lambda count=count: eigenfaces.load(folder / str(count))
        for count in (2000, 20_000)
    }
    show_race("Ten times the PNG files", race(runs, rounds=3))


def _matlab(path):
    faces = np.random.default_rng(0).integers(0, 256, (40, 1024), np.uint8)
    settings = {f"setting{number}": np.arange(3.0) for number in range(20)}
    savemat(path, {"fea": faces, "gnd": np.arange(40) // 4, **settings})
    runs = {
        "eigenfaces": lambda: [eigenfaces.load(path) for _ in range(20)],
        "scipy.io.loadmat": lambda: [loadmat(path) for _ in range(20)],
    }
    show_race("A small MATLAB file of 22 variables, 20 times", race(runs, rounds=5))
