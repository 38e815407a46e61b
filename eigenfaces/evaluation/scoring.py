"""What a fitted method offers an experiment."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from eigenfaces.evaluation.estimators import UserEstimator
from eigenfaces.recognition.matchers.nearest import Matches
from eigenfaces.recognition.recipe import Recipe
from eigenfaces.recognition.recognizer import Recognizer
from eigenfaces.recognition.selection import Selection
from eigenfaces.support.arrays import Array, Vector, spans

_PAIRS_AT_ONCE = 1024


class Fitted(NamedTuple):
    """`recipe` is what really ran.

    Attributes:
        match: measures probes against the `classes`.
        paired: the distances between two equally long lists of images. A classifier has none.
        has_scores: False if it only names a class, so that no other has a rank.
        recognizer: of a built-in method.
        components: how many it kept, if it counts them.
    """

    recipe: Recipe | UserEstimator
    classes: Sequence[str]
    match: Callable[[Selection], Matches]
    paired: Callable[[Selection, Selection], Vector] | None
    has_scores: bool = True
    recognizer: Recognizer | None = None
    components: int | None = None

    @classmethod
    def of(cls, recognizer: Recognizer, embed: Callable[[Selection], Array]) -> "Fitted":
        def paired(first: Selection, second: Selection) -> Vector:
            parts = (
                (first.select(at), second.select(at)) for at in spans(len(first), _PAIRS_AT_ONCE)
            )
            return np.concatenate([recognizer.matcher.paired(*map(embed, part)) for part in parts])

        def match(probes: Selection) -> Matches:
            return recognizer.match(embed(probes))

        return cls(recognizer.recipe, recognizer.classes, match, paired, True, recognizer)
