"""Protocols and damage in words, for the headings and captions of tables and figures."""

from collections.abc import Callable
from typing import NamedTuple

from eigenfaces.evaluation.damage import KINDS


class _Words(NamedTuple):
    """Each takes what follows the protocol's colon."""

    heading: str
    caption: str


_PROTOCOLS = {
    "first": _Words("first {} per class", "training on the first {} of each class"),
    "random": _Words("{} per class", "training on {} of each class at random"),
    "kfold": _Words("{} folds", "by cross-validation in {} folds"),
    "loo": _Words("leave one out", "leaving out one image at a time"),
    "train": _Words("trained on {}", "training on the images that match {}"),
    "splits": _Words("given splits", "on the given splits"),
    "test set": _Words("test set", "on a separate test set"),
}


def protocol_heading(protocol: str) -> str:
    """`random:3` as `3 per class`. A name from a file of splits may be any text, and stays."""
    kind, _, argument = protocol.partition(":")
    return _PROTOCOLS[kind].heading.format(argument) if kind in _PROTOCOLS else protocol


def protocol_caption(protocol: str) -> str:
    """The words that follow `Accuracy`, for one protocol or a list such as `random:1,2,3`."""
    kind, _, argument = protocol.partition(":")
    *others, last = (part.strip() for part in argument.split(","))
    listed = f"{', '.join(others)} or {last}" if others else last
    return _PROTOCOLS[kind].caption.format(listed)


def damage_heading(damage: str) -> str:
    """`block:10` as `10% blocked`."""
    kind, _, level = damage.partition(":")
    return KINDS[kind].heading(float(level)) if float(level) else f"no {KINDS[kind].noun}"


class Condition(NamedTuple):
    """What an experiment varies besides its methods, as a table's column."""

    header: str
    heading: Callable[[str], str]


# By their fields in a result.
CONDITIONS = {
    "protocol": Condition("training", protocol_heading),
    "degrade": Condition("damage", damage_heading),
}


def conditions_in_words(row: object, fields: list[str]) -> dict[str, str]:
    """For a result or a comparison: a header and a cell for each of those fields."""
    values = {CONDITIONS[field]: getattr(row, field) for field in fields}
    return {own.header: own.heading(value) if value else "" for own, value in values.items()}
