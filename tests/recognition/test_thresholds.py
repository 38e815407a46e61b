"""With any method and any number of people, strangers are named at no more than the stated rate."""

import numpy as np
import pytest

import eigenfaces
from eigenfaces import train
from eigenfaces.recognition.methods import METHODS

pytestmark = pytest.mark.filterwarnings("ignore::eigenfaces.EigenfacesWarning")
NAMED = [name for name in METHODS if name != "auto"]
# These take a second or more for a threshold, so they get one draw of few people.
SLOW = {"combined", "fisher-vectors", "fusion", "ica", "local", "nmf", "shape-free"}


@pytest.fixture(scope="module")
def crowd():
    """100 real faces, each taken for a person with three noisy photos."""
    faces = eigenfaces.load("lfw-subset").to_8_bit().repeat(3, axis=0)
    noisy = faces + np.random.default_rng(0).normal(0, 12, faces.shape)
    return eigenfaces.load((noisy.clip(0, 255).astype(np.uint8), np.arange(300) // 3))


def rates(model, strangers):
    """The shares of strangers that `identify` names, and of their pairs that `verify` joins."""
    named = np.mean([found.label is not None for found in model.identify(strangers)])
    points = model.recognizer.embed(strangers)
    distances = model.recognizer.distances(points, points)
    are_two_people = strangers.targets[:, None] != strangers.targets
    limit = model.verify(strangers[0], strangers[1]).threshold
    return named, np.mean(distances[are_two_people] < limit)


def drawn(crowd, people, photos, seed):
    """The photos of some people, and one each of 50 strangers."""
    order = 3 * np.random.default_rng(seed).permutation(100)
    return crowd[np.add.outer(order[:people], range(photos)).ravel()], crowd[order[50:]]


@pytest.mark.parametrize("method", sorted({*NAMED} - SLOW))
def test_the_rate_holds_on_average(crowd, method):
    sizes = [(8, 1), (8, 3), (15, 2), (25, 2)] * 3
    draws = (drawn(crowd, *size, seed) for seed, size in enumerate(sizes))
    found = [rates(train(people, method, crop_faces=False), others) for people, others in draws]
    # The mean of twelve draws scatters by about 1.5 points.
    assert np.mean(found, axis=0).max() <= 0.07


@pytest.mark.parametrize("method", ["pixels", "eigenfaces", "fisherfaces", "lbph"])
def test_a_threshold_set_anew_is_that_of_training_again(crowd, method):
    later = train(crowd[:42], method, false_accept=0.1).forget(0).enroll(crowd[42:48]).threshold
    assert later == train(crowd[3:48], method, false_accept=0.1).threshold


def test_strangers_who_tightened_a_threshold_still_do_after_a_change(crowd):
    people = crowd[:90]
    look_alikes = (0.6 * people.pixels + 0.4 * crowd[90:180].pixels)[::3], range(100, 130)
    plain, tight = train(people, "pixels"), train(people, "pixels", strangers=look_alikes)
    ratio = tight.threshold.distance / plain.threshold.distance
    assert ratio < 0.9
    for change in (lambda model: model.forget(0), lambda model: model.enroll(crowd[270:])):
        assert change(tight).threshold.distance == pytest.approx(
            ratio * change(plain).threshold.distance
        )


def test_a_family_of_orl_is_known_and_strangers_are_not(orl):
    is_trained_on = np.arange(30) % 10 < 6
    model, later = train(orl[:30][is_trained_on]), orl[:30][~is_trained_on]
    assert np.mean([found.label for found in model.identify(later)] == later.targets) >= 0.8
    assert rates(model, orl[30::5])[0] <= 0.07
    assert rates(model.forget("s1").forget("s2"), orl[30::5])[0] <= 0.07


def test_someone_from_another_camera_does_not_let_its_strangers_in(orl, public):
    others = eigenfaces.load(public("ar.npz"), size="92x112")
    model = train(orl[:40:2]).enroll(others[:3], "Ada")
    assert model.identify(others[7])[0].label == "Ada"
    assert np.mean([found.label is not None for found in model.identify(others[14::14])]) <= 0.07


def test_blank_images_are_nobody(orl):
    model, blanks = train(orl[:20:4]), np.full((2, 112, 92), [[[128]], [[255]]], np.uint8)
    assert not model.verify(blanks[:1], blanks[1:]).same
    with pytest.raises(eigenfaces.EigenfacesError, match="blank"):
        model.enroll(blanks, "Bob")


def test_a_picture_with_no_face_gets_no_name(orl):
    from skimage import data

    pictures = [data.brick(), data.moon(), data.text(), data.coins(), np.full((9, 9), 128, "u1")]
    pictures.append(np.random.default_rng(0).integers(0, 256, (112, 92), np.uint8))
    for training in (orl[:6], orl[:80:5]):
        model = train(training)
        assert {model.identify(picture[None])[0].label for picture in pictures} == {None}


# Last, since its fixture lasts to the end of the module.
@pytest.mark.usefixtures("quick_learning")
class TestWithQuickLearning:
    @pytest.mark.parametrize("method", NAMED)
    @pytest.mark.parametrize(("people", "photos"), [(1, 1), (2, 2)])
    def test_a_model_of_few_people_errs_towards_unknown(self, crowd, method, people, photos):
        training, strangers = drawn(crowd, people, photos, seed=0)
        # The rate of one draw scatters about the stated 5%.
        assert max(rates(train(training, method), strangers[:30])) <= 0.1
