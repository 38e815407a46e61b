import io
import json
import zipfile

import numpy as np
import pytest
from numpy.lib import format as npy

import eigenfaces
from eigenfaces import EigenfacesError, load_model, save_model
from eigenfaces.recognition.recipe import METHODS


@pytest.fixture
def saved(tmp_path, make_people):
    model = eigenfaces.train(make_people(10, 3), "eigenfaces", 3, false_accept=0.2)
    save_model(model, tmp_path / "model")
    return tmp_path / "model"


def rewrite(path, name, change):
    with zipfile.ZipFile(path) as archive:
        members = {member: archive.read(member) for member in archive.namelist()}
    with zipfile.ZipFile(path, "w") as archive:
        for member, data in {**members, name: change(members[name])}.items():
            archive.writestr(member, data)


def npy_bytes(array):
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


@pytest.mark.parametrize("method", ["kernel-pca", "svm"])
def test_a_method_that_is_no_plain_arrays_says_so(run, faces, tmp_path, method):
    assert (
        "plain arrays"
        in run("train", faces, "--method", method, "--out", tmp_path / "m", status=1).err
    )
    with pytest.raises(EigenfacesError, match="plain arrays"):
        save_model(eigenfaces.train(faces, method), tmp_path / "m")
    assert [path.name for path in tmp_path.iterdir()] == ["faces"]


@pytest.mark.usefixtures("quick_learning")
@pytest.mark.parametrize("method", sorted({*METHODS} - {"kernel-pca", "svm"}))
def test_a_saved_model_answers_as_before_and_two_runs_give_the_same_bytes(faces, tmp_path, method):
    two_people = eigenfaces.load(faces)[:8]
    models = [eigenfaces.train(two_people, method) for _ in "ab"]
    for name, model in zip("ab", models, strict=True):
        save_model(model, tmp_path / name)
    loaded = load_model(tmp_path / "a")
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()
    assert str(tmp_path).encode() not in (tmp_path / "a").read_bytes()
    assert loaded.summary() == models[0].summary()
    assert [found.candidates[1].distance for found in loaded.identify(faces)] == pytest.approx(
        [found.candidates[1].distance for found in models[0].identify(faces)]
    )


def test_only_its_owner_may_read_a_model(saved, run):
    assert saved.stat().st_mode & 0o777 == 0o600
    saved.chmod(0o644)
    run("rename", saved, "p0-0", "Ada")
    assert saved.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("standardize", [False, True])
def test_components_that_are_quick_to_find_again_are_not_stored(tmp_path, standardize):
    pixels = np.random.default_rng(0).integers(0, 256, (120, 100, 100), np.uint8)
    source = pixels, np.arange(120) % 4
    model = eigenfaces.train(source, "2dpca", standardize=standardize, closed_set=True)
    save_model(model, tmp_path / "model")
    assert (tmp_path / "model").stat().st_size < 2 * pixels.nbytes
    assert np.allclose(load_model(tmp_path / "model").project(pixels), model.project(pixels))


def test_a_file_cut_in_half_is_damaged(saved):
    saved.write_bytes(saved.read_bytes()[: saved.stat().st_size // 2])
    with pytest.raises(EigenfacesError, match="is damaged"):
        load_model(saved)


def test_a_newer_format_asks_for_an_upgrade(saved):
    rewrite(saved, "manifest.json", lambda data: data.replace(b'"format": 4', b'"format": 5'))
    with pytest.raises(EigenfacesError, match=r"format 5, which is newer.*Upgrade"):
        load_model(saved)


def test_only_settings_that_are_not_the_default_are_saved(saved):
    with zipfile.ZipFile(saved) as archive:
        recipe = json.loads(archive.read("manifest.json"))["recognizer"]["recipe"]
    assert recipe == {"method": "eigenfaces", "components": 3}


@pytest.mark.parametrize(
    ("recipe", "novelty"),
    [(b'"method": "new"', "method new"), (b'"method": "eigenfaces", "new": 1', "setting new")],
)
def test_a_newer_method_or_setting_asks_for_an_upgrade(saved, recipe, novelty):
    rewrite(saved, "manifest.json", lambda data: data.replace(b'"method": "eigenfaces"', recipe))
    with pytest.raises(EigenfacesError, match=f"uses the {novelty}.*Upgrade"):
        load_model(saved)


def test_a_header_that_claims_too_much(saved):
    header = io.BytesIO()
    npy.write_array_header_1_0(header, {"descr": "<f8", "fortran_order": False, "shape": (10**12,)})
    rewrite(saved, "space/mean.npy", lambda _: header.getvalue())
    with pytest.raises(EigenfacesError, match="claims 8,000,000,000,000 bytes"):
        load_model(saved)


@pytest.mark.parametrize("array", [np.array([print], object), np.ones(7), np.full(480, np.nan)])
@pytest.mark.parametrize("member", ["space/mean.npy", "embedding/mean.npy", "references.npy"])
def test_a_pickle_or_an_array_that_does_not_fit(saved, member, array):
    rewrite(saved, member, lambda _: npy_bytes(array))
    with pytest.raises(EigenfacesError, match="is damaged"):
        load_model(saved)


@pytest.mark.parametrize(
    ("part", "key", "value"),
    [
        ("preparation", "width", 21),
        ("recognizer", "labels", ["a"]),
        ("threshold", "distance", "far"),
        ("space", "total_variance", 0),
    ],
)
def test_a_manifest_that_does_not_fit(saved, part, key, value):
    def change(data):
        manifest = json.loads(data)
        manifest[part][key] = value
        return json.dumps(manifest)

    rewrite(saved, "manifest.json", change)
    with pytest.raises(EigenfacesError, match="is damaged"):
        load_model(saved)


def test_any_damage_is_noticed_or_harmless(saved, damaged_copies):
    expected, refused = load_model(saved), 0
    for data in damaged_copies(saved.read_bytes(), 200):
        saved.write_bytes(data)
        try:
            model = load_model(saved)
        except EigenfacesError:
            refused += 1
        else:
            assert model.summary() == expected.summary()
            assert np.array_equal(model.space.components, expected.space.components)
    assert refused > 150
