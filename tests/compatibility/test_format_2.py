"""Models saved in format 2, with the answers that they gave then. Never regenerate them."""

import json
from pathlib import Path

import numpy as np
import pytest

import eigenfaces

FOLDER = Path(__file__).with_name("format-2")
ANSWERS = json.loads((FOLDER / "answers.json").read_text())


@pytest.mark.parametrize("name", ANSWERS)
def test_a_format_2_model_opens_whole_and_answers_as_it_did(name):
    model, expected = eigenfaces.load_model(FOLDER / name), ANSWERS[name]
    probes = eigenfaces.load("lfw-subset").pixels[90:94]
    summary = json.loads(json.dumps(model.summary()))
    assert {key: summary[key] for key in expected["summary"]} == expected["summary"]
    assert model.predict(probes).tolist() == expected["predicted"]
    distances = [[near.distance for near in one.candidates] for one in model.identify(probes)]
    assert np.allclose(distances, expected["distances"], rtol=5e-3, atol=5e-3)
