"""What `auto` takes, and the warnings of probes that were stored another way."""

from dataclasses import replace

import numpy as np
import pytest

import eigenfaces
from eigenfaces import LoadOptions, train

pytestmark = pytest.mark.usefixtures("quick_learning")


@pytest.mark.parametrize("size", ["25x25", "48x48"])
def test_faces_get_combined_with_no_contest(size):
    faces = eigenfaces.load("lfw-subset", size=size).pixels[:12]
    model = train((faces, np.arange(12) // 2), closed_set=True)
    assert (model.recognizer.recipe.method, model.reason) == ("combined", "the default for faces")


def test_small_images_that_are_no_faces_get_a_contest(make_people):
    assert "cross-validation on 16 training images: fusion" in train(make_people()).reason


def test_with_one_image_a_class_there_is_nothing_to_test(make_people):
    model = train(make_people()[::4])
    assert (model.recognizer.recipe.method, "no class has two" in model.reason) == ("fusion", True)


def test_digits_get_class_subspaces_and_many_digits_local_ones(digits):
    assert train(digits[:400]).recognizer.recipe.method == "strokes"
    parities = np.array(digits.labels[:420], int) % 2
    assert train((digits[:420], parities)).recognizer.recipe.method == "local-subspace"


def test_classes_that_differ_only_in_brightness_get_eigenfaces():
    labels = np.arange(60) % 3
    pixels = np.random.default_rng(0).normal(0, 1, (60, 8, 8)) * 0.1 + 1
    assert (
        train((pixels * (60 + 30 * labels[:, None, None]), labels)).recognizer.recipe.method
        == "eigenfaces"
    )


@pytest.mark.parametrize(
    ("option", "stored"), [("invert", lambda x: 16 - x), ("transpose", lambda x: x.swapaxes(1, 2))]
)
def test_probes_stored_another_way_stop_at_the_option_that_mends_them(digits, option, stored):
    model, probes = train(digits[:900], "pixels", crop_faces=False), digits[900:1000]
    other = replace(probes, pixels=stored(probes.pixels))
    with pytest.raises(eigenfaces.EigenfacesError, match=f"with `{option}=True`"):
        model.identify(other)
    with pytest.raises(eigenfaces.EigenfacesError, match=f"with `test_{option}=True`"):
        eigenfaces.evaluate(digits[:300], "pixels", test=other, crop_faces=False)
    assert np.array_equal(
        model.predict(other, LoadOptions(**{option: True})), model.predict(probes)
    )


def test_ordinary_probes_get_no_such_warning(digits, no_warnings):
    model = train(digits[:200], "pixels")
    batches = [digits[at] for at in range(200, 500)] + [
        digits[digits.targets == own] for own in "0147"
    ]
    assert sum(len(model.predict(batch)) for batch in batches) == 300 + 178 + 182 + 181 + 179
