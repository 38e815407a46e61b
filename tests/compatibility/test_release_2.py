"""Models made by commit 5135bc0, with their answers then. Never regenerate them."""

import json
from pathlib import Path

import numpy as np
import pytest
from skimage.data import astronaut

import eigenfaces

FOLDER = Path(__file__).with_name("release-2")
ANSWERS = json.loads((FOLDER / "answers.json").read_text())
with np.load(FOLDER / "images.npz") as saved:
    PROBES = saved["probes"]


def check_answers(model, name):
    then, found = ANSWERS["models"][name], model.identify(PROBES)
    assert [[one.label, one.verdict] for one in found] == then["verdicts"]
    distances = [[candidate.distance for candidate in one.candidates] for one in found]
    assert np.allclose(distances, then["distances"], rtol=5e-3, atol=5e-3)
    pair = model.verify(PROBES[:1], PROBES[1:2])
    assert pair.same == then["pair"][0]
    assert pair.distance == pytest.approx(then["pair"][1], rel=5e-3)


def test_a_model_saved_after_enrolling_keeps_its_verdicts():
    check_answers(eigenfaces.load_model(FOLDER / "enrolled.model"), "enrolled")


def test_a_model_that_finds_faces_still_finds_them():
    corners = ((0, 100), (10, 110), (5, 90))
    photos = np.array([astronaut()[top : top + 240, left : left + 240] for top, left in corners])
    faces = eigenfaces.load_model(FOLDER / "cropped.model").prepare(photos)
    then = [[122.028, 116.086, 95.539], [110.684, 105.638, 95.064], [132.773, 110.354, 99.281]]
    # That version broke the ties in the cascade by rounding, which moves a face by a pixel.
    assert np.allclose([placement[:3] for placement in faces.placements], then, atol=1.2)
