"""Each public name of the gallery and of experiments explains its arguments, and checks them."""

import inspect
from pathlib import Path

import pytest

import eigenfaces
from eigenfaces import EigenfacesError, gallery

FUNCTIONS = [
    *(getattr(gallery, name) for name in gallery.__all__),
    eigenfaces.evaluate,
    eigenfaces.evaluate_pairs,
    eigenfaces.replay,
]


@pytest.mark.parametrize("function", FUNCTIONS, ids=lambda function: function.__name__)
def test_every_argument_is_explained(function):
    text = inspect.getdoc(function.__init__ if inspect.isclass(function) else function)
    names = inspect.signature(function).parameters
    assert [name for name in names if f"\n    {name}: " not in text] == []


@pytest.mark.parametrize("function", FUNCTIONS, ids=lambda function: function.__name__)
def test_an_argument_of_no_use_is_named_before_any_work(function):
    for name in inspect.signature(function).parameters.keys() - {"methods"}:
        with pytest.raises(EigenfacesError, match=f"`{name}=` must be"):
            function(**{name: object()})


@pytest.mark.parametrize("plot", ["eigenimages", "sweeps", "generated", "basis"])
def test_a_figure_of_nothing_is_refused(make_people, plot):
    with pytest.raises(EigenfacesError, match="`count=` must be at least 1"):
        getattr(gallery, f"plot_{plot}")(eigenfaces.fit(make_people()), 0)


@pytest.mark.parametrize("frames", [[], [Path("a.png")], [[[0.5, 0.5]]]])
def test_an_animation_needs_8_bit_pictures(tmp_path, frames):
    with pytest.raises(EigenfacesError, match="picture"):
        gallery.write_animation(frames, tmp_path / "a.gif")
