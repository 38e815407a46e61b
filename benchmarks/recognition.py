"""The speed and memory of `auto`, beside OpenCV's recognisers."""

import tempfile
import warnings
from pathlib import Path

import cv2
import numpy as np

import eigenfaces
from benchmarks.data import fashion, public
from benchmarks.measure import peak_of_command, race, show_race
from eigenfaces.data.classes import classes_of


def opencv_names(create, training, labels, probes):
    model = create()
    model.train(list(training), labels.astype(np.int32))
    return np.array([model.predict(probe)[0] for probe in probes])


def _race(title, images, protocol, name, create, peer_pixels, tests):
    labels = classes_of(images.labels)[1]

    def peer():
        return sum(
            np.sum(
                opencv_names(create, peer_pixels[~test], labels[~test], peer_pixels[test])
                == labels[test]
            )
            for test in tests
        )

    timings = race(
        {
            "eigenfaces auto": lambda: eigenfaces.evaluate(images, "auto", protocol).best.correct,
            name: peer,
        },
        rounds=3,
    )
    show_race(
        title, timings, correct={rival: str(timing.value) for rival, timing in timings.items()}
    )


def run():
    warnings.simplefilter("ignore", eigenfaces.EigenfacesWarning)
    orl, yale = eigenfaces.load(public("orl")), eigenfaces.load(public("yale"))
    _race(
        "ORL, first 5",
        orl,
        "first:5",
        "OpenCV LBPH",
        cv2.face.LBPHFaceRecognizer_create,
        orl.pixels,
        [np.arange(400) % 10 >= 5],
    )
    small = eigenfaces.load(yale, size="80x61").pixels
    _race(
        "Yale, leave one out",
        yale,
        "loo",
        "OpenCV Fisherfaces at 80x61",
        cv2.face.FisherFaceRecognizer_create,
        small,
        np.eye(165, dtype=bool),
    )
    with tempfile.TemporaryDirectory() as folder:
        name = "eigenfaces train"
        timings = race(
            {name: lambda: peak_of_command("train", fashion(), "--out", Path(folder) / "model")},
            rounds=1,
        )
    show_race(
        "auto on 60,000 Fashion-MNIST images",
        timings,
        peak_MB={name: f"{timings[name].value:,.0f}"},
    )
