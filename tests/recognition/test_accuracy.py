"""Accuracies that are quick to check. The long runs are in benchmarks/accuracy.py."""

import numpy as np
import pytest

import eigenfaces
from eigenfaces import Recipe, evaluate

pytestmark = pytest.mark.filterwarnings("ignore::eigenfaces.EigenfacesWarning")


def test_digits(digits):
    training, test = digits.select(slice(898)), digits.select(slice(898, None))
    plain, strokes = evaluate(training, [Recipe("eigenfaces", 30), "strokes"], test=test).results
    assert (plain.correct, plain.total) == (865, 899)
    assert strokes.accuracy >= 0.989


def test_eigenfaces_on_orl(orl):
    results = evaluate(orl, [Recipe("eigenfaces", k) for k in (50, 199)], "first:5").results
    assert [result.correct for result in results] == [177, 180]


def test_whitening_past_the_rank_does_not_collapse(orl):
    at_rank, past = evaluate(
        orl, [Recipe("eigenfaces", k, whiten=True) for k in (199, 200)], "first:5"
    ).results
    assert at_rank.correct == past.correct > 150


@pytest.mark.parametrize(
    ("name", "protocol", "least"),
    [
        ("orl", "first:5", 0.995),
        ("orl", "first:1", 0.90),
        ("ar.npz", "first:1", 0.97),
    ],
)
def test_auto_on_faces(public, name, protocol, least):
    assert evaluate(public(name), "auto", protocol).best.accuracy >= least


def test_auto_on_the_open_set(orl):
    assert evaluate(orl, "auto", "first:5", open_set=10).best.open_set.identified_at(0.01) >= 0.93


def named(model, probes):
    return np.mean(
        [
            found.label == label
            for found, label in zip(model.identify(probes), probes.labels, strict=True)
        ]
    )


def test_people_enrolled_later_are_recognised(orl_halves):
    early, late = orl_halves
    model = eigenfaces.train(early.select(slice(25))).enroll(early.select(slice(25, None)))
    assert named(model, late.select(slice(25, None))) >= 0.97


def test_a_model_of_three_people_tells_strangers_apart(orl):
    model = eigenfaces.train(orl.select(slice(30)), strangers=orl.select(slice(30, 230)))
    others = orl[230::10]
    points, limit = model.recognizer.embed(others), model.verify(others[0], others[1]).threshold
    distances = model.recognizer.distances(points, points)
    assert np.mean(distances[np.triu_indices(len(others), 1)] < limit) <= 0.1


def test_forgetting_most_people_keeps_the_threshold_s_promise(orl, orl_halves):
    model = eigenfaces.train(orl_halves[0][:100], "local", strangers=orl[200:300], false_accept=0.1)
    for person in range(4, 21):
        model = model.forget(f"s{person}")
    assert np.mean([found.verdict == "known" for found in model.identify(orl[300:])]) <= 0.1


@pytest.fixture(scope="module")
def fisher_model(orl):
    """Trained on one photo each of 2 people."""
    return eigenfaces.train(orl[:20:10], "fisher-vectors")


def test_fisher_vectors_name_people_who_were_enrolled_later_from_one_photo(orl, fisher_model):
    assert fisher_model.enroll(orl[20:200:10]).score(orl[5:200:10]) >= 0.9


def test_fisher_vectors_take_no_two_poor_photos_for_one_person(orl, fisher_model):
    recognizer, strangers = fisher_model.enroll(orl[20:160:5]).recognizer, orl[160::20]
    noisy = strangers.pixels + np.random.default_rng(0).normal(0, 20, strangers.pixels.shape)
    for poor in (eigenfaces.load(strangers, size="23x28"), noisy.clip(0, 255).astype(np.uint8)):
        points = recognizer.embed(poor)
        assert np.median(recognizer.distances(points, points)) > 0.75
