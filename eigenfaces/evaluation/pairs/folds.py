"""Cutting pairs into folds, so that no photo both trains and tests."""

import numpy as np

from eigenfaces.data.imageset import ImageSet
from eigenfaces.data.labels.classes import members_of, rank_in_class
from eigenfaces.errors import counted, warn
from eigenfaces.imaging.fingerprints import identical_groups
from eigenfaces.support.arrays import Array, Indices

# In folds. A longer chain of pairs that share photos would leave the folds too uneven.
_LONGEST_CHAIN = 2.5


def distinct_photos(pairs: Indices, images: ImageSet) -> Indices:
    """(p, 2) indices of `images`, with a photo's copies all under the index of the first."""
    first_copy = np.arange(len(images))
    for copies in identical_groups(images.matrix):
        first_copy[copies] = copies[0]
    # A photo that was not read has a negative index, and is like no other.
    unread = len(images) + np.arange(pairs.size).reshape(pairs.shape)
    return np.where(pairs < 0, unread, first_copy[pairs])


def cut_into_folds(pairs: Indices, is_same: Array, count: int) -> Indices:
    """The fold of each of (p, 2) pairs. Pairs that share a photo get one fold, where they fit.

    Otherwise the folds are runs of each kind of pair, as a list keeps a person's pairs together.
    """
    kinds = is_same.astype(int)
    runs = rank_in_class(is_same) * count // np.bincount(kinds)[kinds]
    room = np.zeros((count, 2), int)
    np.add.at(room, (runs, kinds), 1)

    folds = np.empty(len(pairs), np.intp)
    for group in sorted(_inseparable(pairs, is_same, count), key=len, reverse=True):
        needed = np.bincount(kinds[group], minlength=2)
        left_over = (room - needed)[:, needed > 0].min(axis=1)
        fold = runs[group[0]] if left_over[runs[group[0]]] >= 0 else left_over.argmax()
        folds[group] = fold
        room[fold] -= needed
    return folds


def _inseparable(pairs: Indices, is_same: Array, count: int) -> list[Indices]:
    """Groups of pairs: each chain that shared photos link, or in a long one each pair's repeats."""
    chains = _chains(pairs)
    is_too_long = np.zeros(len(pairs), bool)
    for kind in (is_same, ~is_same):
        # Each fold must leave some of both kinds to learn from.
        share = np.bincount(chains, weights=kind) / max(1, kind.sum())
        is_too_long |= share[chains] > min(_LONGEST_CHAIN / count, 0.5)
    groups = np.where(is_too_long, len(pairs) + _pair_numbers(pairs), chains)
    return members_of(np.unique(groups, return_inverse=True)[1])


def _chains(pairs: Indices) -> Indices:
    """For each pair, the number of its connected component in the graph of photos."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    photo_count = pairs.max() + 1
    links = coo_array((np.ones(len(pairs)), tuple(pairs.T)), shape=(photo_count, photo_count))
    component_of_photo = connected_components(links, directed=False)[1]
    return np.asarray(np.unique(component_of_photo[pairs[:, 0]], return_inverse=True)[1])


def _pair_numbers(pairs: Indices) -> Indices:
    """The same number for pairs of the same two photos, in either order."""
    return np.unique(np.sort(pairs, axis=1), axis=0, return_inverse=True)[1].ravel()


def count_leaks(pairs: Indices, folds: Indices, tested: int) -> dict[str, int]:
    """Count, and warn of, what flatters the score of the first `tested` pairs."""
    numbers = _pair_numbers(pairs)
    repeats = tested - len(np.unique(numbers[:tested]))
    shares_a_photo, is_trained_on = np.zeros((2, tested), bool)
    for fold in np.unique(folds[:tested]):
        tests, trains = np.flatnonzero(folds[:tested] == fold), folds != fold
        shares_a_photo[tests] = np.isin(pairs[tests], pairs[trains]).any(axis=1)
        is_trained_on[tests] = np.isin(numbers[tests], numbers[trains])
    sharing = int(shares_a_photo.sum())

    if repeats:
        warn(
            f"the list repeats {counted(repeats, 'pair')}, as duplicates of the same two photos. "
            "Each counts again, so the score looks surer than it is. Remove the repeats."
        )
    if is_trained_on.any():
        both = counted(int(is_trained_on.sum()), "pair")
        warn(f"{both} both train and test, which flatters the score.")
    if sharing > is_trained_on.sum():
        warn(
            f"{sharing:,} of the {tested:,} test pairs share a photo with the pairs that train, "
            "which may flatter the score. Give `train_pairs=` a list of other photos."
        )
    return {"repeated_pairs": repeats, "pairs_sharing_photos": sharing}
