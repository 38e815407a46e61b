from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from skimage.metrics import peak_signal_noise_ratio as psnr

import eigenfaces
from eigenfaces import EigenfacesError, EigenfacesWarning, ImageSet, transform

CHANGES = [{"between": ("p0", "p1")}, {"caricature": True}, {"component": 2}]


@pytest.mark.parametrize("change", CHANGES, ids=lambda change: next(iter(change)))
def test_an_amount_of_zero_gives_the_image(bent_faces, change):
    faces = bent_faces(8, color=True)
    assert np.array_equal(transform(faces, 0, **change).images.pixels, faces.pixels)


@pytest.mark.parametrize(
    ("part", "bent_by", "darkened_by"), [("both", 3, 30), ("shape", 3, 0), ("texture", 0, 30)]
)
def test_a_known_difference_is_carried_over(bend, part, bent_by, darkened_by, no_warnings):
    def face(own, bent_by=0, darkened_by=0):
        return bend(own + np.array([0, bent_by, 0, 0]))[0] // 2 + (80 - darkened_by)

    people = np.random.default_rng(0).uniform(-2, 2, (8, 4))
    pixels = [face(own, *change) for change in ((0, 0), (2, 20)) for own in people]
    faces = ImageSet.from_array(np.array(pixels), ["before"] * 8 + ["after"] * 8)
    made = transform(faces, 1.5, between=("before", "after"), part=part, only="*#0")
    truth = face(people[0], bent_by, darkened_by)
    assert psnr(truth, made.images.pixels[0]) > max(32, psnr(truth, pixels[0]) + 6)


def test_a_caricature_goes_on_and_an_anti_face_goes_back(bend):
    waves = np.vstack([2 * np.eye(4), -2 * np.eye(4)])
    faces = np.array([bend(wave)[0] for wave in waves])
    anti, mean, more = transform(faces, [-2, -1, 1], caricature=True, only="*#0").images.pixels
    assert psnr(eigenfaces.average(faces).images.pixels[0], mean + 0.01, data_range=255) > 40
    for picture, times in ((anti, -1), (more, 2)):
        truth = bend(times * waves[0])[0]
        assert psnr(truth, picture) > psnr(truth, faces[0]) + 4


def test_a_component_is_that_of_a_fit_and_moves_in_standard_deviations(bend):
    amounts = np.linspace(-3, 3, 21)
    faces = np.array([bend([amount, 0, 0, 0])[0] for amount in amounts])
    direction = np.sign(eigenfaces.fit(faces, 1, warp=True).project(faces[-1:])[0, 0])
    made = transform(faces, 1.5, component=1, only="*#10").images.pixels[0]
    tried = np.arange(-5, 5, 0.1)
    nearest = max(tried, key=lambda amount: psnr(bend([amount, 0, 0, 0])[0], made))
    assert nearest == pytest.approx(1.5 * direction * amounts.std(ddof=1), abs=0.4)


def test_a_fold_is_named_with_its_amount(bent_faces):
    with pytest.warns(EigenfacesWarning, match=r"folds over itself in image#0 at 20, which"):
        transform(bent_faces(), [1.5, 20], caricature=True, only="*#0")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "just one of"),
        ({"caricature": True, "component": 1}, "just one of"),
        ({"between": "p0"}, "`between=` must be a list"),
        ({"between": ["p0"]}, "a pair"),
        ({"component": 0}, "from 1"),
        ({"component": 30}, "no component 30"),
        ({"caricature": True, "part": "colour"}, "one of shape, texture, both"),
        ({"caricature": True, "only": "nobody"}, "matches no image"),
        ({"caricature": True, "only": ["*#0", "nobody"]}, "nobody matches no image"),
        ({"caricature": True, "only": 0}, "must be text or a list; got 0"),
        ({"caricature": True, "only": [1]}, r"must be text or a list; got \[1\]"),
        ({"caricature": True, "amounts": [np.nan]}, "NaN|an amount is"),
    ],
)
def test_bad_requests_are_named(bent_faces, options, message):
    with pytest.raises(EigenfacesError, match=message):
        transform(bent_faces(8), **{"amounts": 1, **options})


def test_the_command_names_each_file_by_its_amount(run, bent_faces, write_images, tmp_path):
    source, out = write_images(tmp_path / "faces", bent_faces(8)), tmp_path / "out"
    line = ("--from", "p0", "--to", "p1", "--amount", "-0.5,0", "--only", "p2/2.png", "--json")
    results = run("transform", source, *line, "--out", out).json["results"]
    assert [(own["name"], own["amount"], Path(own["file"])) for own in results] == [
        ("p2/2.png", -0.5, out / "p2/2_-50.png"),
        ("p2/2.png", 0, out / "p2/2_0.png"),
    ]
    assert np.array_equal(Image.open(out / "p2/2_0.png"), bent_faces(8).pixels[2])


def test_the_contact_sheet_has_each_amount_under_its_name(marked_faces):
    faces = eigenfaces.load(marked_faces, landmarks=marked_faces, size="32x32")[:8]
    made = transform(faces, [-1, 0.5], caricature=True, only="7.png")
    (axes,) = eigenfaces.gallery.plot_stimuli(made).axes
    assert [text.get_text() for text in axes.texts[1:]] == ["7\n-1", "7\n0.5"]


def test_rounding_errors_in_the_amounts_reach_no_name(bent_faces):
    made = transform(bent_faces(8), np.arange(-0.3, 0.1, 0.1)[2:4], caricature=True, only="*#0")
    assert made.images.names == ("image#0_-10", "image#0_0")
    assert [own["amount"] for own in made.records] == [-0.1, 0]


def test_too_few_images_for_a_component_are_named(bent_faces):
    with pytest.raises(EigenfacesError, match="takes 5 images or more; got 4"):
        transform(bent_faces()[:4], 1, component=1)


@pytest.mark.parametrize(
    ("line", "message"),
    [((), "just one of --from A with --to B, --caricature and"), (("--to", "p1"), "give both")],
)
def test_the_command_asks_for_one_whole_change(run, faces, tmp_path, line, message):
    assert message in run("transform", faces, *line, "--amount", 1, "--out", tmp_path, status=1).err
