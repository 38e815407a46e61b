"""Protocols and damage in words, for tables, figures and the report."""

from typing import NamedTuple

from eigenfaces.evaluation.damage import KINDS


class _Words(NamedTuple):
    """A protocol as a heading, in a caption, and explained. What follows its colon fills `{}`."""

    heading: str
    caption: str
    explanation: str


_SMALL_CLASSES = "A class with no more than that is only trained on."
_PROTOCOLS = {
    "first": _Words(
        "first {} per class",
        "training on the first {} of each class",
        "The first {} of each class's images went into training, and the rest were probes. "
        + _SMALL_CLASSES,
    ),
    "random": _Words(
        "{} per class",
        "training on {} of each class at random",
        "Training took {} of each class's images at random, and the rest were probes. "
        + _SMALL_CLASSES,
    ),
    "kfold": _Words(
        "{} folds",
        "by cross-validation in {} folds",
        "The images were dealt at random into {} piles, called folds. Each pile in turn gave the "
        "probes, while the others went into training.",
    ),
    "loo": _Words(
        "leave one out",
        "leaving out one image at a time",
        "Short for “leave one out”: each image in turn was the only probe, while all the others "
        "went into training.",
    ),
    "train": _Words(
        "trained on {}",
        "training on the images that match {}",
        "The images whose names match {} went into training, and the rest were probes. In such a "
        "pattern * stands for any text, and a comma means “or”.",
    ),
    "splits": _Words(
        "given splits",
        "on the given splits",
        "A file said which images went into training, and which were probes.",
    ),
    "test set": _Words(
        "test set",
        "on a separate test set",
        "All the images went into training, and another set gave the probes.",
    ),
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


def explain_protocol(protocol: str, *, is_from_file: bool, rounds: int, alternatives: int) -> str:
    """In sentences, a protocol that ran so many `rounds` and did best of so many `alternatives`.

    A file can call its splits anything, so their name says nothing about them.
    """
    kind, _, argument = protocol.partition(":")
    sentences = [_PROTOCOLS["splits" if is_from_file else kind].explanation.format(argument)]
    if rounds > 1:
        sentences.append(f"There were {rounds:,} rounds, and the score counts the tests of all.")
    if alternatives > 1:
        sentences.append(f"This is the best of {alternatives} protocols that were tried.")
    return " ".join(sentences)


def damage_heading(damage: str) -> str:
    """`block:10` as `10% blocked`."""
    kind, _, level = damage.partition(":")
    return KINDS[kind].heading(float(level)) if float(level) else f"no {KINDS[kind].noun}"
