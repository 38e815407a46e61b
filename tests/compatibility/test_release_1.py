"""Models made by commit fc9d1e6, with their answers then. Never regenerate them."""

import json
from pathlib import Path

import numpy as np
import pytest
from skimage.data import astronaut

import eigenfaces
from eigenfaces import ImageSet, Recipe

FOLDER = Path(__file__).with_name("release-1")
ANSWERS = json.loads((FOLDER / "answers.json").read_text())
with np.load(FOLDER / "images.npz") as saved:
    COLOUR, LABELS = saved["images"], saved["labels"]
GREY, PROBES = COLOUR[..., 1], ANSWERS["probes"]


def images(rows, color):
    return ImageSet.from_array((COLOUR if color else GREY)[rows], LABELS[rows])


def check_answers(model, name):
    then = ANSWERS["models"][name]
    probes = images(PROBES, then["color"])
    found = model.identify(probes)
    # With no threshold, that version called the nearest class known.
    is_open = then["false_accept"] is not None
    verdicts = [[label, said if is_open else "nearest"] for label, said in then["verdicts"]]
    assert [[one.label, one.verdict] for one in found] == verdicts
    distances = [[candidate.distance for candidate in one.candidates] for one in found]
    assert np.allclose(distances, then["distances"], rtol=1e-3)
    pair = model.verify(probes.select(0), probes.select(1))
    assert pair.distance == pytest.approx(then["pair"], rel=1e-3)


# A model of `local` is large, so the one in format-1 serves.
@pytest.mark.parametrize("name", sorted(ANSWERS["models"].keys() - {"local"}))
def test_a_saved_model_answers_as_it_did_and_again_once_saved_anew(name, tmp_path):
    model = eigenfaces.load_model(FOLDER / f"{name}.model")
    check_answers(model, name)
    eigenfaces.save_model(model, tmp_path / "again")
    check_answers(eigenfaces.load_model(tmp_path / "again"), name)


@pytest.mark.filterwarnings("ignore::eigenfaces.EigenfacesWarning")
@pytest.mark.parametrize("name", ANSWERS["models"])
def test_a_method_asked_for_by_name_keeps_its_results(name):
    then = ANSWERS["models"][name]
    training = images(then["rows"], then["color"])
    rate = then["false_accept"]
    model = eigenfaces.train(
        training, Recipe(**then["recipe"]), false_accept=rate, closed_set=not rate
    )
    check_answers(model, name)


def test_a_model_that_crops_faces_still_finds_and_frames_them():
    portrait = astronaut()[10:250, 110:350]
    photos = np.array([portrait, np.uint8(255 * (portrait[:, ::-1] / 255) ** 2)])
    found = eigenfaces.load_model(FOLDER / "cropped.model").identify(ImageSet.from_array(photos))
    assert [one.label for one in found] == ["light", "dark"]
    assert all(one.candidates[0].distance < one.candidates[1].distance / 3 for one in found)
