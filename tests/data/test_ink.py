"""A model of ink brings each new mark to its own polarity, ground, size and centre."""

import numpy as np
import pytest
from PIL import Image
from scipy.ndimage import center_of_mass, gaussian_filter
from skimage.morphology import skeletonize

import eigenfaces
from eigenfaces import EigenfacesError, ImageSet, load, train

pytestmark = pytest.mark.filterwarnings("ignore::eigenfaces.EigenfacesWarning")
RANDOM = np.random.default_rng


@pytest.fixture(scope="module")
def mnist(public):
    return load(public("mnist/t10k-images-idx3-ubyte.gz"))


@pytest.fixture(scope="module")
def model(mnist, tmp_path_factory):
    path = tmp_path_factory.mktemp("ink") / "model"
    eigenfaces.save_model(train(mnist[1000:4000], eigenfaces.Recipe("strokes", deskew=True)), path)
    return eigenfaces.load_model(path)


@pytest.fixture(scope="module")
def marks(mnist):
    """40 digits of any size anywhere on a sheet, from 0 to 1."""
    sheets, random = np.zeros((40, 140, 160)), RANDOM(0)
    for sheet, digit in zip(sheets, mnist.pixels, strict=False):
        side = random.integers(60, 110)
        top, left = random.integers(0, 140 - side, 2)
        sheet[top : top + side, left : left + side] = Image.fromarray(digit).resize((side, side))
    return sheets / 255


def written(marks, pen, paper, light=1):
    colours = marks[..., None] * np.array(pen) + (1 - marks[..., None]) * np.array(paper)
    grain = RANDOM(0).normal(0, 3, colours.shape)
    return (colours * np.atleast_3d(light) + grain).clip(0, 255).astype(np.uint8)


def thinned(marks):
    lines = np.array([gaussian_filter(skeletonize(mark > 0.4) * 1.0, 0.7) for mark in marks])
    return lines / lines.max(axis=(1, 2), keepdims=True)


SHEETS = {
    "canvas": lambda marks: np.uint8(255 * marks),
    "paper": lambda marks: written(marks, [50] * 3, [215] * 3, np.linspace(0.7, 1, 160)),
    "chalk": lambda marks: written(marks, (240, 240, 240), (30, 80, 50)),
    "as light as its paper": lambda marks: written(marks, (255, 60, 60), (60, 160, 60)),
    "ballpoint": lambda marks: written(thinned(marks), (0, 0, 90), (230, 230, 220)),
    "on a table": lambda marks: np.pad(
        written(marks, [40] * 3, [230] * 3),
        ((0, 0), (30, 20), (25, 50), (0, 0)),
        constant_values=90,
    ),
    "far off": lambda marks: np.pad(
        np.uint8(255 * marks[:, ::2, ::2]), ((0, 0), (0, 330), (0, 420))
    ),
    "shadow": lambda marks: written(
        marks, [30] * 3, [220] * 3, gaussian_filter(np.where(np.arange(160) < 50, 0.6, 1), 5)
    ),
}


@pytest.mark.parametrize("sheet", SHEETS)
def test_digits_are_read_in_any_pen_on_any_paper(model, mnist, marks, sheet):
    found = model.identify(SHEETS[sheet](marks))
    assert np.mean([one.label for one in found] == mnist.targets[:40]) >= 0.95


def test_digits_that_are_cropped_tightly_are_read(model, mnist, marks):
    pictures = [Image.fromarray(np.uint8(255 * mark)) for mark in marks]
    crops = [picture.crop(picture.point(lambda v: v > 100).getbbox()) for picture in pictures]
    named = [
        model.predict(np.asarray(crop.resize(np.multiply(crop.size, 2)))[None]) for crop in crops
    ]
    is_no_bar = mnist.targets[:40] != "1"
    assert np.mean((np.ravel(named) == mnist.targets[:40])[is_no_bar]) >= 0.9


def test_they_are_drawn_as_the_makers_of_mnist_drew_theirs(model, marks):
    for digit in model.prepare(SHEETS["paper"](marks)).pixels:
        assert center_of_mass(digit) == pytest.approx((14, 14), abs=0.6)
        assert max(map(np.ptp, np.nonzero(digit > 100))) + 1 == pytest.approx(20, abs=1)


def test_digits_like_the_training_ones_are_left_as_they_are_and_all_named(model, mnist):
    probes = mnist[5000:6000]
    assert np.mean((model.prepare(probes).pixels == probes.pixels).all(axis=(1, 2))) > 0.99
    found = model.identify(probes)
    assert {one.verdict for one in found} == {"nearest"}
    assert np.mean([one.label for one in found] == probes.targets) >= 0.98


@pytest.mark.parametrize("side", [8, 28, 200])
def test_a_blank_page_or_noise_gets_no_label(digits, model, side):
    shape = (side, side)
    pages = [np.zeros(shape), np.full(shape, 255), RANDOM(0).integers(0, 256, shape)]
    pages.append(np.linspace(165, 215, side) + RANDOM(0).normal(0, 3, shape))
    for of_ink in (model, train(digits[:300], "pixels")):
        assert {one.verdict for one in of_ink.identify(np.uint8(pages))} == {"unknown"}


def test_negatives_are_righted_and_a_transposed_batch_stops(digits):
    model, probes = train(digits[:900], "strokes"), digits[900:1000]
    assert model.score((16 - probes.pixels, probes.labels)) >= 0.9
    with pytest.raises(EigenfacesError, match="`transpose=True`"):
        model.predict(probes.pixels.swapaxes(1, 2))


def test_training_marks_that_lie_anywhere_are_framed_too(mnist, marks):
    model = train((SHEETS["paper"](marks), mnist.labels[:40]), "pixels")
    assert model.score((SHEETS["chalk"](marks), mnist.labels[:40])) == 1


def test_a_damaged_digit_is_restored_where_it_lies(model, mnist):
    mask = np.arange(28) >= np.full((28, 1), 14)
    damaged = ImageSet.from_array(mnist.pixels[:5] * ~mask)
    assert np.allclose(model.restore(damaged, mask).pixels[:, ~mask], mnist.pixels[:5, ~mask])
