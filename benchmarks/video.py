"""`identify` on a clip, beside an OpenCV script that finds faces by Haar and names them by LBPH."""

import json
import tempfile
from pathlib import Path

import cv2

from benchmarks.data import public
from benchmarks.measure import MAIN, PEAK_REPORT, command, peak_of_command, python, race, show_race

_COMMON = """
import pathlib, sys
import cv2, numpy as np
cascade = cv2.CascadeClassifier(cv2.data.haarcascades + "haarcascade_frontalface_default.xml")
model = cv2.face.LBPHFaceRecognizer_create()
def faces(grey):
    boxes = sorted(cascade.detectMultiScale(grey, 1.1, minSize=(60, 60)), key=lambda box: -box[2])
    return [cv2.resize(grey[y : y + h, x : x + w], (96, 96)) for x, y, w, h in boxes]
"""
_TRAIN = f"""{_COMMON}
paths = sorted(pathlib.Path(sys.argv[1]).glob("*/0[1-5].jpg"))
found = [(faces(cv2.imread(str(path), 0)), int(path.parent.name[1:])) for path in paths]
model.train([own[0] for own, _ in found if own], np.array([who for own, who in found if own]))
model.write(sys.argv[2])
"""
_NAME = f"""{_COMMON}
model.read(sys.argv[1])
clip, number = cv2.VideoCapture(sys.argv[2]), 0
while (frame := clip.read()[1]) is not None:
    for face in faces(cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY)):
        print(number, f"s{{model.predict(face)[0]:02}}")
    number += 1
"""


def _write_clip(path, count):
    """The last ten photos of each person in turn, at 25 frames a second. Returns who is in each."""
    photos = [
        public(f"georgia-tech/s{person:02}/{shot:02}.jpg")
        for person in range(1, 16)
        for shot in range(6, 16)
    ]
    shown = [photos[number * len(photos) // count] for number in range(count)]
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter_fourcc(*"mp4v"), 25, (640, 480))
    for photo in shown:
        writer.write(cv2.resize(cv2.imread(str(photo)), (640, 480)))
    writer.release()
    return [photo.parent.name for photo in shown]


def run():
    with tempfile.TemporaryDirectory() as name:
        clip, longer, ours, theirs = (Path(name) / own for own in ("a.mp4", "b.mp4", "m", "m.yml"))
        people, source = _write_clip(clip, 500), public("georgia-tech")
        later = ("--exclude=0[6-9].jpg", "--exclude=1?.jpg")
        command("train", source, *later, "--crop-faces", "--align", "--out", ours)
        python(_TRAIN, source, theirs)
        timings = race(
            {
                "eigenfaces identify": lambda: python(
                    PEAK_REPORT + MAIN, "identify", ours, clip, "--json"
                ),
                "OpenCV Haar and LBPH script": lambda: python(_NAME, theirs, clip),
            },
            rounds=2,
            patience=25,
        )
        _write_clip(longer, 1500)
        peak_of_longer = peak_of_command("identify", ours, longer)
    (own_name, own), (peer_name, peer) = timings.items()
    results = json.JSONDecoder().raw_decode(own.value)[0]["results"]
    named = {
        own_name: {(round(25 * found["time"]), found["label"]) for found in results},
        peer_name: {(int(line.split()[0]), line.split()[1]) for line in peer.value.splitlines()},
    }
    right = {rival: str(len(pairs & set(enumerate(people)))) for rival, pairs in named.items()}
    peaks = f"{int(own.value.split()[-1]) / 1e6:.0f}; {peak_of_longer:.0f} at 1,500 frames"
    title = "Whole command: a clip of 500 frames at 640x480"
    show_race(title, timings, frames_named_rightly=right, MB={own_name: peaks})
