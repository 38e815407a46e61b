"""The report's test of recognition: its score, its mistakes and the meaning of its terms."""

from typing import Any

import numpy as np

from eigenfaces.data.imageset import ImageSet
from eigenfaces.errors import counted
from eigenfaces.evaluation.experiment import evaluate
from eigenfaces.evaluation.protocols import explain_protocol
from eigenfaces.gallery.report.method_words import explain_methods
from eigenfaces.gallery.report.tiles import tiles
from eigenfaces.recognition.recipe import Recipe
from eigenfaces.support.progress import Progress

# Further mistakes are listed by name.
_MOST_MISTAKES_DRAWN = 150


def recognition_section(
    images: ImageSet, recipe: Recipe, protocol: str | None, progress: Progress
) -> dict[str, Any] | None:
    """What the template shows, or None if the set has nothing to test."""
    sizes = [size for size in images.classes.values() if size > 1]
    if len(images.classes) < 2 or not sizes:
        return None
    protocol = protocol or f"first:{int(np.median(sizes)) // 2}"
    experiment = evaluate(images, recipe, protocol, progress=progress)
    result, labels = experiment.best, images.require_labels()
    chosen = [one for one in result.chosen if isinstance(one, Recipe)]
    return {
        "result": result,
        "protocol_meaning": explain_protocol(
            result.protocol or protocol,
            is_from_file=protocol.startswith("splits:"),
            rounds=len(result.chosen),
            alternatives=len(experiment.results),
        ),
        "method_meanings": explain_methods(recipe, chosen),
        "leaks": counted(len(experiment.leaks), "test image") if experiment.leaks else None,
        "mistakes": [tiles(images, row) for row in result.mistakes[:_MOST_MISTAKES_DRAWN]],
        "further_mistakes": [
            (images.names[probe], labels[probe], labels[wrong])
            for probe, wrong, _ in result.mistakes[_MOST_MISTAKES_DRAWN:]
        ],
    }
