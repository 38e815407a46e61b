"""Models saved in format 3, with the answers that they gave then. Never regenerate them."""

import json
from pathlib import Path

import numpy as np
import pytest
from sklearn.datasets import load_iris
from sklearn.decomposition import PCA

import eigenfaces

FOLDER = Path(__file__).with_name("format-3")
ANSWERS = json.loads((FOLDER / "answers.json").read_text())


@pytest.fixture(scope="module")
def probes():
    return eigenfaces.load("lfw-subset").pixels[90:92, 4:20, 4:20]


def test_a_model_of_shape_and_texture_draws_and_projects_as_it_did(probes):
    model = eigenfaces.load_model(FOLDER / "warp.model")
    assert np.allclose(
        np.diag(model.render([[2, -1, 1]]).pixels[0]), ANSWERS["diagonal"], atol=1e-3
    )
    assert np.allclose(model.project(probes), ANSWERS["scores"], atol=0.1)


def test_a_shape_free_model_answers_as_it_did(probes):
    model = eigenfaces.load_model(FOLDER / "shape-free.model")
    assert model.predict(probes).tolist() == ANSWERS["predicted"]
    distances = [[near.distance for near in one.candidates] for one in model.identify(probes)]
    # Builds of OpenCV round differently.
    assert np.allclose(distances, ANSWERS["distances"], rtol=0.08)


def test_a_model_of_a_table_projects_as_scikit_learn_does():
    values = load_iris().data
    standard = (values - values.mean(axis=0)) / values.std(axis=0, ddof=1)
    model = eigenfaces.load_model(FOLDER / "table.model")
    assert model.columns == ("sepal length", "sepal width", "petal length", "petal width")
    assert np.allclose(model.project(values), PCA(2).fit_transform(standard))


def test_a_model_of_fisher_vectors_answers_as_it_did(probes):
    model = eigenfaces.load_model(FOLDER / "fisher-vectors.model")
    expected = ANSWERS["fisher-vectors"]
    distances = [[near.distance for near in one.candidates] for one in model.identify(probes)]
    assert np.allclose(distances, expected["distances"], atol=2e-3)
    assert model.verify(*probes[:, None]).distance == pytest.approx(expected["pair"], abs=2e-3)
    # The same description as then, and not merely one as far from the references.
    enrolled = eigenfaces.load("lfw-subset").pixels[:1, 4:20, 4:20]
    assert model.identify(enrolled)[0].candidates[0].distance < 2e-3
