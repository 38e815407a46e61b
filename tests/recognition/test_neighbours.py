import numpy as np
import pytest
from scipy.spatial.distance import cdist

from eigenfaces import EigenfacesError, nearest

random = np.random.default_rng(0)
CASES = {
    "plain": (random.normal(size=(5003, 6)), random.normal(size=(300, 6))),
    "far from zero": (1e7 + random.normal(size=(900, 3)), 1e7 + random.normal(size=(50, 3))),
    "closer than float32 can tell": (
        np.repeat(random.normal(size=(40, 8)), 50, 0) + 1e-9 * random.normal(size=(2000, 8)),
        random.normal(size=(40, 8)),
    ),
    "ties": (random.integers(0, 3, (3000, 2)), random.integers(0, 3, (600, 2))),
    "pixels": (
        random.integers(0, 256, (30, 5000), np.uint8),
        random.integers(0, 256, (9, 5000), np.uint8),
    ),
    "an outlier": (
        np.vstack([random.normal(size=(500, 4)), [1e12] * 4]),
        random.normal(size=(20, 4)),
    ),
    "huge": (1e100 * random.normal(size=(99, 4)), 1e100 * random.normal(size=(5, 4))),
}


@pytest.mark.parametrize("case", CASES)
@pytest.mark.parametrize("k", [1, 7, 30])
def test_the_true_float64_neighbours_are_found(case, k):
    references, probes = CASES[case]
    truth = cdist(probes, references)
    distances, indices = nearest(references, probes, k=k)
    assert np.array_equal(indices, np.argsort(truth, kind="stable")[:, :k])
    assert np.allclose(distances, np.sort(truth)[:, :k], rtol=1e-13, atol=0)


def test_a_reference_is_at_exactly_zero_from_itself():
    references = CASES["far from zero"][0]
    assert not nearest(references, references)[0].any()


def test_more_neighbours_than_references_are_refused():
    with pytest.raises(EigenfacesError, match="from 1 to the 2 references"):
        nearest([[0], [1]], [[0]], k=3)


@pytest.mark.parametrize("unit", [1e-200, 1e200])
def test_values_whose_squares_no_float_holds_are_refused(unit):
    with pytest.raises(EigenfacesError, match="no float can square"):
        nearest([[0], [3 * unit]], [[2 * unit]])
