"""Arguments of the wrong type."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pytest

from eigenfaces import EigenfacesError, ImageSet
from eigenfaces.support.arguments import checked
from eigenfaces.support.files import PathLike


@checked
def draw(images: ImageSet | None, counts: int | Sequence[int] = 1, out: PathLike = "."):
    return counts


@pytest.mark.parametrize("counts", [3, np.int16(3), [1, 2], (1, 2), range(3), np.arange(3)])
def test_what_serves_as_well_as_the_annotated_type_passes(counts):
    assert draw(None, counts, out=Path()) is counts


@pytest.mark.parametrize("counts", [None, 2.5, "12", [Path("a.png")]])
def test_the_error_names_the_argument_and_what_it_takes(counts):
    with pytest.raises(EigenfacesError, match="`counts=` must be a whole number or a list; got"):
        draw(None, counts)
