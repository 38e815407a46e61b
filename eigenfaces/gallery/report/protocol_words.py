"""A protocol in plain sentences."""

_SMALL_CLASSES = "A class with no more than that is only trained on."
# By what comes before the colon. What follows it fills the gap.
_PROTOCOLS = {
    "first": (
        "The first {} of each class's images went into training, and the rest were probes. "
        f"{_SMALL_CLASSES}"
    ),
    "random": (
        "Training took {} of each class's images at random, and the rest were probes. "
        f"{_SMALL_CLASSES}"
    ),
    "kfold": (
        "The images were dealt at random into {} piles, called folds. Each pile in turn gave the "
        "probes, while the others went into training."
    ),
    "loo": (
        "Short for “leave one out”: each image in turn was the only probe, while all the others "
        "went into training."
    ),
    "train": (
        "The images whose names match {} went into training, and the rest were probes. In such a "
        "pattern * stands for any text, and a comma means “or”."
    ),
}
_FROM_A_FILE = "A file said which images went into training, and which were probes."


def explain_protocol(protocol: str, *, is_from_file: bool, rounds: int, alternatives: int) -> str:
    """Of a protocol that ran so many `rounds`, and did best of so many `alternatives`.

    A file can call its splits anything, so their name says nothing about them.
    """
    kind, _, argument = protocol.partition(":")
    sentences = [_FROM_A_FILE if is_from_file else _PROTOCOLS.get(kind, "").format(argument)]
    if rounds > 1:
        sentences.append(f"There were {rounds:,} rounds, and the score counts the tests of all.")
    if alternatives > 1:
        sentences.append(f"This is the best of {alternatives} protocols that were tried.")
    return " ".join(sentences)
