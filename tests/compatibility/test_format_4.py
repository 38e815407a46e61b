"""Models saved in format 4, with the answers that they gave then. Never regenerate them."""

import json
from pathlib import Path

import numpy as np
import pytest

import eigenfaces

FOLDER = Path(__file__).with_name("format-4")
ANSWERS = json.loads((FOLDER / "answers.json").read_text())


@pytest.mark.filterwarnings("ignore::eigenfaces.EigenfacesWarning")
@pytest.mark.parametrize("name", ANSWERS)
def test_a_format_4_model_answers_as_it_did_and_can_learn_again(name, digits):
    model, expected = eigenfaces.load_model(FOLDER / f"{name}.model"), ANSWERS[name]
    faces = eigenfaces.load("lfw-subset").to_8_bit()
    probes = 16 - digits.pixels[50:53] if name == "ink" else faces[[0, 50, 51]]
    found = model.identify(probes)
    assert [[one.label, one.verdict] for one in found] == expected["verdicts"]
    distances = [[near.distance for near in one.candidates] for one in found]
    assert np.allclose(distances, expected["distances"], rtol=1e-2, atol=2e-3)
    assert model.verify(probes[1:2], probes[2:3]).distance == pytest.approx(
        expected["pair"], rel=1e-2
    )
    assert model.forget(number=1).space.n_samples == model.space.n_samples - 1
