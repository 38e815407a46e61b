"""`outliers` keeps its rate or says that it cannot, and holds no face's tone against it."""

from dataclasses import replace

import numpy as np
import pytest

import eigenfaces
from eigenfaces import EigenfacesWarning, find_outliers


@pytest.fixture(scope="module")
def faces():
    return eigenfaces.load("lfw-subset")


def test_a_clean_set_gets_no_more_flags_than_the_rate(faces, no_warnings):
    assert [find_outliers(faces, false_alarm=at).is_outlier.sum() for at in (0.02, 0.1)] == [2, 10]


def test_a_rate_that_takes_more_images_is_not_promised(run, faces, tmp_path):
    np.save(tmp_path / "a.npy", np.vstack([faces.pixels, 0 * faces.pixels[:1]]))
    done = run("outliers", tmp_path / "a.npy", "--false-alarm", 0.001)
    assert done.out.startswith("1 of 101 images")
    assert "too few to be sure of a rate of 0.1%" in done.out
    assert "takes 1,000" in done.err


def test_more_gross_faults_than_the_rate_are_all_flagged(faces):
    found = find_outliers(np.vstack([faces.pixels, 0 * faces.pixels[:15]]))
    assert np.flatnonzero(found.is_outlier).tolist() == list(range(100, 115))


@pytest.mark.parametrize("toned", [lambda x: x * 0.4, lambda x: x**2, np.sqrt])
def test_a_darker_or_paler_face_is_no_odder(faces, toned):
    probes = faces[70:]
    both = replace(faces[:60], pixels=np.vstack([probes.pixels, toned(probes.pixels)]))
    plain, changed = find_outliers(both, faces[:70]).is_outlier.reshape(2, 30).sum(axis=1)
    assert changed <= plain + 1


def test_the_darkest_faces_of_london_are_not_the_flagged_ones(public):
    london = eigenfaces.load(public("london"), crop_faces=True)
    darkest = np.argsort(london.pixels[:, 30:70, 25:70].mean(axis=(1, 2)))[:4]
    is_outlier = find_outliers(london).is_outlier
    assert is_outlier.sum() <= 5
    assert is_outlier[darkest].sum() <= 1


def test_a_few_usual_people_set_a_rough_threshold_that_holds_for_others(orl):
    with pytest.warns(EigenfacesWarning, match="11 usual people are too few"):
        found = find_outliers(orl[110:], orl[:110])
    assert found.is_rough
    assert found.is_outlier.mean() <= 0.05


@pytest.mark.filterwarnings("ignore:10 usual people")
def test_the_usual_people_are_not_odd_in_a_heap_without_labels(orl):
    usual = orl[:100][np.arange(100) % 10 < 3]
    assert find_outliers(orl.pixels[:100], usual).is_outlier.mean() <= 0.05
