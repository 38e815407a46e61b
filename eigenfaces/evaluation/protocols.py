"""Which images train and which test. Protocols see labels and names, never pixels."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from eigenfaces.data.labels.classes import classes_of, rank_in_class
from eigenfaces.errors import EigenfacesError, some_of, warn
from eigenfaces.support.arrays import Array, Indices
from eigenfaces.text.names import matches

DEFAULT_PROTOCOL = "kfold:5"
REPEATS = 10


class Split(NamedTuple):
    train: Indices
    test: Indices


def masks(
    protocol: str, labels: Sequence[str], names: Sequence[str], repeats: int, seed: int
) -> Iterator[tuple[Array, Array]]:
    """For each split of a protocol, whether each image trains, and whether it tests."""
    classes, places = classes_of(labels)
    sizes, random = np.bincount(places)[places], np.random.default_rng(seed)

    def shuffled_ranks() -> Array:
        order = random.permutation(len(labels))
        return rank_in_class(places[order])[np.argsort(order)]

    def warn_of_untested(least: int) -> None:
        small = [classes[place] for place in sorted(set(places[sizes < least]))]
        if len(small) == len(classes):
            raise EigenfacesError(
                f"{protocol} leaves no image to test: it takes a class of {least} images, and the "
                f"largest has {sizes.max()}. Train on fewer, or give `test=`."
            )
        if small:
            warn(
                f"with fewer than {least} images, these classes train but are not tested: "
                f"{some_of(small)}."
            )

    kind, _, argument = protocol.partition(":")
    number = int(argument) if re.fullmatch(r"[0-9]{1,9}", argument) else 0
    if kind in ("first", "random") and number >= 1:
        warn_of_untested(number + 1)
        for _ in range(repeats if kind == "random" else 1):
            trains = (shuffled_ranks() if kind == "random" else rank_in_class(places)) < number
            yield trains, ~trains
    elif kind == "kfold" and number >= 2:
        warn_of_untested(2)
        # Dealing on from class to class keeps the folds even where classes are small.
        starts = np.cumsum(np.bincount(places)) - np.bincount(places)
        folds = np.where(sizes > 1, (starts[places] + shuffled_ranks()) % number, -1)
        yield from ((folds != fold, folds == fold) for fold in np.unique(folds[folds >= 0]))
    elif protocol == "loo":
        warn_of_untested(2)
        everyone = np.arange(len(labels))
        yield from ((everyone != one, everyone == one) for one in everyone[sizes > 1])
    elif kind == "train" and argument:
        trains = np.array([matches(name, argument.split(",")) for name in names])
        if trains.all() or not trains.any():
            raise EigenfacesError(
                f"{protocol} matches {'every' if trains.any() else 'no'} image. The names are "
                f"like {names[0]}."
            )
        yield trains, ~trains
    else:
        raise EigenfacesError(
            f"protocol must be first:N, random:N, kfold:K, loo, train:GLOB or splits:FILE; "
            f"got {protocol!r}."
        )


def each_protocol(protocol: str) -> list[str]:
    """`first:1,3` as `first:1` and `first:3`. All draw from one seed, so their splits nest."""
    kind, _, sizes = protocol.partition(":")
    if kind not in ("first", "random", "kfold"):
        return [protocol]
    return list(dict.fromkeys(f"{kind}:{size.strip()}" for size in sizes.split(",")))


def splits(
    protocol: str,
    labels: Sequence[str],
    names: Sequence[str],
    is_stranger: Array,
    repeats: int = REPEATS,
    seed: int = 0,
) -> list[Split]:
    """The protocol's splits of the enrolled classes. Strangers only ever test."""
    if repeats < 1:
        raise EigenfacesError(f"repeats must be at least 1; got {repeats}.")
    if repeats != REPEATS and not protocol.startswith("random"):
        warn(f"only random:N is repeated, so `repeats=` has no effect on {protocol}.")
    enrolled, strangers = np.flatnonzero(~is_stranger), np.flatnonzero(is_stranger)
    own_labels, own_names = ([texts[i] for i in enrolled.tolist()] for texts in (labels, names))
    found = list(masks(protocol, own_labels, own_names, repeats, seed))
    # Where each enrolled image is tested once over the splits, so is each stranger's.
    turns = len(found) if protocol.startswith(("kfold", "loo")) else 1
    return [
        Split(
            enrolled[trains], np.concatenate([enrolled[tests], strangers[index % turns :: turns]])
        )
        for index, (trains, tests) in enumerate(found)
    ]
