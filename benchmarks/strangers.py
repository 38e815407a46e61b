"""How many strangers a model names with no options, and how many of its own people."""

import tempfile
import warnings
import zipfile
from collections import Counter
from pathlib import Path

import numpy as np

import eigenfaces
from benchmarks.data import public
from benchmarks.measure import command, python, race, released, show, show_race

RELEASE_3 = "251e52e"
# People, and photos of each.
GALLERIES = ((1, 6), (3, 6), (8, 6), (20, 6), (8, 1))
DRAWS, STRANGERS, PROBES = 10, 50, 40


def _lfw_faces():
    """Everyone who has six photos or more among LFW's development pairs."""
    with zipfile.ZipFile(public("lfw/view1.zip")) as archive, tempfile.TemporaryDirectory() as to:
        photos = [name for name in archive.namelist() if name.endswith(".jpg")]
        counts = Counter(Path(name).parent for name in photos)
        archive.extractall(to, [name for name in photos if counts[Path(name).parent] >= 6])
        return eigenfaces.load(to, crop_faces=True)


def _rates(images, method, people, photos, seed):
    """The shares of strangers that get a name, and of the gallery's new photos that get theirs."""
    random = np.random.default_rng([seed, people, photos])
    enrolled = random.permutation(list(images.classes))[:people]
    # Everyone keeps a photo to be tested on.
    photos = min(photos, min(images.classes.values()) - 1)
    by_person = [random.permutation(np.flatnonzero(images.targets == one)) for one in enrolled]
    model = eigenfaces.train(images[np.concatenate([own[:photos] for own in by_person])], method)
    probes = images[
        random.permutation(np.concatenate([own[photos:] for own in by_person]))[:PROBES]
    ]
    others = np.flatnonzero(~np.isin(images.targets, enrolled))
    strangers = model.identify(images[random.permutation(others)[:STRANGERS]])
    named = [found.label for found in model.identify(probes)]
    return np.mean([one.label is not None for one in strangers]), np.mean(named == probes.targets)


def _row(title, images, method="auto"):
    cells = [title]
    for people, photos in GALLERIES:
        if people < len(images.classes):
            draws = [_rates(images, method, people, photos, seed) for seed in range(DRAWS)]
            cells.append("{:.1f} / {:.0f}".format(*100 * np.mean(draws, axis=0)))
        else:
            cells.append("")
    return cells


def run():
    warnings.simplefilter("ignore", eigenfaces.EigenfacesWarning)
    orl = eigenfaces.load(public("orl"))
    rows = [
        _row("ORL", orl),
        _row("Georgia Tech", eigenfaces.load(public("georgia-tech"), crop_faces=True)),
        _row("LFW", _lfw_faces()),
        *(_row(f"ORL, `{name}`", orl, name) for name in ("eigenfaces", "fisherfaces", "lbph")),
    ]
    header = ["", *(f"{people} x {photos}" for people, photos in GALLERIES)]
    show(f"Strangers named / own people named, in percent, over {DRAWS} draws", header, rows)


def training_time():
    with tempfile.TemporaryDirectory() as folder:
        train = ("train", public("orl"), "--out", Path(folder) / "model", "--force")
        earlier = released(RELEASE_3, folder)
        rivals = {
            "eigenfaces train": lambda: command(*train),
            "release 3, with --false-accept": lambda: python(
                earlier, *train, "--false-accept=0.05"
            ),
        }
        show_race("Whole command: training on ORL", race(rivals, rounds=5, patience=60))
