"""The published and promised accuracies, with no option set for any data set."""

from itertools import combinations

import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

import eigenfaces
from eigenfaces import Recipe, evaluate

pytestmark = pytest.mark.filterwarnings("ignore::eigenfaces.EigenfacesWarning")


def test_digits(digits):
    training, test = digits.select(slice(898)), digits.select(slice(898, None))
    plain, auto = evaluate(training, [Recipe("eigenfaces", 30), "auto"], test=test).results
    assert (plain.correct, plain.total) == (865, 899)
    assert auto.accuracy >= 0.989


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
        ("yale", "kfold:11", 0.99),
        ("yale-b.zip", "train:*A?00[05]E?[01]0*,*A?010E?00*", 0.985),
    ],
)
def test_auto_on_faces(public, name, protocol, least):
    assert evaluate(public(name), "auto", protocol).best.accuracy >= least


def test_auto_on_real_photos(public):
    photos = eigenfaces.load(public("georgia-tech"), crop_faces=True, align=True)
    assert len(photos) >= 0.99 * 225
    assert evaluate(photos, "auto", "first:7").best.accuracy >= 0.98
    assert adjusted_rand_score(photos.labels, eigenfaces.find_groups(photos).numbers) >= 0.7


def test_auto_on_mnist(public):
    result = evaluate(
        public("mnist/mnist_5k.csv.gz"), test=public("mnist/t10k-images-idx3-ubyte.gz")
    ).best
    assert result.total == 10_000
    assert result.accuracy >= 0.989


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
    others = [orl.select(index) for index in range(230, 400, 10)]
    assert np.mean([model.verify(*pair).same for pair in combinations(others, 2)]) <= 0.1


def test_a_calibrated_model_keeps_its_false_accept_rate(orl, orl_halves):
    rates = []
    for seed in range(8):
        is_enrolled = np.random.default_rng(seed).permutation(40) < 30
        early, late = (half.select(is_enrolled.repeat(5)) for half in orl_halves)
        model = eigenfaces.train(early, "fusion", false_accept=0.05)
        strangers = model.identify(orl.select(~is_enrolled.repeat(10)))
        rates.append(
            (np.mean([found.verdict == "known" for found in strangers]), named(model, late))
        )
    accepted, rightly_named = np.mean(rates, axis=0)
    assert accepted <= 0.05
    assert rightly_named >= 0.92


def test_forgetting_most_people_keeps_the_threshold_s_promise(orl, orl_halves):
    model = eigenfaces.train(orl_halves[0][:100], "local", strangers=orl[200:300], false_accept=0.1)
    for person in range(4, 21):
        model = model.forget(f"s{person}")
    assert np.mean([found.verdict == "known" for found in model.identify(orl[300:])]) <= 0.1


def test_fisher_vectors_follow_a_head_that_turns(public):
    assert evaluate(public("umist.npz"), "fisher-vectors", "first:6").best.accuracy >= 0.95


def test_fisher_vectors_take_no_two_poor_photos_for_one_person(orl):
    model = eigenfaces.train(orl[:160:2], "fisher-vectors")
    recognizer, strangers = model.recognizer, orl[160::10]
    noisy = strangers.pixels + np.random.default_rng(0).normal(0, 20, strangers.pixels.shape)
    for poor in (eigenfaces.load(strangers, size="23x28"), noisy.clip(0, 255).astype(np.uint8)):
        points = recognizer.embed(poor)
        assert np.median(recognizer.distances(points, points)) > 0.75


def test_fisher_vectors_name_orl_from_one_photo_each_even_if_enrolled_later(orl):
    is_first = np.arange(400) % 10 == 0
    model = eigenfaces.train(orl[is_first][:5], "fisher-vectors").enroll(orl[is_first][5:])
    assert model.score(orl[~is_first]) >= 0.92
