"""A model is a function of its references, so nothing is left of what it forgets."""

import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from eigenfaces import EigenfacesError, LoadOptions, load, load_model, save_model, train
from eigenfaces.model.enrolment import renamed
from eigenfaces.recognition.methods import METHODS

pytestmark = [
    pytest.mark.filterwarnings("ignore::eigenfaces.EigenfacesWarning"),
    pytest.mark.usefixtures("quick_learning"),
]
SAVED = [name for name, method in METHODS.items() if method.is_saved and name != "auto"]


@pytest.fixture
def parts(tmp_path):
    """What a model's file holds, byte for byte."""

    def read(model):
        save_model(model, tmp_path / "parts")
        with zipfile.ZipFile(tmp_path / "parts") as archive:
            return {name: archive.read(name) for name in archive.namelist()}

    return read


def reopened(model, path):
    save_model(model, path)
    return load_model(path)


@pytest.mark.parametrize("method", SAVED)
def test_the_file_is_that_of_a_model_that_never_saw_them(make_people, parts, tmp_path, method):
    people = make_people(3, 3)
    model = reopened(train(people, method, closed_set=True, crop_faces=False), tmp_path / "model")
    forgetful = model.rename("p0-1", "Ada").forget("Ada").forget(image="image#8")
    never = train(people[[0, 1, 2, 6, 7]], method, closed_set=True, crop_faces=False)
    assert parts(forgetful) == parts(never)


@pytest.mark.parametrize("settings", [{}, {"n_components": 4}, {"variance": 0.8}])
@pytest.mark.parametrize("method", ["eigenfaces", "strokes", "lbph"])
def test_settings_and_thresholds_are_learned_again(make_people, parts, tmp_path, method, settings):
    people, settings = make_people(6, 3), {**settings, "standardize": True, "crop_faces": False}
    model = reopened(train(people[:12], method, **settings), tmp_path / "model")
    changed = model.enroll(people[12:]).forget("p0-0")
    assert parts(changed) == parts(train(people[3:], method, **settings))


@pytest.mark.release
def test_the_aligner_is_learned_again(make_people, parts, tmp_path):
    people, options = make_people(6), LoadOptions(box="2,2,16,20", align=True)
    model = reopened(train(people[:22], "pixels", options=options), tmp_path / "model")
    changed = model.enroll(people[22:]).forget("p0-0")
    assert parts(changed) == parts(train(people[4:], "pixels", options=options))


def test_an_aligner_from_elsewhere_cannot_forget(make_people):
    aligned = load_model(Path(__file__).parents[1] / "compatibility/format-4/aligned.model")
    model = train(aligned.prepare(make_people()), "pixels", closed_set=True)
    with pytest.raises(EigenfacesError, match="cannot learn again"):
        model.forget("p0-0")


def test_a_model_does_not_change_with_the_callers_array(make_people):
    pixels = make_people().pixels.copy()
    model = train((pixels, make_people().labels), "pixels")
    pixels[:] = 0
    assert np.array_equal(
        model.forget("p0-0").recognizer.references[:, 0], make_people().matrix[4:]
    )


def test_no_name_of_theirs_is_left(run, make_people, tmp_path):
    people = make_people(3, 2)
    labels = ("Ada Lee",) * 2 + people.labels[2:]
    names = ("Ada Lee/ada_lee1.jpg", "AdaLee-beach.jpg", *people.names[2:])
    model = tmp_path / "model"
    save_model(train(replace(people, labels=labels, names=names), "eigenfaces"), model)
    run("rename", model, "Ada Lee", "Grace")
    with zipfile.ZipFile(model) as archive:
        assert b"ada" not in archive.read("manifest.json").lower()
    run("forget", model, "Grace")
    assert b"Grace" not in model.read_bytes()
    assert load(people[:2]).pixels[0].tobytes() not in model.read_bytes()
    assert [path.name for path in tmp_path.iterdir()] == ["model"]


@pytest.mark.parametrize(
    ("name", "old", "expected"),
    [
        ("s1/s10.pgm", "s1", "X/s10.pgm"),
        ("1/1.pgm", "1", "X/1.pgm"),
        ("al/tall.png", "al", "X/tall.png"),
        ("image#1", "1", "image#1"),
        ("?/1.png", "?", "X/1.png"),
    ],
)
def test_only_the_label_in_a_name_is_renamed(name, old, expected):
    assert renamed(name, old, "X") == expected


def test_the_last_person_and_a_stranger_cannot_be_forgotten(make_people):
    model = train(make_people(1), "pixels")
    with pytest.raises(EigenfacesError, match="'nobody' is not enrolled"):
        model.forget("nobody")
    with pytest.raises(EigenfacesError, match="Delete the model file"):
        model.forget("p0-0")
