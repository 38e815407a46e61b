"""A threshold says how many of the right people it will name, and moves to another rate."""

from pathlib import Path

import numpy as np
import pytest

import eigenfaces
from eigenfaces import EigenfacesError, load_model, save_model, train

pytestmark = pytest.mark.filterwarnings("ignore::eigenfaces.EigenfacesWarning")


@pytest.fixture(scope="module")
def crowd():
    """For 40 enrolled people, 6 noisy photos each and 6 new ones; and 60 strangers."""
    faces = eigenfaces.load("lfw-subset").to_8_bit()
    random = np.random.default_rng(0)

    def photos(people, each):
        pixels = faces[people].repeat(each, axis=0)
        noise = random.normal(size=pixels.shape) * random.uniform(5, 70, (len(pixels), 1, 1))
        return eigenfaces.load(
            ((pixels + noise).clip(0, 255).astype(np.uint8), people.repeat(each))
        )

    return photos(np.arange(40), 6), photos(np.arange(40), 6), photos(np.arange(40, 100), 1)


def share_named(model, probes, **options):
    found = model.identify(probes, **options)
    return np.mean([one.label == label for one, label in zip(found, probes.labels, strict=True)])


@pytest.mark.parametrize("on_strangers", [False, True])
@pytest.mark.parametrize("method", ["pixels", "subspace"])
def test_the_share_that_it_expects_to_name_is_the_share_that_it_names(crowd, method, on_strangers):
    training, probes, strangers = crowd
    model = train(
        training, method, false_accept=0.05, strangers=strangers if on_strangers else None
    )
    assert 0.2 < share_named(model, probes) < 0.95
    assert model.threshold.true_accept == pytest.approx(share_named(model, probes), abs=0.1)
    for cost in model.threshold.summary()["rates"]:
        named = share_named(model, probes, false_accept=cost["false_accept"])
        assert cost["true_accept"] == pytest.approx(named, abs=0.1)


def test_the_photo_that_a_trial_holds_out_is_allowed_for(public):
    faces = eigenfaces.load(public("ar.npz"))
    is_trained_on = np.random.default_rng(0).permuted(np.tile(np.arange(14), (49, 1)), axis=1) < 2
    model = train(faces[is_trained_on.ravel()], "fusion", false_accept=0.1)
    named = share_named(model, faces[~is_trained_on.ravel()])
    assert model.threshold.true_accept == pytest.approx(named, abs=0.1)


def test_another_rate_gives_the_verdicts_of_training_at_it(run, crowd, write_images, tmp_path):
    training, _, strangers = crowd
    people, others = write_images(tmp_path / "a", training), write_images(tmp_path / "b", strangers)
    for rate in (0.05, 0.4):
        flags = ("--method", "eigenfaces", "--false-accept", rate, "--out", tmp_path / str(rate))
        printed = run("train", people, *flags).out
    assert "expects to name about" in printed
    assert "at 0.05" in printed

    def identified(rate, *flags):
        return run("identify", tmp_path / str(rate), others, *flags, "--json").json

    assert identified(0.05, "--false-accept", 0.4) == identified(0.4)
    assert identified(0.05)["results"] != identified(0.4)["results"]


def test_the_cost_is_saved_and_follows_the_references(crowd, tmp_path):
    training, probes, strangers = crowd
    model = train(training[:120], "pixels", false_accept=0.1)
    save_model(model, tmp_path / "model")
    assert load_model(tmp_path / "model").threshold.summary() == model.threshold.summary()
    larger = model.enroll(training[120:])
    assert larger.threshold.true_accept == pytest.approx(share_named(larger, probes), abs=0.1)

    learned = train(training[:120], "eigenfaces", false_accept=0.1)
    assert learned.calibrate(strangers).threshold.true_accept > 0
    assert learned.enroll(training[120:]).threshold.true_accept > 0


def test_with_one_photo_each_the_cost_is_not_known(crowd):
    summary = train(crowd[0][::6], "pixels", false_accept=0.1).summary()["threshold"]
    assert (summary["true_accept"], summary["rates"]) == (None, [])


def test_a_rate_that_cannot_be_had_is_refused_with_the_cause(crowd):
    training, probes, _ = crowd
    calibrated = train(training[:120], "eigenfaces", false_accept=0.1)
    older = load_model(Path(__file__).parents[1] / "compatibility/format-1/calibrated.model")
    for model, rate, cause in (
        (older, 0.1, "an older threshold"),
        (calibrated, 0.001, "too few images"),
        (calibrated, 5, "between 0 and 1"),
    ):
        with pytest.raises(EigenfacesError, match=cause):
            model.identify(probes, false_accept=rate)
