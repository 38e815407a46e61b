"""Rules that every row of the table of methods keeps, and so will the next one."""

from dataclasses import replace

import numpy as np
import pytest

from eigenfaces import ImageSet, Recipe, Recognizer, evaluate
from eigenfaces.estimators import EigenfaceClassifier
from eigenfaces.recognition.methods import METHODS
from eigenfaces.recognition.recipe import SETTINGS

pytestmark = pytest.mark.usefixtures("quick_learning")

NAMED = [name for name in METHODS if name != "auto"]


def another_value(method, name):
    setting, now = SETTINGS[name], getattr(Recipe(method), name) or METHODS[method].distance
    if setting.choices:
        return [one for one in setting.choices if one != now and METHODS[method].takes(name, one)][
            -1
        ]
    return True if setting.kind is bool else setting.kind(7 if name == "neighbours" else 5)


@pytest.mark.filterwarnings("ignore:for fisherfaces")
@pytest.mark.parametrize(
    ("method", "name"), [(own, name) for own in NAMED for name in sorted(METHODS[own].settings)]
)
def test_a_setting_has_an_effect_and_the_same_one_in_a_sweep(digits, method, name):
    recipes = [Recipe(method), Recipe(method, **{name: another_value(method, name)})]
    # An encoder looks into the images, and may refuse any as small as 8x8.
    zoom = 2 if METHODS[method].encoder else 1
    images = digits.pixels[:80].repeat(zoom, axis=1).repeat(zoom, axis=2), digits.labels[:80]
    swept = evaluate(images, recipes, "first:3").results
    alone = evaluate(images, recipes[1], "first:3").best
    assert swept[1].trials.distance == pytest.approx(alone.trials.distance, rel=1e-3, abs=1e-4)
    assert swept[0].trials.distance != pytest.approx(alone.trials.distance, rel=1e-3)


@pytest.mark.parametrize("method", NAMED)
def test_any_method_may_enrol_mirror_images_too(make_people, monkeypatch, method):
    monkeypatch.setitem(METHODS, method, replace(METHODS[method], views=2))
    people = make_people()
    recognizer = Recognizer.fit(people, method)
    mirrors = recognizer.embed(ImageSet.from_array(people.pixels[:, :, ::-1]))
    tolerance = 1 if mirrors.dtype == np.uint8 else 1e-3 * np.abs(mirrors).max()
    assert np.allclose(recognizer.references[:, 1], mirrors, atol=tolerance)
    recipe = Recipe(method, 6 if METHODS[method].components else None)
    assert evaluate(people, recipe, "first:3").best.accuracy == 1


@pytest.mark.parametrize("method", METHODS)
def test_every_setting_of_a_step_is_a_field_of_recipe(method):
    assert METHODS[method].settings <= SETTINGS.keys()


@pytest.mark.parametrize("name", SETTINGS)
def test_every_setting_reaches_a_model_from_its_flag_and_from_an_estimator(
    run, faces, make_people, tmp_path, name
):
    method = next(own for own in NAMED if name in METHODS[own].settings)
    value = another_value(method, name)
    flag = ["--" + name.replace("_", "-")] + ([] if value is True else [value])
    run("train", faces, "--method", method, *flag, "--out", tmp_path / "m")
    assert run("info", tmp_path / "m", "--json").json["recipe"][name] == value
    people, recipe = make_people(), Recipe(method, **{name: value})
    assert EigenfaceClassifier(recipe).fit(people.pixels, people.labels).recipe_ == recipe


def test_a_sweep_gives_each_method_the_values_that_it_takes(run, faces):
    flags = ["--distance", "manhattan,mahalanobis-cosine", "--protocol", "first:2", "--json"]
    results = run("evaluate", faces, "--method", "pixels,eigenfaces,crc", *flags).json["results"]
    assert [(own["method"], own["recipe"]["distance"]) for own in results] == [
        ("pixels", "manhattan"),
        ("eigenfaces", "manhattan"),
        ("eigenfaces", "mahalanobis-cosine"),
        ("crc", None),
    ]
