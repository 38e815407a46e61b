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
    ("name", "protocol", "least"), [("orl", "first:1", 0.94), ("umist.npz", "first:6", 0.92)]
)
def test_auto_on_faces(public, name, protocol, least):
    assert evaluate(public(name), "auto", protocol).best.accuracy >= least


def test_a_model_of_three_people_tells_strangers_apart(orl):
    model = eigenfaces.train(orl[:30])
    others = orl[230::10]
    points, limit = model.recognizer.embed(others), model.verify(others[0], others[1]).threshold
    distances = model.recognizer.distances(points, points)
    assert np.mean(distances[np.triu_indices(len(others), 1)] < limit) <= 0.1


@pytest.mark.parametrize("method", ["fisher-vectors", "combined"])
def test_no_two_poor_photos_are_taken_for_one_person(orl, method):
    recognizer, strangers = eigenfaces.Recognizer.fit(orl[:160:5], method), orl[160::20]
    noisy = strangers.pixels + np.random.default_rng(0).normal(0, 20, strangers.pixels.shape)
    for poor in (eigenfaces.load(strangers, size="23x28"), noisy.clip(0, 255).astype(np.uint8)):
        points = recognizer.embed(poor)
        assert np.median(recognizer.distances(points, points)) > 0.7
