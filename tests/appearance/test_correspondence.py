"""Correspondences, against known warps and against landmarks that they never saw."""

import numpy as np
import pytest

from eigenfaces.appearance.correspondence import SMOOTH, Correspondence, learn_correspondence
from eigenfaces.appearance.fields import on_grid
from eigenfaces.appearance.sampling import pixel_places, sampled

AMOUNTS = np.random.default_rng(0).uniform(-4, 4, (12, 4))


@pytest.fixture(scope="module")
def learned(bend):
    # Each warp has its opposite, so the common shape is that of the face itself.
    images = np.array([bend(row)[0] for row in (*AMOUNTS, *-AMOUNTS)])
    return learn_correspondence(images, (0, 255), SMOOTH)


def miss(flow, steps):
    """How far, in pixels, the way to the image and the known way back end from their start."""
    there = on_grid(flow, (64, 56))
    back = sampled(steps.astype(np.float32), pixel_places(64, 56) + there)
    return np.hypot(*(there + back)).mean()


def test_known_warps_of_one_image_are_found(bend, learned):
    _, flow_of = learned
    known = [bend(row)[1] for row in AMOUNTS]
    moves = np.array([np.hypot(*steps).mean() for steps in known])
    misses = np.array([miss(flow_of(at), steps) for at, steps in enumerate(known)])
    assert moves.mean() > 1.2
    assert misses.mean() < moves.mean() / 3
    assert np.all(misses < moves / 2)


def test_a_new_image_goes_through_the_saved_stages(bend, learned):
    image, steps = bend([3, -2, -3, 1])
    assert miss(Correspondence.of_arrays(learned[0].arrays()).flow(image), steps) < 0.4


def test_flows_are_found_at_a_bounded_size(bend):
    large = np.array([bend(row)[0].repeat(10, 0).repeat(10, 1) for row in AMOUNTS[:5]])
    correspondence, _ = learn_correspondence(large, (0, 255), SMOOTH)
    assert correspondence.flow(large[0]).shape == (2, 112, 98)
