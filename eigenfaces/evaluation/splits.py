"""An experiment's splits: drawing them, checking them for leaks, and their table, splits.csv."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from eigenfaces.data.imageset import NO_FACE, ImageSet
from eigenfaces.data.labels.classes import classes_of, natural_key
from eigenfaces.errors import EigenfacesError, counted, some_of, warn
from eigenfaces.evaluation.protocols import Split, each_protocol, splits
from eigenfaces.imaging.fingerprints import identical_groups
from eigenfaces.support.files import PathLike, write_csv
from eigenfaces.text.delimited import read_rows
from eigenfaces.text.names import NameLookup

STRANGER_LABEL = "(stranger)"
TEST_SET = "test set"
_FROM_FILE = "splits:"
_TRAIN, _TEST = "train", "test"


@dataclass(frozen=True)
class Plan:
    """One protocol's splits.

    Attributes:
        whole: the splits with the photos in which no face was found, numbered after the images.
        misses: how many tests are lost to those.
    """

    protocol: str
    splits: list[Split]
    whole: list[Split]
    misses: int


def splits_file_of(protocol: str | None) -> str | None:
    if protocol is None or not protocol.startswith(_FROM_FILE):
        return None
    return protocol.removeprefix(_FROM_FILE)


def _with_missed(images: ImageSet) -> tuple[list[str], list[str]]:
    """Names and labels. Missed photos keep their places, or `first:7` would train on an eighth."""
    missed = [file for file in images.skipped if file.reason == NO_FACE]
    names = [*images.names, *(file.name for file in missed)]
    return names, [*images.require_labels(), *(file.label or "" for file in missed)]


def make_plans(
    images: ImageSet, first: ImageSet, protocol: str | None, open_set: int, repeats: int, seed: int
) -> list[Plan]:
    """`images` starts with `first`, the source. With no protocol, all the rest tests."""
    (names, labels), classes = _with_missed(images), classes_of(first.require_labels())[0]
    if not 0 <= open_set < len(classes):
        raise EigenfacesError(
            f"open_set must leave some of the {len(classes)} classes enrolled; got {open_set}."
        )
    enrolled = set(classes[: len(classes) - open_set])
    is_stranger = np.array([label not in enrolled for label in labels])
    order = np.arange(len(names))
    if len(names) > len(images):
        order = np.array(sorted(order, key=lambda index: natural_key(names[index])))

    def drawn(one: str) -> list[Split]:
        in_order = [labels[at] for at in order], [names[at] for at in order], is_stranger[order]
        found = splits(one, *in_order, repeats, seed)
        return [Split(order[train], order[test]) for train, test in found]

    def planned(one: str, whole: list[Split]) -> Plan:
        count = len(images)
        misses = sum(int(np.sum(~is_stranger[test[test >= count]])) for _, test in whole)
        found = [Split(train[train < count], test[test < count]) for train, test in whole]
        found = [split for split in found if len(split.test) and len(split.train)]
        _check_test_labels(labels, found, {*classes[len(enrolled) :], STRANGER_LABEL})
        return Plan(one, found, whole, misses)

    if protocol is None:
        trains = np.arange(len(labels)) < len(first)
        trains[len(images) :][: sum(file.reason == NO_FACE for file in first.skipped)] = True
        trains &= ~is_stranger
        return [planned(TEST_SET, [Split(np.flatnonzero(trains), np.flatnonzero(~trains))])]
    if (file := splits_file_of(protocol)) is not None:
        return [planned(*item) for item in _read_splits(Path(file), names).items()]
    return [planned(one, drawn(one)) for one in each_protocol(protocol)]


def _check_test_labels(
    labels: Sequence[str], plan: Sequence[Split], meant_as_strangers: set[str]
) -> None:
    trained = {labels[index] for split in plan[:2] for index in split.train}
    tested = {labels[index] for split in plan for index in split.test}
    unknown = sorted(tested - trained - meant_as_strangers, key=natural_key)
    if not tested & trained:
        raise EigenfacesError(
            "no test image has a label that was trained on: the tests have "
            f"{some_of(unknown) or 'none'}, "
            f"and the training images {some_of(sorted(trained, key=natural_key)) or 'none'}."
        )
    if unknown:
        warn(f"never trained on, and so counted as strangers, not as mistakes: {some_of(unknown)}.")


def write_splits(plans: Sequence[Plan], images: ImageSet, path: PathLike) -> Path:
    """A row for each image, and a column for each split that says `train`, `test` or nothing."""
    names, labels = _with_missed(images)
    header = [f"{plan.protocol} #{n + 1}" for plan in plans for n in range(len(plan.whole))]
    roles = np.zeros((len(names), len(header)), np.uint8)
    for column, split in zip(roles.T, (s for plan in plans for s in plan.whole), strict=True):
        column[split.train], column[split.test] = 1, 2
    words = np.array(["", _TRAIN, _TEST], object)
    rows = ([name, labels[at], *words[roles[at]]] for at, name in enumerate(names))
    return write_csv(path, ["name", "label", *header], rows)


def _read_splits(path: Path, names: Sequence[str]) -> dict[str, list[Split]]:
    if not path.is_file():
        raise EigenfacesError(f"there is no file {path} to read the splits from.")
    (_, header), *rows = list(read_rows(path)) or [(0, [])]
    columns = [at for at, cell in enumerate(header) if at and cell.casefold() != "label"]
    lookup, roles = NameLookup((name, at) for at, name in enumerate(names)), {}
    for line, cells in rows:
        found, words = (
            lookup.find(cells[0]),
            [cell.casefold() for cell in cells + [""] * len(header)],
        )
        if len(found) != 1 or found[0] in roles:
            fault = f"{cells[0]}, which is {'there twice' if found else 'not in the source'}"
            raise EigenfacesError(f"line {line} of {path} names {fault}.")
        roles[found[0]] = [words[at] for at in columns]
        if wrong := set(roles[found[0]]) - {"", _TRAIN, _TEST}:
            raise EigenfacesError(f"line {line} of {path} says {min(wrong)!r}, not train or test.")
    if not roles or not columns:
        raise EigenfacesError(f"{path} needs a column of names, and one for each split.")
    images = np.array(sorted(roles))
    plans: dict[str, list[Split]] = {}
    for at, column in zip(columns, np.array([roles[at] for at in images]).T, strict=True):
        protocol = header[at].rpartition(" #")[0] or f"{_FROM_FILE}{path.name}"
        plans.setdefault(protocol, []).append(
            Split(images[column == _TRAIN], images[column == _TEST])
        )
    return plans


def find_leaks(images: ImageSet, plan: Sequence[Split]) -> tuple[tuple[str, str], ...]:
    """The names of each such test image and of its twin, with a warning if there are any."""
    group_of = np.full(len(images), -1)
    for number, group in enumerate(identical_groups(images.matrix)):
        group_of[group] = number
    twins: dict[int, int] = {}
    for split in plan:
        trained = {group_of[index]: index for index in split.train[group_of[split.train] >= 0]}
        twins |= {
            index: trained[group_of[index]] for index in split.test if group_of[index] in trained
        }
    leaks = tuple(
        (images.names[probe], images.names[twin]) for probe, twin in sorted(twins.items())
    )
    if leaks:
        warn(
            f"identical images sit on both sides of a split, which flatters the score. "
            f"{counted(len(leaks), 'test image')}: "
            f"{some_of([' = '.join(pair) for pair in leaks], 3)}. `exclude=` leaves files out."
        )
    return leaks
