"""Whatever is enrolled, forgotten or renamed, the stated rate holds or no verdict rests on it."""

from dataclasses import replace
from functools import cache
from itertools import combinations
from zipfile import ZipFile

import numpy as np
import pytest

import eigenfaces
from eigenfaces import EigenfacesWarning, load_model, save_model, train
from eigenfaces.recognition.methods import METHODS

pytestmark = [
    pytest.mark.filterwarnings("ignore::eigenfaces.EigenfacesWarning"),
    pytest.mark.usefixtures("quick_learning"),
]
NAMED = [name for name in METHODS if name != "auto"]


@pytest.fixture(scope="module")
def crowd():
    """100 real faces, each taken for a person with three noisy photos."""
    faces = eigenfaces.load("lfw-subset").to_8_bit().repeat(3, axis=0)
    noisy = faces + np.random.default_rng(0).normal(0, 12, faces.shape)
    return eigenfaces.load((noisy.clip(0, 255).astype(np.uint8), np.arange(300) // 3))


@pytest.fixture(scope="module")
def calibrated(crowd):
    """A method's model of 19 people, with a threshold that is set on them or on 60 strangers."""

    @cache
    def model(method, on_strangers):
        strangers = crowd[120::3] if on_strangers else None
        return train(crowd[:57], method, strangers=strangers, false_accept=0.1)

    return model


def rates(model, strangers):
    """The shares of strangers that `identify` names, and of their pairs that `verify` joins."""
    named = np.mean([found.verdict == "known" for found in model.identify(strangers)])
    points = model.recognizer.embed(strangers)
    distances = model.recognizer.distances(points, points)
    are_two_people = strangers.targets[:, None] != strangers.targets
    limit = model.verify(strangers[0], strangers[1]).threshold
    return named, np.mean(distances[are_two_people] < limit)


def changed_at_random(model, newcomers, random):
    classes, step = model.recognizer.classes, random.integers(5)
    if step == 0:
        return model.enroll(newcomers.pop())
    if step == 1:
        return model.rename(random.choice(classes), f"name {random.integers(10**6)}")
    if step == 2 and len(model.recognizer.labels) > 1:
        return model.forget(number=1 + int(random.integers(len(model.recognizer.labels))))
    for label in random.permutation(classes)[: min(random.integers(1, 6), len(classes) - 1)]:
        model = model.forget(label)
    return model


@pytest.mark.parametrize("seed", [0, 1])
@pytest.mark.parametrize("method", NAMED)
def test_the_rate_holds_or_no_verdict_rests_on_it(crowd, calibrated, tmp_path, method, seed):
    random, strangers = np.random.default_rng(seed), crowd[120::3]
    newcomers = [crowd[start : start + 3] for start in range(60, 120, 3)]
    model = calibrated(method, on_strangers=bool(seed))
    for _ in range(7):
        model = changed_at_random(model, newcomers, random)
        if METHODS[method].is_saved:
            save_model(model, tmp_path / "model")
            model = load_model(tmp_path / "model")
        if model.threshold.is_valid:
            # Set on these very strangers, it holds exactly. Set on 19 other people, on average.
            assert max(rates(model, strangers)) <= (0.101 if seed else 0.25)
        else:
            found = model.identify(strangers[:5])
            assert {(one.verdict, one.has_threshold) for one in found} == {("known", False)}
            assert model.verify(strangers[0], strangers[1]).same is None
            assert "no longer valid" in model.rejection_note


@pytest.mark.parametrize("method", NAMED)
def test_what_a_matcher_promises_of_forgetting_is_true(crowd, method):
    recognizer = train(crowd[:18], method).recognizer
    points = recognizer.embed(crowd[120::3])
    before = recognizer.match(points).distances
    for gone in [
        [4],
        *(np.r_[3 * a : 3 * a + 3, 3 * b : 3 * b + 3] for a, b in combinations(range(4), 2)),
    ]:
        smaller = recognizer.without(gone)
        ratio = recognizer.matcher.least_distance_ratio(np.array(gone))
        kept = [recognizer.classes.index(label) for label in smaller.classes]
        assert (
            ratio == 0 or (smaller.match(points).distances >= 0.999 * ratio * before[:, kept]).all()
        )


@pytest.mark.parametrize("method", sorted({*NAMED} - {"crc", "svm"}))
def test_forgetting_someone_leaves_a_valid_threshold(calibrated, method):
    assert calibrated(method, on_strangers=False).forget(0).threshold.is_valid


@pytest.mark.parametrize("method", ["fusion", "pixels", "lbph"])
def test_a_threshold_set_anew_is_that_of_training_again(crowd, method):
    later = train(crowd[:42], method, false_accept=0.1).forget(0).enroll(crowd[42:48]).threshold
    again = train(crowd[3:48], method, false_accept=0.1).threshold
    assert later.is_valid
    assert (later.distance, later.pair_distance) == pytest.approx(
        (again.distance, again.pair_distance), rel=1e-3
    )


def test_a_threshold_of_fisher_vectors_is_set_anew_as_people_are_enrolled(crowd, calibrated):
    model = calibrated("fisher-vectors", on_strangers=False).enroll(crowd[57:72])
    assert model.threshold.is_valid
    assert max(rates(model, crowd[120::3])) <= 0.2


def test_calibrate_brings_a_suspended_threshold_back(run, crowd, write_images, tmp_path):
    model, strangers = tmp_path / "model", write_images(tmp_path / "others", crowd[120::3])
    save_model(train(crowd[:9], "fusion", strangers=strangers, false_accept=0.1), model)
    assert "nobody is rejected" in run("forget", model, "0").err
    pair = sorted(strangers.glob("*/*"))[:2]
    assert "no longer valid" in run("verify", model, *pair).err
    threshold = run("calibrate", model, strangers, "--json").json["threshold"]
    assert (threshold["valid"], threshold["false_accept"]) == (True, 0.1)
    assert run("verify", model, *pair, "--json").json["same"] is not None


def test_an_older_model_that_forgot_someone_says_so(crowd, tmp_path):
    model = train(crowd[:30], "fusion", strangers=crowd[120::3], false_accept=0.1)
    save_model(replace(model, recognizer=model.recognizer.without([0, 1, 2])), tmp_path / "new")
    with ZipFile(tmp_path / "new") as new, ZipFile(tmp_path / "old", "w") as old:
        for name in new.namelist():
            old.writestr(name, new.read(name).replace(b"threshold_details", b"other"))
    model = load_model(tmp_path / "old")
    assert "3 images forgotten" in model.rejection_note
    with pytest.warns(EigenfacesWarning, match="nobody is rejected"):
        model.rename(1, "Ada")


def test_the_references_never_stand_in_for_the_users_strangers(crowd):
    model = train(crowd[:90], "fusion", strangers=crowd[120::3], false_accept=0.1)
    assert not model.forget(0).threshold.is_valid


def test_fusion_on_orl_keeps_its_rate_as_people_go(orl):
    training = orl[:170][np.arange(170) % 10 < 4]
    model, strangers = train(training, "fusion", false_accept=0.05), orl[250::2]
    model = model.forget("s1").forget("s2")
    assert model.threshold.is_valid
    assert max(rates(model, strangers)) <= 0.1
    assert not model.forget("s11").threshold.is_valid
