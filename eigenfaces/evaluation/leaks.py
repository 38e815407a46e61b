"""Finding test images that an identical training image gives away."""

from collections.abc import Sequence

import numpy as np

from eigenfaces.data.fingerprints import identical_groups
from eigenfaces.data.imageset import ImageSet
from eigenfaces.errors import counted, some_of, warn
from eigenfaces.evaluation.protocols import Split


def find_leaks(images: ImageSet, plan: Sequence[Split]) -> tuple[tuple[str, str], ...]:
    """The names of each such test image and of its twin, with a warning if there are any."""
    group_of = np.full(len(images), -1)
    for number, group in enumerate(identical_groups(images)):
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
