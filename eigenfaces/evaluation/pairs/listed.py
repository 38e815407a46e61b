"""The pairs that a file lists, and where their photos are in a source."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from eigenfaces.errors import EigenfacesError, some_of
from eigenfaces.support.arrays import Array, Indices
from eigenfaces.text.names import IMAGE_SUFFIX, NameLookup


class PairList(NamedTuple):
    """The (p, 2) names, whether each pair shows one person, and its fold if the file says so."""

    path: Path
    lines: list[int]
    names: list[tuple[str, str]]
    is_same: Array
    folds: Indices | None = None

    def entries_in(self, names: Sequence[str]) -> Indices:
        """(p, 2): where each photo is among a source's `names`, whatever its suffix."""
        exact = NameLookup((name, at) for at, name in enumerate(names))
        bare = NameLookup((IMAGE_SUFFIX.sub("", name), at) for at, name in enumerate(names))
        found, faults = [], []
        for line, pair in zip(self.lines, self.names, strict=True):
            for name in pair:
                own = exact.find(name) or bare.find(IMAGE_SUFFIX.sub("", name))
                found += own[:1]
                faults += [f"{name} (line {line})"] * (len(own) != 1)
        if faults:
            raise EigenfacesError(
                f"{self.path} names photos that the source lacks, or has twice: {some_of(faults)}."
            )
        return np.reshape(found, (-1, 2))
