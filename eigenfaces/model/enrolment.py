"""Changing whom a model knows."""

import re
from collections import defaultdict
from dataclasses import replace
from numbers import Integral

import numpy as np

from eigenfaces.data.imageset import ImageSet
from eigenfaces.data.labels.paths import are_from_file_names
from eigenfaces.errors import EigenfacesError, counted, some_of, warn
from eigenfaces.recognition.matchers.distances import all_euclidean
from eigenfaces.recognition.recognizer import Recognizer
from eigenfaces.support.arrays import Array, spans
from eigenfaces.text.labels import label_text, warn_of_look_alikes
from eigenfaces.text.names import VIDEO_SUFFIXES, NameLookup, stem_of

_FRAME_NAME = re.compile(rf"\.({VIDEO_SUFFIXES}|gif|webp|png|avif)#\d+(#face\d+)?$", re.I)
# How near two points of one photo lie, as a share of their length. Rounding moves a point by about
# a millionth of it, and another photo lies more than a hundredth away.
_SAME_POINT = 1e-3
# Descriptions in whole numbers are rounded by a step here and there.
_SAME_DESCRIPTION = 16
# In fewer dimensions two photos may lie that near by chance. Such points are scores in float64.
_FEW_DIMENSIONS, _SAME_POINT_IN_FEW = 3, 1e-6
_VALUES_AT_ONCE = 4_000_000


def enrolled(recognizer: Recognizer, images: ImageSet, label: object) -> Recognizer:
    """With the images as further references, under `label` or else under their own."""
    given = images.require_labels() if label is None else [_checked(label)] * len(images)
    stems = list(map(stem_of, images.names))
    if (
        label is None
        and len(images) > 1
        and list(given) == stems
        and are_from_file_names(given, stems)
    ):
        warn(
            f"each file's name is taken for a person's: {some_of(stems)}. `label=` names them all."
        )
    if label is None and len(images) > 1 and all(map(_FRAME_NAME.search, images.names)):
        warn(
            f"every frame is taken to show one person, {some_of(sorted(set(given)))}. `label=` "
            "gives another name. For a clip of several people, use `group` first."
        )
    # An older model may hold a name in another Unicode form.
    spelling = {label_text(known): known for known in recognizer.classes}
    images = replace(images, labels=tuple(spelling.get(own, own) for own in given))
    enlarged = _without_repeats(recognizer.enroll(images), len(images))
    newcomers = set(enlarged.classes) - set(recognizer.classes)
    if newcomers and not recognizer.recipe.steps.suits_newcomers:
        warn(
            f"{recognizer.recipe.method} recognises people enrolled later poorly. `fusion` is "
            "made for that."
        )
    warn_of_look_alikes(enlarged.classes, newcomers)
    return enlarged


def _checked(label: object) -> str:
    if not label_text(label).strip():
        raise EigenfacesError("the label is empty. Give a name.")
    return label_text(label)


def references_to_forget(
    recognizer: Recognizer, label: object, image: str | None, number: int | None
) -> list[int]:
    """The indices of a label's references, or of the one that all that is given agrees on."""
    if label is None and image is None and number is None:
        raise EigenfacesError("say what to forget: a label, or `image=` with a reference's name.")
    everything = list(range(len(recognizer.labels)))
    found = everything if label is None else recognizer.references_of(label)
    if image is not None:
        found = _named(recognizer, found, image)
    if number is not None:
        if not isinstance(number, Integral) or number - 1 not in found:
            raise EigenfacesError(
                f"`number=` {number!r} is not among {_listed(recognizer, found)}."
            )
        return [int(number) - 1]
    if image is not None and len(found) > 1:
        is_one_person = len({recognizer.labels[at] for at in found}) == 1
        raise EigenfacesError(
            f"{image} could be {_listed(recognizer, found)}. "
            + (
                "Choose one with `number=`."
                if is_one_person
                else "Give the label too, or `number=`."
            )
        )
    return found


def _named(recognizer: Recognizer, among: list[int], image: str) -> list[int]:
    found = NameLookup((recognizer.names[at], at) for at in among).find(str(image))
    if not found:
        listing = some_of([recognizer.names[at] for at in among], 3)
        raise EigenfacesError(f"no reference is called {image}. They are like {listing}.")
    return found


def _listed(recognizer: Recognizer, indices: list[int]) -> str:
    labels, names = recognizer.labels, recognizer.names
    return some_of([f"number {at + 1} ({names[at]} of {labels[at]})" for at in indices], 10)


def new_labels(recognizer: Recognizer, old: object, new: object) -> dict[str, str]:
    """For renaming: the new label of each spelling of the old one."""
    name = _checked(new)
    spellings = {recognizer.labels[at] for at in recognizer.references_of(old)}
    others = set(recognizer.classes) - spellings
    if name in others:
        raise EigenfacesError(
            f"{name!r} is enrolled already, and two people made one cannot be parted again. "
            "Forget one, and enrol their photos under the other's name."
        )
    warn_of_look_alikes([*others, name], {name})
    return dict.fromkeys(spellings, name)


def _without_repeats(recognizer: Recognizer, new_count: int) -> Recognizer:
    """Without those of the last `new_count` references whose photos come before them."""
    labels, names = recognizer.labels, recognizer.names
    earlier_copies = _earlier_copies(recognizer, len(labels) - new_count)
    for new, copies in earlier_copies.items():
        if all(labels[copy] != labels[new] for copy in copies):
            raise EigenfacesError(
                f"{names[new]} cannot be enrolled as {labels[new]!r}: the same photo is there as "
                f"{labels[copies[0]]!r} ({names[copies[0]]}). Forget that one first, or rename "
                "the person."
            )
    if not earlier_copies:
        return recognizer
    listing = some_of([names[new] for new in sorted(earlier_copies)])
    warn(f"skipped {counted(len(earlier_copies), 'image')} already enrolled: {listing}.")
    return recognizer.without(list(earlier_copies))


def _earlier_copies(recognizer: Recognizer, old_count: int) -> dict[int, list[int]]:
    """For each new reference that is a repeat, the references that it repeats."""
    copies: dict[int, list[int]] = defaultdict(list)
    holders: dict[int | None, list[int]] = defaultdict(list)
    for at, fingerprint in enumerate(recognizer.fingerprints or ()):
        if at >= old_count and holders[fingerprint]:
            copies[at] += holders[fingerprint]
        holders[fingerprint].append(at)

    # Older models hold no fingerprints of their references, so there the points have to tell.
    unknown, points = holders[None], recognizer.references[:, 0]
    if unknown:
        for new, old in _coinciding(points[old_count:], points, unknown):
            copies[old_count + new].append(old)
    return copies


def _coinciding(new: Array, points: Array, among: list[int]) -> list[tuple[int, int]]:
    """The pairs of a `new` point and one of the points `among` that differ only by rounding."""
    pairs = []
    share = _SAME_POINT_IN_FEW if new.shape[1] < _FEW_DIMENSIONS else _SAME_POINT
    for new_span in spans(len(new), _VALUES_AT_ONCE // new.shape[1]):
        some = new[new_span]
        lengths = np.linalg.norm(some, axis=1, keepdims=True)
        reach = _SAME_DESCRIPTION if new.dtype == np.uint8 else share * lengths
        for span in spans(len(among), _VALUES_AT_ONCE // max(some.shape)):
            is_near = all_euclidean(some, points[among[span]]) <= reach
            for row, column in np.argwhere(is_near).tolist():
                pairs.append((new_span.start + row, among[span.start + column]))
    return pairs
