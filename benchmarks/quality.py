"""Quality curves, restoration and the size of reports."""

import tempfile
from pathlib import Path

import numpy as np
from skimage.metrics import peak_signal_noise_ratio, structural_similarity
from skimage.restoration import inpaint_biharmonic
from sklearn.decomposition import PCA

import eigenfaces
from benchmarks.data import fashion, public
from benchmarks.measure import command, race, show, show_race

_COUNTS = range(5, 101, 5)


def run():
    faces = eigenfaces.load(public("orl"))
    _curve(faces)
    _restore(faces)
    _find_damage(faces)
    with tempfile.TemporaryDirectory() as folder:
        page, rows = Path(folder) / "report.html", []
        for name, source in (("ORL", public("orl")), ("Fashion-MNIST, 60,000 images", fashion())):
            command("report", source, "--out", page)
            rows.append([name, f"{page.stat().st_size / 1e6:.1f}"])
    show("Size of the report", ["", "MB"], rows)


def _curve(faces):
    model, peer = eigenfaces.fit(faces, 100), PCA(100, svd_solver="full").fit(faces.matrix)

    def own():
        quality = model.quality(faces, _COUNTS)
        return np.stack([quality.psnr, quality.ssim], axis=2)

    def loop():
        scores, originals, curve = peer.transform(faces.matrix), faces.pixels.astype(float), []
        for k in _COUNTS:
            rebuilt = (
                peer.inverse_transform(scores * (np.arange(100) < k))
                .clip(0, 255)
                .reshape(originals.shape)
            )
            metrics = (peak_signal_noise_ratio, structural_similarity)
            curve.append(
                [
                    [metric(a, b, data_range=255) for metric in metrics]
                    for a, b in zip(originals, rebuilt, strict=True)
                ]
            )
        return np.array(curve)

    timings = race(
        {"eigenfaces": own, "scikit-learn and scikit-image": loop}, rounds=5, patience=40
    )
    first, second = (timing.value for timing in timings.values())
    show_race(
        "PSNR and SSIM of ORL at 20 values of k",
        timings,
        largest_difference={"eigenfaces": f"{np.abs(first - second).max():.0e}"},
    )


def _restore(faces):
    training, test = faces.select(slice(350)), faces.select(slice(350, None))
    mask = np.zeros((112, 92), bool)
    mask[40:62, 12:80] = True
    filled = {
        "eigenfaces": eigenfaces.fit(training).restore(test, mask).pixels,
        "biharmonic inpainting": 255
        * np.array([inpaint_biharmonic(image, mask) for image in test.pixels]),
    }
    rows = []
    for name, images in filled.items():
        errors = np.square(images - test.pixels)[:, mask].mean(axis=1)
        rows.append(
            [name, *(f"{np.mean(10 * np.log10(255**2 / e)):.2f}" for e in (errors, errors.mean()))]
        )
    show(
        "Restoring the eyes of ORL s36-s40: dB inside the mask",
        ["", "mean over images", "pooled"],
        rows,
    )


def _find_damage(faces):
    model, random = eigenfaces.fit(faces[np.arange(400) % 10 < 7], 100), np.random.default_rng(1)
    sound, rows = faces.pixels[8::10], []
    for name, fill in (("black", 0), ("white", 255), ("noise", random.integers(0, 256, (40, 40)))):
        damaged = sound.copy()
        for image, top, left in zip(damaged, *random.integers(0, (72, 52), (40, 2)).T, strict=True):
            image[top : top + 40, left : left + 40] = fill
        both = damaged, model.restore(damaged, robust=True).pixels
        errors = (np.square(images - sound.astype(float)).mean(axis=(1, 2)) for images in both)
        rows.append([name, *(f"{np.mean(10 * np.log10(255**2 / e)):.2f}" for e in errors)])
    show("A 40x40 square on ORL, with no mask: dB", ["", "damaged", "restored"], rows)
