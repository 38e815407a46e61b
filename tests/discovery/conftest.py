import pytest

from eigenfaces.recognition.descriptors import fisher_vectors


@pytest.fixture(autouse=True)
def quick_vocabulary(monkeypatch):
    """It is learned by the usual code, but from a far smaller sample."""
    monkeypatch.setattr(fisher_vectors, "_MOST_PATCHES_LEARNED_FROM", 4000)
    monkeypatch.setattr(fisher_vectors, "_MOST_IMAGES_LEARNED_FROM", 12)
    monkeypatch.setattr(fisher_vectors, "_MOST_IMAGES_TO_DAMAGE", 1)
