from dataclasses import replace

import numpy as np
import pytest

import eigenfaces
from eigenfaces import EigenfacesError, EigenfacesWarning, LoadOptions, train
from eigenfaces.recognition.recipe import METHODS


@pytest.mark.usefixtures("quick_learning")
@pytest.mark.parametrize("method", METHODS)
def test_a_photo_that_is_there_already_is_skipped_or_under_another_name_refused(
    make_people, method
):
    people = make_people()
    new = train(people[1:6], method, closed_set=True)
    older = replace(new, references=None, recognizer=replace(new.recognizer, fingerprints=None))
    for model in (new, older):
        with pytest.warns(EigenfacesWarning, match="skipped 2 images already enrolled"):
            assert model.enroll(people[[0, 0, 1]]).recognizer.names[5:] == ("image#0",)
        with pytest.raises(EigenfacesError, match="the same photo is there as 'p0-1'"):
            model.enroll(people[4], "someone else")


def test_a_repeat_is_told_by_its_pixels_and_not_by_its_point(make_people, tmp_path):
    people = make_people()
    eigenfaces.save_model(train(people, "eigenfaces", 5), tmp_path / "model")
    model = eigenfaces.load_model(tmp_path / "model")
    moved = replace(model.recognizer, references=model.recognizer.references * 1.1)
    with pytest.warns(EigenfacesWarning, match="already enrolled"):
        replace(model, recognizer=moved).enroll(people[3])
    retouched = people.pixels[3:4].copy()
    retouched[0, 0, 0] ^= 1
    assert len(model.enroll(retouched, "p0-0").recognizer.labels) == 17
    assert len(model.forget(image="image#3").enroll(people[3]).recognizer.labels) == 16


def test_a_repeat_is_told_however_the_aligner_rounds(make_people):
    people = make_people(6)
    model = train(people, "pixels", options=LoadOptions(box="2,2,16,20", align=True))
    framing = model.preparation.framing
    aligner = replace(framing.aligner, weights=framing.aligner.weights * 1.1)
    preparation = replace(model.preparation, framing=replace(framing, aligner=aligner))
    recognizer = replace(model.recognizer, preparation=preparation)
    with pytest.warns(EigenfacesWarning, match="skipped 24 images already enrolled"):
        replace(model, preparation=preparation, recognizer=recognizer).enroll(people)


def test_one_reference_is_listed_forgotten_and_a_label_renamed(run, faces, tmp_path):
    run("train", faces, "--method", "pixels", "--closed-set", "--out", model := tmp_path / "m")
    run("forget", model, "--image", "p0-1/5.png")
    run("rename", model, "p0-1", "Ada")
    listed = run("info", model, "--references", "--json").json["references"]
    assert [own["name"] for own in listed if own["label"] == "Ada"] == [
        "Ada/4.png",
        "Ada/6.png",
        "Ada/7.png",
    ]
    assert b"p0-1" not in model.read_bytes()
    assert "Ada (nearest)" in run("identify", model, faces / "p0-1/5.png").out
    assert "enrolled already" in run("rename", model, "Ada", "p0-2", status=1).err
    assert "no reference is called" in run("forget", model, "--image", "x.png", status=1).err
    assert "say what to forget" in run("forget", model, status=1).err


def test_a_name_that_two_people_have_needs_the_label(make_people):
    model = train(replace(make_people(), names=("1.png", "2.png", "3.png", "4.png") * 4), "pixels")
    with pytest.raises(EigenfacesError, match="Give the label too"):
        model.forget(image="1.png")
    assert model.forget("p0-2", "1.png").summary()["classes"] == {
        "p0-0": 4,
        "p0-1": 4,
        "p0-2": 3,
        "p0-3": 4,
    }


def test_a_name_that_one_person_has_twice_is_refused_and_listed(run, make_people, tmp_path):
    twice = replace(make_people(2, 2), names=("photo.pgm", "photo.pgm", "a.pgm", "b.pgm"))
    eigenfaces.save_model(train(twice, "pixels"), model := tmp_path / "model")
    message = run("forget", model, "--image", "photo.pgm", status=1).err
    assert "number 1 (photo.pgm of p0-0), number 2 (photo.pgm of p0-0)" in message
    assert "is not among" in run("forget", model, "p0-1", "--number", 2, status=1).err
    run("forget", model, "--image", "photo.pgm", "--number", 2)
    assert np.array_equal(
        eigenfaces.load_model(model).recognizer.references[:, 0], twice.matrix[[0, 2, 3]]
    )


def test_identify_gives_the_distance_from_face_space(make_people):
    model, probe = train(make_people(), "pixels", 2), make_people(seed=1)[0]
    centred = probe.matrix[0] - make_people().matrix.mean(axis=0)
    expected = np.sqrt(centred @ centred - np.sum((model.space.components @ centred) ** 2))
    assert model.identify(probe)[0].face_space_distance == pytest.approx(expected)


@pytest.mark.filterwarnings("ignore::eigenfaces.EigenfacesWarning")
def test_strangers_are_read_with_the_reading_options(make_people, tmp_path):
    for name, people in (("a", make_people()), ("b", make_people(30, 1, seed=1))):
        np.savez(tmp_path / name, mine=people.matrix, other=people.matrix, labels=people.labels)
    options = LoadOptions(variable="mine", shape="20x24")
    model = train(tmp_path / "a.npz", "pixels", strangers=tmp_path / "b.npz", options=options)
    assert model.threshold.impostors == 30


def test_threads_are_used_where_blas_cannot_be_seen(monkeypatch):
    from eigenfaces.support import parallel

    monkeypatch.setattr(parallel._blas(), "lib_controllers", [])
    monkeypatch.setattr("os.cpu_count", lambda: 6)
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    assert (
        parallel.thread_count(),
        parallel.map_threads(lambda _: parallel.thread_count(), [0, 1]),
    ) == (6, [1, 1])
