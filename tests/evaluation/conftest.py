import pytest


@pytest.fixture
def no_figures(monkeypatch):
    """`--out` writes only the tables. Drawing the figures would take most of a test's time."""
    monkeypatch.setattr("eigenfaces.gallery.writing._save_all", lambda *_: [])
