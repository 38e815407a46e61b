"""Recognising an image that was seen before, without keeping it."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from eigenfaces.support.arrays import Array, DiskMatrix, spans


def fingerprints(rows: Array | DiskMatrix) -> Array:
    """A 64-bit hash of each of (n, d) rows' float32 values. Model files hold these."""
    # SplitMix64 gives every position its own multiplier, the same in every NumPy.
    weights = np.arange(1, rows.shape[1] + 1, dtype=np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
        weights = (weights ^ (weights >> np.uint64(shift))) * np.uint64(factor)
    weights |= np.uint64(1)
    hashes = np.empty(len(rows), np.uint64)
    for span in spans(len(rows), (1 << 18) // rows.shape[1]):
        bits = np.asarray(rows[span], np.float32).view(np.uint32)
        hashes[span] = np.einsum("ij,j->i", bits, weights)
    return hashes


def identical_groups(rows: Array) -> list[list[int]]:
    """The indices of those of (n, d) rows that are the same, in groups of two or more."""
    _, first, group, size = np.unique(fingerprints(rows), True, True, True)
    groups: dict[int, list[int]] = {}
    for index in np.flatnonzero(size[group] > 1).tolist():
        groups.setdefault(first[group[index]], []).append(index)
    return list(groups.values())


@dataclass(frozen=True, eq=False)
class Seen:
    """What a model was fitted on: the images' sorted fingerprints, and their labels."""

    fingerprints: Array
    labels: tuple[str, ...]

    @classmethod
    def of(cls, hashes: Array, labels: Iterable[str]) -> "Seen":
        """Takes over `hashes`, as a copy would double all that a streamed fit holds per row."""
        hashes.sort()
        return cls(hashes, tuple(sorted(set(labels))))

    def includes(self, rows: Array) -> Array:
        """Whether each of (n, d) rows of pixels was among them."""
        wanted = fingerprints(rows)
        places = np.searchsorted(self.fingerprints, wanted).clip(max=len(self.fingerprints) - 1)
        return np.asarray(self.fingerprints[places] == wanted)
