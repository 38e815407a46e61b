"""What makes a model of many references quick to open gives the same answers."""

from zipfile import ZipFile

import numpy as np
import pytest

from eigenfaces import load_model, save_model, train
from eigenfaces.recognition.matchers import fusion, mirrored
from eigenfaces.support.inverse import positive_inverse

pytestmark = pytest.mark.usefixtures("quick_learning")


def test_a_large_inverse_in_float32_is_that_of_lapack():
    rows = np.random.default_rng(0).normal(size=(300, 701)) / np.arange(1, 702) ** 0.5
    matrix = rows.T @ rows + 0.1 * np.eye(701)
    found = positive_inverse(matrix.astype(np.float32))
    assert found.dtype == np.float32
    assert np.abs(found - np.linalg.inv(matrix)).max() <= 2e-3


def distances(model, probes):
    return np.array([[one.distance for one in own.candidates] for own in model.identify(probes)])


@pytest.mark.parametrize("method", ["fusion", "combined"])
def test_saved_norms_spare_the_whitening_and_follow_every_change(
    make_people, monkeypatch, tmp_path, method
):
    monkeypatch.setattr(mirrored, "_REFERENCES_WORTH_SAVING_NORMS", 12)
    model = train(make_people(), method, closed_set=True)
    probes, path = make_people(2, 1, seed=1), tmp_path / "m"
    for change in (lambda own: own.rename("p0-0", "z"), lambda own: own.forget("p0-1")):
        save_model(model, path)
        loaded = load_model(path)
        matcher = loaded.recognizer.matcher
        assert all("_norms" in vars(one) for one in getattr(matcher, "_matchers", [matcher]))
        assert distances(loaded, probes) == pytest.approx(distances(model, probes), abs=1e-5)
        model = change(model)
        assert distances(change(loaded), probes) == pytest.approx(
            distances(model, probes), abs=1e-5
        )
    save_model(model.forget("z"), path)
    with ZipFile(path) as archive:
        assert not any(name.startswith("matcher/") for name in archive.namelist())


def test_a_saved_whitening_is_not_learned_again(make_people, monkeypatch, tmp_path):
    monkeypatch.setattr(mirrored, "_REFERENCES_WORTH_SAVING_NORMS", 1)
    monkeypatch.setattr(fusion, "_REFERENCES_WORTH_SAVING_A_COSINE", 1)
    monkeypatch.setattr(fusion, "_WOODBURY_SHARE", 0)
    model, probes = train(make_people(), "fusion", closed_set=True), make_people(2, 1, seed=1)
    save_model(model, tmp_path / "m")
    monkeypatch.setattr(fusion.Fusion, "learn_cosine", pytest.fail)
    loaded = load_model(tmp_path / "m")
    assert distances(loaded, probes) == pytest.approx(distances(model, probes), abs=1e-4)
