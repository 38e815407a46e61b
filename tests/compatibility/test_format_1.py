"""Models saved in format 1, with the answers that they gave then. Never regenerate them."""

import json
from pathlib import Path

import numpy as np
import pytest

import eigenfaces

FOLDER = Path(__file__).with_name("format-1")
ANSWERS = json.loads((FOLDER / "answers.json").read_text())


@pytest.mark.parametrize("name", ANSWERS)
def test_a_format_1_model_opens_whole_and_answers_as_it_did(name):
    model, expected, probes = (
        eigenfaces.load_model(FOLDER / name),
        ANSWERS[name],
        FOLDER / "probes.npz",
    )
    summary = json.loads(json.dumps(model.summary()))
    limits = expected["summary"].get("threshold") or {}
    for key, value in expected["summary"].items():
        assert key == "threshold" or summary[key] == value
    for key in limits.keys() & {"false_accept", "distance", "pair_distance", "face_limits"}:
        assert summary["threshold"][key] == limits[key]
    assert np.allclose(model.project(probes), expected["scores"], rtol=1e-6)
    assert model.quality(probes, [1]).cases.tolist() == expected["cases"]
    if model.recognizer is not None:
        found = model.identify(probes)
        # With no threshold, that version called the nearest class known.
        verdicts = [[label, said if limits else "nearest"] for label, said in expected["verdicts"]]
        assert [[one.label, one.verdict] for one in found] == verdicts
        distances = [[candidate.distance for candidate in one.candidates] for one in found]
        assert np.allclose(distances, expected["distances"], rtol=2e-3, atol=2e-3)


def test_an_older_model_with_no_threshold_verifies_as_before(make_people):
    people = make_people()
    assert eigenfaces.load_model(FOLDER / "pixels.model").verify(people[0], people[1]).same is None


def test_an_older_model_forgets_only_whom_it_was_not_trained_on(make_people):
    model = eigenfaces.load_model(FOLDER / "fisherfaces.model")
    with pytest.raises(eigenfaces.EigenfacesError, match="Train it again"):
        model.forget("p0-0")
    with pytest.raises(eigenfaces.EigenfacesError, match="Train it again"):
        model.forget(number=2)
    later = model.enroll(make_people(1, seed=7), "Ada").forget("Ada")
    assert np.array_equal(later.recognizer.references, model.recognizer.references)


def test_an_older_model_whose_threshold_cannot_be_set_anew_says_nearest(make_people):
    with pytest.warns(eigenfaces.EigenfacesWarning, match="lost its threshold"):
        model = eigenfaces.load_model(FOLDER / "calibrated.model").enroll(make_people(1, seed=7))
    assert {one.verdict for one in model.identify(FOLDER / "probes.npz")} == {"nearest"}
    assert model.calibrate(make_people(30, 1, seed=8)).threshold.impostors == 30
