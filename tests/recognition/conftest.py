from functools import partial

import pytest
from sklearn import decomposition

from eigenfaces.appearance.correspondence import Plan
from eigenfaces.appearance.optical_flow import inverse_search, lucas_kanade
from eigenfaces.recognition.descriptors import fisher_vectors
from eigenfaces.recognition.embeddings import shape_free


@pytest.fixture(scope="module")
def quick_learning():
    """The slow methods run their usual code on smaller samples, patches and stages.

    It is for the rules that hold for every method, however well that has learned.
    """
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(fisher_vectors, "_SIDES", (48,))
        patch.setattr(fisher_vectors, "_MOST_PATCHES_LEARNED_FROM", 1500)
        patch.setattr(fisher_vectors, "_MOST_PATCHES_OF_AN_IMAGE", 200)
        patch.setattr(fisher_vectors, "_MOST_IMAGES_TO_DAMAGE", 1)
        patch.setattr(shape_free, "_MOST_TO_WARP_BY", 6)
        patch.setattr(shape_free, "SMOOTH", Plan(32, [(inverse_search, 0), (lucas_kanade, 2)]))
        patch.setattr(decomposition, "FastICA", partial(decomposition.FastICA, max_iter=10))
        fisher_vectors.patch_places.cache_clear()
        yield
    fisher_vectors.patch_places.cache_clear()
