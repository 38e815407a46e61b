"""What `auto` takes, and the warnings of probes that were stored another way."""

from dataclasses import replace

import numpy as np
import pytest

import eigenfaces
from eigenfaces import EigenfacesWarning, LoadOptions, train

pytestmark = pytest.mark.usefixtures("quick_learning")


def test_faces_get_fusion(make_people):
    assert train(make_people()).recognizer.recipe.method == "fusion"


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
def test_probes_stored_another_way_are_told_the_option_that_mends_them(digits, option, stored):
    model, probes = train(digits[:900], "pixels"), digits[900:1000]
    other = replace(probes, pixels=stored(probes.pixels))
    with pytest.warns(EigenfacesWarning, match=f"with `{option}=True`"):
        model.identify(other)
    with pytest.warns(EigenfacesWarning, match=f"with `test_{option}=True`"):
        eigenfaces.evaluate(digits[:300], "pixels", test=other)
    assert np.array_equal(
        model.predict(other, LoadOptions(**{option: True})), model.predict(probes)
    )


def test_ordinary_probes_get_no_such_warning(digits, no_warnings):
    model = train(digits[:200], "pixels")
    batches = [digits[at] for at in range(200, 500)] + [
        digits[digits.targets == own] for own in "0147"
    ]
    assert sum(len(model.predict(batch)) for batch in batches) == 300 + 178 + 182 + 181 + 179


@pytest.fixture(scope="module")
def wanderers():
    """20 faces, each in 2 images in which it is rolled round to another place across."""
    faces = eigenfaces.load("lfw-subset", size="48x48").to_8_bit()[:20]
    shifts = np.random.default_rng(0).permuted(np.tile([-6, 6], (20, 1)), axis=1)
    pixels = [
        np.roll(face, by, axis=1) for face, own in zip(faces, shifts, strict=True) for by in own
    ]
    return eigenfaces.ImageSet.from_array(np.array(pixels), np.arange(40) // 2)


def test_features_that_move_get_fisher_vectors(wanderers):
    model = train(wanderers)
    assert model.recognizer.recipe.method == "fisher-vectors"


def test_fisher_vectors_are_not_tried_on_tiny_images_or_where_fusion_does_well(
    wanderers, make_people
):
    assert "eigenfaces" in (reason := train(eigenfaces.load(wanderers, size="32x32")).reason)
    assert "fisher-vectors" not in reason
    assert "fisher-vectors" not in train(eigenfaces.load(make_people(), size="40x48")).reason


def test_fisher_vectors_are_not_taken_without_a_clear_lead():
    noise = np.random.default_rng(0).integers(0, 256, (20, 40, 40), np.uint8)
    model = train((noise, np.arange(20) // 2))
    assert "fisher-vectors" in model.reason
    assert model.recognizer.recipe.method == "fusion"
