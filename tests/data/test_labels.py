import json
import unicodedata
from contextlib import suppress

import numpy as np
import pytest

import eigenfaces
from eigenfaces import EigenfacesError, EigenfacesWarning, load

GREY = np.full((8, 6), 100, np.uint8)


@pytest.fixture
def folder_of(tmp_path, write_images):
    def write(*names):
        return write_images(tmp_path / "new", {name: GREY + n for n, name in enumerate(names)})

    return write


@pytest.mark.parametrize("source", ["", "Alan", "Alan/beach.png"])
def test_one_person_s_folder_gives_their_name(folder_of, source):
    assert set(load(folder_of("Alan/beach.png", "Alan/party.png") / source).labels) == {"Alan"}


@pytest.mark.parametrize("source", ["", "known"])
def test_a_folder_of_one_photo_a_person_gives_their_names(folder_of, source):
    images = load(folder_of("known/ada.png", "known/bob.png") / source)
    assert images.labels == ("ada", "bob")
    with pytest.warns(EigenfacesWarning, match="guessed from the file names"):
        eigenfaces.train(images, "pixels")


def test_an_experiment_on_one_class_says_so(folder_of):
    with pytest.warns(EigenfacesWarning, match="only one class"):
        eigenfaces.evaluate(folder_of("1.png", "2.png"), "pixels", "loo")


def test_a_person_a_dot_and_a_photo(folder_of):
    assert load(folder_of("face-1.5.jpg", "face-1.6.jpg", "face-2.5.jpg")).classes == {
        "face-1": 2,
        "face-2": 1,
    }


LABEL_FILES = {
    "spaces.txt": "1.png 7\n2 b.png Ada King\n",
    "label first.csv": "7.0,1.png\nAda King,2 b.png\n",
    "lines.jsonl": '{"file_name": "1.png", "label": 7}\n'
    '{"file_name": "2 b.png", "label": "Ada King"}',
    "mapping.json": json.dumps({"2 b.png": "Ada King", "1.png": 7}),
    "in order.txt": "7.000\nAda King\n",
}


@pytest.mark.parametrize("name", LABEL_FILES)
def test_files_of_labels(folder_of, tmp_path, name):
    (tmp_path / name).write_text(LABEL_FILES[name])
    assert load(folder_of("1.png", "2 b.png"), labels=tmp_path / name).labels == ("7", "Ada King")


@pytest.mark.filterwarnings("ignore::eigenfaces.EigenfacesWarning")
@pytest.mark.parametrize("name", LABEL_FILES)
def test_a_damaged_file_of_labels_gives_labels_or_a_clear_error(
    folder_of, tmp_path, damaged_copies, name
):
    folder, counts = folder_of("1.png", "2 b.png"), set()
    for data in damaged_copies(LABEL_FILES[name].encode()):
        (tmp_path / name).write_bytes(data)
        with suppress(EigenfacesError):
            counts.add(len(load(folder, labels=tmp_path / name).labels))
    assert counts <= {2}


@pytest.mark.parametrize("labels", [[3.0, 1.0], [[3], [1]], np.eye(4)[[3, 1]]])
def test_an_array_of_labels(folder_of, tmp_path, labels):
    np.save(tmp_path / "y.npy", labels)
    assert load(folder_of("1.png", "2.png"), labels=tmp_path / "y.npy").labels == ("3", "1")


def test_hugging_face_metadata_labels_the_images_beside_it(folder_of):
    folder = folder_of("test/1.png", "train/1.png")
    (folder / "test/metadata.csv").write_text("file_name,label\n1.png,ada\n")
    (folder / "train/metadata.jsonl").write_text('{"file_name": "1.png", "label": "bob"}\n')
    assert load(folder).labels == ("ada", "bob")


def test_nan_is_no_label(tmp_path):
    np.savez(tmp_path / "a.npz", images=[GREY, GREY], labels=[1, np.nan])
    (tmp_path / "a.csv").write_text("label,a,b,c,d\n1,1,2,3,4\nnan,1,2,3,4\n")
    for source in (tmp_path / "a.npz", tmp_path / "a.csv", ([GREY, GREY], ["a", None])):
        with pytest.raises(EigenfacesError, match="NaN"):
            load(source)


def test_names_are_compared_in_one_unicode_form(folder_of, tmp_path):
    jose, zoe = (unicodedata.normalize("NFD", name) for name in ("José", "Zoë"))
    folder = folder_of(f"{jose}/1.png", f"{zoe}/1.png")
    assert load(folder, exclude="José*").labels == load(folder, exclude=jose).labels == ("Zoë",)
    (tmp_path / "l.csv").write_text(f"José/1.png,a\n{zoe}/1.png,b\n", "utf-8")
    assert load(folder, labels=tmp_path / "l.csv").labels == ("a", "b")
    faces = np.arange(8, dtype=np.uint8).reshape(2, 2, 2), load(folder).labels
    assert eigenfaces.train(faces, "pixels").forget(jose).recognizer.labels == ("Zoë",)


def test_a_glob_may_have_backslashes(folder_of):
    assert load(folder_of("a/1.png", "a/2.png", "b/1.png"), exclude="a\\1*").names[0] == "a/2.png"


@pytest.mark.parametrize(
    ("form", "classes"),
    [
        ("{}.{}1.39.tiff", "KA, KL"),
        ("{}_{}_7.png", "KA, KL"),
        ("{}01{}.png", "KA01, KL01"),
        ("img-{}-{}.png", "KA, KL"),
    ],
)
def test_names_that_give_one_image_a_class_are_offered_a_pattern(folder_of, form, classes):
    folder = folder_of(*(form.format(who, mood) for who in ("KA", "KL") for mood in ("AN", "HA")))
    with pytest.warns(EigenfacesWarning, match=f"gives the classes {classes}") as caught:
        eigenfaces.inspect(folder)
    pattern = str(caught[0].message).split("'")[1]
    assert load(folder, label_pattern=pattern).classes == dict.fromkeys(classes.split(", "), 2)


@pytest.mark.parametrize(
    ("command", "status"),
    [("inspect", 0), ("train --method pixels --out m", 0), ("evaluate --method pixels", 1)],
)
def test_the_commands_offer_the_pattern_quoted(run, folder_of, monkeypatch, command, status):
    folder = folder_of("KA.AN1.39.tiff", "KA.HA1.29.tiff", "KL.AN1.167.tiff", "KL.HA1.158.tiff")
    monkeypatch.chdir(folder.parent)
    assert "--label-pattern '^([^.]+)'" in run(*command.split(), folder, status=status).err
